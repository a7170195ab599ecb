// The part of YAML that every parser reads alike, for text that is hashed.
#pragma once

#include <absl/status/statusor.h>

#include <string_view>

#include "base/yaml.h"

namespace kernelgraph {

// As YamlNode::Parse(), of decoded text that starts at `first_line` of its file. It refuses tab indentation,
// anchors, aliases, merge keys, and unquoted `yes`, `no`, `on` and `off` other than as a `name`.
absl::StatusOr<YamlNode> ParsePlainYaml(std::string_view file, std::string_view text, int first_line);

}  // namespace kernelgraph
