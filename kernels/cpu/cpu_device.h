#pragma once

#include <absl/status/statusor.h>

#include <memory>

#include "kernels/device/device.h"

namespace kernelgraph::kernels {

// This machine's processor, as the one device of a back end whose kernels are functions of a built
// library. They get a null stream.
absl::StatusOr<std::unique_ptr<Device>> OpenCpuDevice(size_t index);

}  // namespace kernelgraph::kernels
