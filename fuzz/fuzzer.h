// What all fuzzers share. Each defines Fuzz(), which ends the process if a property does not hold.
#pragma once

#include <absl/status/status.h>

#include <map>
#include <string>
#include <string_view>

#include "base/problem.h"

namespace kernelgraph::fuzz {

void Fuzz(std::string_view input);

// Aborts unless the property holds.
void Require(bool holds, std::string_view property, std::string_view detail = "");

// That a problem has a message, and a line and a column which `bytes` can have.
void RequirePlace(const Problem& problem, std::string_view bytes);
// The same of an error, which has to start with `file:line:column`. OK passes.
void RequirePlace(const absl::Status& status, std::string_view file, std::string_view bytes);

// The files of an input, by name. Each starts with a line `-- NAME --`.
using Files = std::map<std::string, std::string>;
Files FilesIn(std::string_view input);

}  // namespace kernelgraph::fuzz
