// A process has one C++ runtime, and a probe's child starts with ours. A library that was built against a
// newer one has to get that instead, which serves us as well.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "kernels/backends/shared/device.h"

namespace kernelgraph::kernels {

// Of an error from loading a library.
bool LacksNewerRuntime(const absl::Status& status);

// The runtimes that the library would get in a program of its own, where those are not ours. Its paths start
// at `folder`.
std::vector<std::string> OwnRuntimesOf(const KernelSource& library, const std::filesystem::path& folder);

}  // namespace kernelgraph::kernels
