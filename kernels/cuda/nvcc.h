// Compiling CUDA C++ with nvcc, which takes host code and the standard library. It needs no GPU.
#pragma once

#include <absl/status/statusor.h>

#include <filesystem>
#include <optional>
#include <string>

#include "kernels/cuda/image.h"

namespace kernelgraph::kernels {

class Nvcc {
 public:
  // See FindNvcc(). Absent if there is none that tells its version.
  static std::optional<Nvcc> Find();

  // "nvcc 13.0.88".
  const std::string& version() const { return version_; }

  // As Nvrtc::Compile(). Only device code comes of it.
  absl::StatusOr<CudaImage> Compile(const KernelSource& source, std::string_view architecture,
                                    const std::filesystem::path& cache_folder) const;

 private:
  Nvcc(std::filesystem::path program, std::string version)
      : program_(std::move(program)), version_(std::move(version)) {}

  absl::StatusOr<std::string> Build(const KernelSource& source, std::string_view architecture,
                                    LoadReport& failure) const;
  absl::StatusOr<std::optional<std::string>> Run(std::string_view text, std::vector<std::string> options,
                                                 const std::filesystem::path& folder) const;

  std::filesystem::path program_;
  std::string version_;
};

}  // namespace kernelgraph::kernels
