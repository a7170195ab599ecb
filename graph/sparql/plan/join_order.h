// Choosing the order of joins by their cost: exactly for up to ten patterns, greedily for more.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "graph/sparql/plan/estimates.h"

namespace kernelgraph::graph::sparql {

// Costs count in rows that are passed on.
struct Joinable {
  Estimate estimate;
  double read_cost = 0;    // of reading it whole
  double setup_cost = 0;   // paid once
  double lookup_cost = 0;  // for each row that brings one of its variables
  // A triple pattern's variables. Rows that come sorted by the one that is looked up are merged.
  std::optional<Variable> subject;
  std::optional<Variable> object;
  std::optional<Variable> sorted_by;  // when it is read whole
  bool may_build = false;             // it means the same when it is run on its own
};

// Either one pattern, or several that are joined on their own and then by hash.
struct JoinChoice {
  size_t pattern = 0;
  std::vector<JoinChoice> build;
};

std::vector<JoinChoice> OrderJoins(const Estimate& input, std::optional<Variable> input_sorted_by,
                                   std::span<const Joinable> patterns);

}  // namespace kernelgraph::graph::sparql
