#pragma once

#include <absl/status/statusor.h>

#include <memory>

#include "kernels/device/device.h"
#include "kernels/device/packed_arguments.h"

namespace kernelgraph::kernels {

// A C function of a user's built library. It takes the promised parameters and then a stream, and
// what it returns is ignored. Nothing in a library tells whether it really does.
class LibraryFunction {
 public:
  // Null if the library has no such symbol. FailedPrecondition if it cannot be loaded on this host.
  static absl::StatusOr<std::unique_ptr<LibraryFunction>> Open(const KernelSource& source);
  ~LibraryFunction();

  void Call(PackedArguments& arguments) const;
  // The same call, to a function that does nothing.
  void CallNothing(PackedArguments& arguments) const;

 private:
  struct Interface;

  explicit LibraryFunction(std::unique_ptr<Interface> interface);

  std::unique_ptr<Interface> interface_;
};

}  // namespace kernelgraph::kernels
