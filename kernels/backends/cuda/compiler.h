// Compiling CUDA C++, which needs no GPU.
#pragma once

#include <absl/status/statusor.h>
#include <fmt/core.h>

#include <filesystem>
#include <optional>
#include <string>

#include "kernels/backends/cuda/portability.h"
#include "kernels/backends/shared/device.h"

namespace kernelgraph::kernels {

struct CudaImage {
  LoadReport report;  // its parameters have types, but no names
  std::string symbol;
  std::string bytes;  // a cubin, or PTX if the options ask for a virtual architecture
};

// The mangled name of WitnessOf() holds the entry point's parameter types as compiled, and the size of what
// each is or points to. That is 0 for `void` and for a struct that is only declared.
inline constexpr std::string_view kTypeWitness = R"(
template <unsigned long... Sizes> struct kernelgraph_sizes {};
template <typename T, typename = void> struct kernelgraph_size { static const unsigned long value = 0; };
template <typename T> struct kernelgraph_size<T, decltype((void)sizeof(T[1]))> { static const unsigned long value = sizeof(T); };
template <typename T> struct kernelgraph_item : kernelgraph_size<T> {};
template <typename T> struct kernelgraph_item<T*> : kernelgraph_item<T> {};
template <typename T> struct kernelgraph_item<T* const> : kernelgraph_item<T> {};
template <typename Entry> struct kernelgraph_items { typedef kernelgraph_sizes<> type; };
template <typename... Ts> struct kernelgraph_items<void (*)(Ts...)> { typedef kernelgraph_sizes<kernelgraph_item<Ts>::value...> type; };
template <typename Sizes, typename Entry> __global__ void kernelgraph_witness() {})";

inline std::string WitnessOf(std::string_view entry) {
  return fmt::format("kernelgraph_witness<kernelgraph_items<decltype(&{0})>::type, decltype(&{0})>", entry);
}

// NVRTC or nvcc.
struct Toolchain {
  std::string version;  // "NVRTC 13.0 (libnvrtc.so.13.0.88)", "nvcc 13.0.88"
  // Gives the entry point's symbol, the witness's and the image, on a line each; or else sets `failure`.
  // The source's options name one target.
  std::function<absl::StatusOr<std::string>(const KernelSource&, std::string_view architecture,
                                            LoadReport& failure)>
      build;

  // Compiles for a device of `architecture` ("sm_90"); see OptionsForDevice(). The source's path starts
  // at the working folder. `cache_folder` may be empty.
  absl::StatusOr<CudaImage> Compile(const KernelSource& source, std::string_view architecture,
                                    const std::filesystem::path& cache_folder) const;
};

// Takes $KERNELGRAPH_NVRTC, else the library on the loader's path, else that of the toolkit in
// $CUDA_HOME, $CUDA_PATH or /usr/local/cuda. Unavailable if there is none.
absl::StatusOr<Toolchain> OpenNvrtc();

// It takes host code and the standard library, though only device code comes of it. Absent if FindNvcc()
// finds none that tells its version.
std::optional<Toolchain> OpenNvcc();

// Uses the compiler that a source names. Otherwise that is nvcc, since kernels ship as it builds them. NVRTC
// steps in where nvcc is absent or fails, but only for a source that both would read alike.
class CudaCompiler {
 public:
  CudaCompiler() = default;
  explicit CudaCompiler(std::optional<Toolchain> nvcc) : nvcc_(std::move(nvcc)) {}

  // "NVRTC 13.0 (libnvrtc.so.13.0.88), nvcc 13.0.88".
  std::string version() const;
  bool has_nvcc() const { return nvcc_.has_value(); }

  // As Toolchain::Compile(). The outcome is kNeedsNvcc if only that could tell whether the source is sound.
  absl::StatusOr<CudaImage> Compile(const KernelSource& source, std::string_view architecture,
                                    const std::filesystem::path& cache_folder) const;

 private:
  absl::StatusOr<CudaImage> CompileWithNvrtc(const KernelSource& source, std::string_view architecture,
                                             const std::filesystem::path& cache_folder) const;
  // With the outcome kNeedsNvcc where its word is not enough.
  absl::StatusOr<CudaImage> CompileInPlaceOfNvcc(KernelSource source, const Portability& portability,
                                                 std::string_view architecture,
                                                 const std::filesystem::path& cache_folder) const;

  absl::StatusOr<Toolchain> nvrtc_ = OpenNvrtc();
  std::optional<Toolchain> nvcc_ = OpenNvcc();
};

}  // namespace kernelgraph::kernels
