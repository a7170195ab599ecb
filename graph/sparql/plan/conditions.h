// What the planner can learn from a group's filters.
#pragma once

#include <cmath>
#include <optional>
#include <vector>

#include "graph/sparql/plan/plan.h"

namespace kernelgraph::graph::sparql {

// A filter, or one side of its `&&`.
struct Condition {
  const Expression* expression = nullptr;
  VariableSet needs;  // once these are bound, nothing that follows can change its outcome
  bool repeatable = true;
  bool has_exists = false;
  double selectivity = 1;  // what is not yet part of a pattern's estimate
  bool placed = false;
};

// `bindable` is all that may be bound by the end of the group.
std::vector<Condition> ConditionsOf(std::span<const Expression> filters, const VariableSet& bindable);

// False if it calls RAND or the like.
bool IsRepeatable(const Expression& expression);

// For `?x = <iri>`, `?x IN ("a", "b")` and the like: all terms that can pass.
std::optional<Inline> TermsAllowedBy(const Expression& condition, const Terms& terms);

// For `?x = ?y` and `sameTerm(?x, ?y)`.
std::optional<Equate> VariablesEquatedBy(const Expression& condition);

// The numbers that pass comparisons of one variable with constants.
class NumberRange {
 public:
  // False if the condition is of another sort.
  bool Narrow(const Expression& condition, Variable variable, const Terms& terms);

  // No id outside these can pass. They take in all literals of the dictionary, which has no order.
  std::vector<IdRange> Ids() const;

 private:
  double least_ = -HUGE_VAL;
  double most_ = HUGE_VAL;
};

// The positions of `keys`, which are sorted, that lie in the range.
std::pair<size_t, size_t> Positions(std::span<const TermId> keys, IdRange range);

}  // namespace kernelgraph::graph::sparql
