// A manifest's `library`: a built file, and those beside it that it links to.
#pragma once

#include <absl/status/statusor.h>

#include "base/yaml.h"
#include "kernels/manifest/manifest.h"

namespace kernelgraph::kernels {

struct LibraryCode {
  Code code;
  bool uses_cuda = false;
};

// Adds the files to `manifest`, and marks it if the library links to more than those and a toolchain's.
absl::StatusOr<LibraryCode> ReadLibrary(const YamlNode& name, const FetchFile& fetch, Manifest& manifest);

}  // namespace kernelgraph::kernels
