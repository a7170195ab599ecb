#include "graph/sparql/values/functions.h"

#include "base/digest.h"

namespace kernelgraph::graph::sparql {
namespace {

const std::map<std::string_view, const Function*>& FunctionsByName() {
  static const auto kByName = [] {
    std::map<std::string_view, const Function*> by_name;
    for (const auto family :
         {TermFunctions(), StringFunctions(), NumberFunctions(), TimeFunctions(), Casts()}) {
      for (const Function& function : family) by_name[function.name] = &function;
    }
    return by_name;
  }();
  return kByName;
}

}  // namespace

const std::string& CallState::BlankPrefix() {
  if (blank_prefix.empty()) blank_prefix = "q" + RandomToken().substr(0, 12) + "_";
  return blank_prefix;
}

const Function* FindFunction(std::string_view name) {
  const auto found = FunctionsByName().find(name);
  return found == FunctionsByName().end() ? nullptr : found->second;
}

std::vector<std::string_view> FunctionNames() {
  std::vector<std::string_view> names;
  for (const auto& [name, function] : FunctionsByName()) names.push_back(name);
  return names;
}

}  // namespace kernelgraph::graph::sparql
