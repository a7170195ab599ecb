// The keys of a manifest that say what to compile and how to launch it.
#pragma once

#include <absl/status/statusor.h>

#include "base/yaml.h"
#include "kernels/manifest/manifest.h"

namespace kernelgraph::kernels {

// Reads the sources, `library`, `entry`, `call`, `options` and `launch` of `node`, and adds the files
// to `manifest`. `node` is the manifest's `root`, or a baseline, which takes what it lacks from there.
absl::StatusOr<Implementations> ReadImplementations(const YamlNode& node, const YamlNode& root,
                                                    const FetchFile& fetch, Manifest& manifest);

// As YamlNode::ExpectKeys(), with the keys under which back ends take their sources too.
absl::Status ExpectSourceKeys(const YamlNode& node, std::vector<std::string_view> others);

// Whether a setting is a map from back ends.
bool IsPerBackend(const YamlNode& node);

// Whether it has the form of a function's name, perhaps with a namespace and a template's arguments.
bool IsEntry(const std::string& text);

}  // namespace kernelgraph::kernels
