// What a CUDA compiler makes of a source, whichever compiler it is.
#pragma once

#include <absl/status/statusor.h>

#include <functional>
#include <string>
#include <string_view>

#include "kernels/device/compile_cache.h"
#include "kernels/device/device.h"

namespace kernelgraph::kernels {

struct CudaImage {
  LoadReport report;  // its parameters have types, but no names
  std::string symbol;
  std::string bytes;  // a cubin, or PTX if the options ask for a virtual architecture
};

// The mangled name of an instance of this holds the entry point's parameter types, as compiled.
inline constexpr std::string_view kTypeWitness =
    "template <typename Entry> __global__ void kernelgraph_witness() {}";

// Gives the entry point's symbol, the witness's and the image, on a line each; or else sets `failure`.
using BuildImage = std::function<absl::StatusOr<std::string>(LoadReport& failure)>;

// Calls `build` unless `cached` has its result.
absl::StatusOr<CudaImage> CachedImage(const CacheEntry& cached, const BuildImage& build);

// Whether a compiler's option says which architecture to compile for.
bool NamesArchitecture(std::string_view option);

// "ns::scale(float const*, int)" for a mangled name; any other comes back as it is.
std::string Demangled(const std::string& symbol);

}  // namespace kernelgraph::kernels
