#pragma once

#include "kernels/backends/shared/device.h"

namespace kernelgraph::kernels {

// A C function, to be called with PackedArguments::pointers().
struct LibraryFunction {
  std::function<void(void** arguments)> call;
  std::function<void(void** arguments)> call_nothing;  // the same call, to a function that does nothing
};

// Loads a user's built library, whose function takes the promised parameters and then a stream. Nothing in a
// library tells whether it really takes those. If a function is absent, the report's log is its name.
// FailedPrecondition if it cannot be loaded on this host.
absl::StatusOr<LoadedKernel> LoadLibrary(const KernelSource& source,
                                         const std::function<Kernel(LibraryFunction)>& kernel_of);

}  // namespace kernelgraph::kernels
