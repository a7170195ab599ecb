// The keys of a manifest that are about Python: `python`, `gradients` and `may_overwrite`.
#pragma once

#include <absl/status/statusor.h>

#include "base/yaml.h"
#include "kernels/manifest/manifest.h"

namespace kernelgraph::kernels {

// From the `python`, `imports` and `files` of `owner`. The result has no launch, and its files are added to
// the manifest's.
absl::StatusOr<Implementation> ReadPythonFunction(const YamlNode& owner, const FetchFile& fetch,
                                                  Manifest& manifest);

// The back ends that a Python kernel may run on: all that can, unless `backends` names some.
absl::StatusOr<std::vector<Backend>> ReadPythonBackends(const YamlNode& root);

// Checks that the parameters suit the kind of kernel, and adds those that `gradients` implies.
absl::Status CompletePythonParameters(const YamlNode& root, Manifest& manifest);

}  // namespace kernelgraph::kernels
