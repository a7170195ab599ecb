// The keys of a manifest that name other programs than the kernel: `reference` and `generator`.
#pragma once

#include <absl/status/status.h>

#include "base/yaml.h"
#include "kernels/manifest/manifest.h"

namespace kernelgraph::kernels {

// Adds the files that they name to `manifest`.
absl::Status ReadReferenceAndGenerator(const YamlNode& root, const FetchFile& fetch, Manifest& manifest);

}  // namespace kernelgraph::kernels
