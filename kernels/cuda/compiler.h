#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <optional>
#include <string>

#include "kernels/cuda/nvcc.h"
#include "kernels/cuda/nvrtc.h"

namespace kernelgraph::kernels {

// Compiles with NVRTC, which takes a fraction of a second, and gives nvcc what NVRTC refuses.
class CudaCompiler {
 public:
  // "NVRTC 13.0 (libnvrtc.so.13.0.88), nvcc 13.0.88".
  std::string version() const;
  bool has_nvcc() const { return nvcc_.has_value(); }

  // As Nvrtc::Compile(). The outcome is kNeedsNvcc if only that could tell whether the source is sound.
  absl::StatusOr<CudaImage> Compile(const KernelSource& source, std::string_view architecture,
                                    const std::filesystem::path& cache_folder) const;

 private:
  absl::StatusOr<std::unique_ptr<Nvrtc>> nvrtc_ = Nvrtc::Open();
  std::optional<Nvcc> nvcc_ = Nvcc::Find();
};

}  // namespace kernelgraph::kernels
