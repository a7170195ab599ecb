// Section 18.5 word for word: bottom-up, with nested loops and no plan. With the engine it shares the
// parser and the meaning of a single expression.
#pragma once

#include <optional>

#include "solutions.h"

namespace kernelgraph::graph::sparql {

// None if that would take too long.
std::optional<std::vector<Solution>> EvaluateNaively(const Query& query, const Snapshot& snapshot);

}  // namespace kernelgraph::graph::sparql
