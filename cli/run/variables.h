// The environment of a run: what its command gets, and what may be stored.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace kernelgraph::cli {

using Variables = std::map<std::string, std::string>;

Variables VariablesOfThisProcess();

// Without those that give access to the store: a test has no business writing its own verdict.
Variables WithoutCredentials(Variables variables);

// Those that choose which tests a command runs. No others are stored.
Variables ChoosingTests(const Variables& variables);

// "NAME=value" for each.
std::vector<std::string> Assignments(const Variables& variables);

}  // namespace kernelgraph::cli
