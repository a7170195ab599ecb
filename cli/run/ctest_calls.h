// What CTest's command line leaves to files.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "cli/run/calls.h"

namespace kernelgraph::cli {

// The flags that the call's `--preset` stands for, as far as they bear on its results. It starts in `folder`.
std::vector<std::string> FlagsOfPreset(const Call& call, const std::filesystem::path& folder);

// The value of a flag in either form, or empty.
std::string ValueOfFlag(const Call& call, const std::string& flag);

}  // namespace kernelgraph::cli
