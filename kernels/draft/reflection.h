// The kernels of a source, as a compiler sees them.
#pragma once

#include <absl/status/statusor.h>

#include <span>

#include "kernels/backends/backends.h"
#include "kernels/draft/source_kernel.h"

namespace kernelgraph::kernels {

// All that `unit` and its includes define, but for templates that it has no instance of. `options` are a
// manifest's, in the unit's folder. It reads past errors, since the kernel's own compiler will be the judge.
// Unavailable without libclang.
absl::StatusOr<std::vector<SourceKernel>> ReflectKernels(const std::filesystem::path& unit,
                                                         std::string_view text, Backend backend,
                                                         std::span<const std::string> options);

}  // namespace kernelgraph::kernels
