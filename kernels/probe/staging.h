// From a case's inputs to the arguments of a launch, and back to its outputs. This is where fields become
// records, strides make gaps, and a table is cut into its buffers.
#pragma once

#include <array>
#include <vector>

#include "kernels/probe/inputs.h"
#include "kernels/sandbox/messages.h"

namespace kernelgraph::kernels {

// By parameter; empty for one that is not written.
using Outputs = std::vector<Array>;

// The arguments that one function takes. A CUDA kernel has no __local pointers, and a reference may
// leave them out.
struct Callee {
  std::vector<size_t> parameters;  // indices into the manifest's: the first of each entry
  bool is_reference = false;
  std::string result;  // the one of them that a library returns

  static Callee Of(const Manifest& manifest, bool takes_local_pointers, bool is_reference);

  // What the manifest promises that it takes.
  Signature SignatureIn(const Manifest& manifest) const;
};

// What an output holds before the launches of rounds 0 and 1. Only an element that is not written
// holds both. They lie far apart, so one that is merged into a result by any operation shows as well.
std::array<uint64_t, 2> PoisonBits(ElementType type, uint32_t draw);

// An argument for each of the callee's, and after them the buffers of its tables. DrawInputs() has taken the
// case.
StageRequest Staged(const Manifest& manifest, const Callee& callee, const Case& probe_case,
                    const Inputs& inputs);

// From the outputs in a child's report of those arguments. A reference's come in its types.
Outputs Unstaged(const Manifest& manifest, const Callee& callee, const Case& probe_case,
                 std::vector<std::string> by_argument);

// The parameter's values as a kernel finds them: where strides overlap, the last for a place stands for all.
Array AsStored(const Parameter& parameter, const Sizes& sizes, Array values);

}  // namespace kernelgraph::kernels
