#pragma once

#include <absl/status/statusor.h>

#include <filesystem>
#include <memory>

#include "kernels/backends/shared/device.h"

namespace kernelgraph::kernels {

// Opens a GPU through the driver API, which has to be that of CUDA 12.4 or later. It loads `.cu`
// (see compiler.h), `.ptx`, `.cubin` and built libraries.
absl::StatusOr<std::unique_ptr<Device>> OpenCudaDevice(size_t index,
                                                       const std::filesystem::path& cache_folder);

// See BackendSpec::open_compiler.
absl::StatusOr<std::unique_ptr<Device>> OpenCudaCompiler(std::string_view architecture,
                                                         const std::filesystem::path& cache_folder);

}  // namespace kernelgraph::kernels
