// Which CUDA architectures some code is made for, and which devices run it. This needs no toolkit.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kernelgraph::kernels {

inline constexpr int kFirstWithClusters = 90;

// "sm_90a" for machine code, or "compute_90" for PTX, which the driver compiles.
struct CudaTarget {
  bool is_ptx = false;
  int number = 0;
  std::string suffix;  // "a" for that architecture alone, "f" for its family

  static std::optional<CudaTarget> Parse(std::string_view name);
  std::string name() const;
  bool RunsOn(int architecture) const;
};

// Whether a compiler's option says which architecture to compile for.
bool NamesArchitecture(std::string_view option);

// The options with only one target: that whose code a device of `architecture` (90 for sm_90) would take
// from a program built with them all. Without any, it is the device's own. Absent if none runs there.
std::optional<std::vector<std::string>> OptionsForDevice(std::span<const std::string> options,
                                                         int architecture);

// What a PTX file or a cubin says that it is for. A cubin does not tell its suffix.
std::optional<CudaTarget> TargetOfImage(std::string_view bytes);

}  // namespace kernelgraph::kernels
