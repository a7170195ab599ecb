// Compiling CUDA C++ with NVRTC, which is loaded at run time and needs no GPU.
#pragma once

#include <absl/status/statusor.h>

#include <filesystem>
#include <memory>
#include <string>

#include "kernels/cuda/image.h"

namespace kernelgraph::kernels {

class Nvrtc {
 public:
  // Takes $KERNELGRAPH_NVRTC, else the library on the loader's path, else that of the toolkit in
  // $CUDA_HOME, $CUDA_PATH or /usr/local/cuda. Unavailable if there is none.
  static absl::StatusOr<std::unique_ptr<Nvrtc>> Open();
  ~Nvrtc();

  // "NVRTC 13.0 (libnvrtc.so.13.0.88)".
  const std::string& version() const;

  // Compiles for `architecture` ("sm_90"), unless the options name one. The source's path starts
  // at the working folder. `cache_folder` may be empty.
  absl::StatusOr<CudaImage> Compile(const KernelSource& source, std::string_view architecture,
                                    const std::filesystem::path& cache_folder) const;

 private:
  struct Library;

  explicit Nvrtc(std::unique_ptr<Library> library);

  std::unique_ptr<Library> library_;
};

}  // namespace kernelgraph::kernels
