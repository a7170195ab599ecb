// The kinds of device that a kernel can be written for.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kernelgraph::kernels {

enum class Backend : uint8_t { kCuda, kOpenCl, kCpu };

// In order of preference.
inline constexpr std::array kBackends = {Backend::kCuda, Backend::kOpenCl, Backend::kCpu};

// As manifests and receipts spell it.
constexpr std::string_view NameOf(Backend backend) {
  constexpr std::array kNames = {"cuda", "opencl", "cpu"};
  return kNames[static_cast<size_t>(backend)];
}

constexpr std::optional<Backend> ParseBackend(std::string_view name) {
  for (const Backend backend : kBackends) {
    if (NameOf(backend) == name) return backend;
  }
  return std::nullopt;
}

// Raise it with any change to cases, guards or default limits: old receipts then become stale.
inline constexpr std::string_view kProbeVersion = "1";

// All that a result depends on besides the kernel's revision.
struct Environment {
  std::string device;  // the model
  std::string backend;
  std::string driver;
  std::string compiler;
  std::string probe;  // kProbeVersion

  bool operator==(const Environment&) const = default;
};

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

}  // namespace kernelgraph::kernels
