// What a probe's result says of the device that it ran on.
#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kernelgraph::kernels {

// Raise it with any change to cases, guards or default limits: old receipts then become stale.
inline constexpr std::string_view kProbeVersion = "2";

// All that a result depends on besides the kernel's revision. In a receipt, empty means not stated.
struct Environment {
  std::string device;  // the model
  std::string backend;
  std::string driver;
  std::string compiler;
  std::string probe;  // kProbeVersion
  // The versions of Python, PyTorch and Triton. A receipt has them only if its probe used Python.
  std::string python;

  auto operator<=>(const Environment&) const = default;
};

inline constexpr std::string_view kInterpreterDevice = "Triton interpreter";

struct DeviceInfo {
  Environment environment;
  std::string architecture;  // "sm_90", "OpenCL 3.0", "x86_64"
  // Whether buffers can lie against unmapped pages, at any address. If not, an overrun shows only
  // through guard bytes, and no pointer is ever misaligned.
  bool guard_pages = false;
  // What it says that it has. OpenCL: extensions, and bits of the float configuration by name. A CPU:
  // its flags. CUDA: the toolkit's programs that were found.
  std::vector<std::string> claims;
};

// 90 for "sm_90"; absent for the architecture of another back end.
inline std::optional<int> CudaArchitectureNumber(std::string_view architecture) {
  if (!architecture.starts_with("sm_")) return std::nullopt;
  int number = 0;
  const auto [end, error] = std::from_chars(architecture.begin() + 3, architecture.end(), number);
  return error == std::errc() && end == architecture.end() ? std::optional(number) : std::nullopt;
}

// Whether a CUDA kernel's file goes to the driver as it is, with no compiler before.
constexpr bool IsPtxOrCubin(std::string_view path) {
  return path.ends_with(".ptx") || path.ends_with(".cubin");
}

// Of what probes write and the gate reads.
inline constexpr std::string_view kReceiptSchema = "apr-kernel-receipt/v1";

}  // namespace kernelgraph::kernels
