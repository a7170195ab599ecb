// Compiling a manifest's functions, and checking their signatures before any launch.
//
// Parameters have to match the manifest's in name, type and order. Spelling, typedefs, `restrict`, attributes
// and a `const` that only the manifest has make no difference. For PTX and cubins only the count and sizes
// are checked. For a library only the symbol is, which it or a library beside it has to define.
//
// A compiler that is killed, as for want of memory, or that fails while $TMPDIR has under 16 MiB free, is an
// error and no finding.
#pragma once

#include <optional>

#include "kernels/probe/staging.h"
#include "kernels/sandbox/sandbox.h"

namespace kernelgraph::kernels {

struct LoadedFunction {
  Callee callee;
  std::optional<Finding> finding;  // `signature` or `compile-error`; if set, it must not be launched
  int registers = 0;
  std::string compiler;
  // With either of these it must not be launched.
  std::optional<std::string> why_nvcc;  // where there is none
  std::optional<std::string> why_other_device;
  bool has_triton = false;
  LoadRequest request;  // that loaded it
};

// One kernel, for the device that will run it.
struct KernelToLoad {
  Backend backend;
  const Implementation& implementation;
  const Code& code;
  const FileSet& files;
  Slot slot = Slot::kKernel;
  std::string folder;  // where `files` were written, if not in the child's working folder
};

absl::StatusOr<LoadedFunction> LoadImplementation(const Manifest& variant, const KernelToLoad& kernel,
                                                  Sandbox& device);

// A reference that does not compile is an error, and no finding about the kernel.
absl::StatusOr<LoadedFunction> LoadReference(const Manifest& variant, const FileSet& files, Backend backend,
                                             Sandbox& host);

}  // namespace kernelgraph::kernels
