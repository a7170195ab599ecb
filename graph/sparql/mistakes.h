// Signs that a valid query is not what its author meant.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "graph/sparql/query.h"

namespace kernelgraph::graph::sparql {

// One for each variable that nothing binds, and for each that stands once and is a letter away from another.
std::vector<std::string> WarningsOfVariables(const Query& query);

// The plain strings that the query expects the predicate's objects to be, or not to be: in a pattern, in
// VALUES, or beside `=`, `!=` or IN.
std::set<std::string> StringsAskedOf(const Query& query, std::string_view predicate);

}  // namespace kernelgraph::graph::sparql
