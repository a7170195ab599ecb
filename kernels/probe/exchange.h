// One case, handed to a command as .npy files and taken back.
//
// request.json has `kernel`; `variant` and `sizes`, by name; `seed`; `inputs` and `null`, which are lists of
// names; `outputs`, with each one's `dtype` and `shape`; `records`, with the number of axes that each one's
// fields share; and `strides`. A scalar's file has no axes. In Python a variant's value is a number or a bool
// if it reads as one (0, 8u, 0x10, 0.5f, false), and else text.
//
// An answer is broken if it omits an output, has another number of elements or another shape than a stated
// `shape`, or gives a narrower float than the output's type or an integer that does not fit. A flat array
// always fits, so only `shape` can tell a transposed result. To catch a reference that wanders, cases of up
// to 4,096 elements are asked twice, and so is any case before it is called a `mismatch`.
#pragma once

#include <absl/status/statusor.h>

#include <map>
#include <vector>

#include "kernels/command/command_process.h"
#include "kernels/probe/inputs.h"

namespace kernelgraph::kernels {

struct Exchange {
  const Manifest& manifest;
  const Case& probe_case;
  const Inputs& inputs;
  std::vector<size_t> wanted;  // the parameters that it may write
  uint64_t seed = 0;
};

// Gives what the command wrote, by parameter, in the types of a reference. A command that fails, or
// writes another shape or type than is wanted, is a FailedPrecondition error that starts with "it".
absl::StatusOr<std::map<size_t, Array>> RunExchange(CommandProcess& command, const Exchange& exchange,
                                                    absl::Duration deadline);

}  // namespace kernelgraph::kernels
