// The values of a draft that nobody has settled yet.
#pragma once

#include <vector>

#include "base/problem.h"
#include "base/yaml.h"

namespace kernelgraph::kernels {

inline constexpr std::string_view kTodo = "TODO";

// The manifest with a stand-in for each TODO, so that all else can be checked. It adds their places to
// `todos`.
YamlNode WithStandIns(const YamlNode& root, std::vector<Problem>& todos);

// Whether that TODO leaves open which function is meant, or what it takes.
bool IsOfSignature(const Problem& todo);

}  // namespace kernelgraph::kernels
