#include "cli/run/variables.h"

#include <unistd.h>

#include "cli/run/secrets.h"

namespace kernelgraph::cli {

Variables VariablesOfThisProcess() {
  Variables variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (const size_t equals = text.find('='); equals != std::string_view::npos)
      variables.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return variables;
}

Variables WithoutCredentials(Variables variables) {
  for (const char* name : {"KERNELGRAPH_TOKEN", "KERNELGRAPH_TOKEN_FILE", "KERNELGRAPH_DATABASE"})
    variables.erase(name);
  return variables;
}

Variables ChoosingTests(const Variables& variables) {
  Variables chosen;
  for (const char* name :
       {"GTEST_FILTER", "GTEST_SHARD_INDEX", "GTEST_TOTAL_SHARDS", "PYTEST_ADDOPTS", "BENCHMARK_FILTER",
        "CI_NODE_INDEX", "CIRCLE_NODE_INDEX", "BUILDKITE_PARALLEL_JOB"}) {
    if (const auto found = variables.find(name); found != variables.end())
      chosen[name] = Secrets({found->second}, variables).Masked(found->second);
  }
  return chosen;
}

std::vector<std::string> Assignments(const Variables& variables) {
  std::vector<std::string> assignments;
  assignments.reserve(variables.size());
  for (const auto& [name, value] : variables) assignments.emplace_back(name).append("=").append(value);
  return assignments;
}

}  // namespace kernelgraph::cli
