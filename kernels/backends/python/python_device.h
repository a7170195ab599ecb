// A device whose kernels are Python functions. They run in a process of their own, whose side of this is
// python/kernelgraph_runtime.
#pragma once

#include <filesystem>

#include "kernels/backends/shared/device.h"

namespace kernelgraph::kernels {

struct PythonDeviceOptions {
  std::string backend;
  size_t index = 0;
  // "sm_90" or "gfx942". If set, a launch only compiles the Triton kernels that it comes to.
  std::string architecture;
};

// Python starts when a kernel is loaded. The device is described by `info`, since it is another back end's.
std::unique_ptr<Device> OpenPythonDevice(PythonDeviceOptions options, DeviceInfo info = {});

}  // namespace kernelgraph::kernels
