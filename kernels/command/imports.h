// Telling which of the files that a probe's Python ran or read belong to the checkout and yet not to the
// manifest.
#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "kernels/manifest/manifest.h"

namespace kernelgraph::kernels {

// Those of ImportsNotedIn() that could change with no change of the manifest's revision, by their
// paths from its folder. `scratch` holds the probe's own copies.
std::vector<std::string> UncoveredImports(const Manifest& manifest,
                                          const std::set<std::filesystem::path>& imports,
                                          const std::filesystem::path& scratch);

}  // namespace kernelgraph::kernels
