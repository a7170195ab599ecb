// A manifest's `variants`: one text that stands for several kernels.
#pragma once

#include <absl/status/statusor.h>

#include <string>
#include <string_view>
#include <vector>

#include "base/yaml.h"
#include "kernels/manifest/manifest.h"

namespace kernelgraph::kernels {

// Every combination of a map of lists, or each item of a list of maps. Without the key, one that is empty.
absl::StatusOr<std::vector<Bindings>> ReadVariants(const YamlNode& root);

// Replaces each name that stands as a whole word, or as `${NAME}`.
std::string Substituted(std::string_view text, const Bindings& bindings);

// The manifest of one variant, with its places kept. It is an error if a name has no effect.
absl::StatusOr<YamlNode> ManifestOfVariant(const YamlNode& root, const Bindings& bindings);

}  // namespace kernelgraph::kernels
