// Which variables a part of a query binds and uses.
#pragma once

#include <span>

#include "graph/sparql/query.h"

namespace kernelgraph::graph::sparql {

struct Usage {
  VariableSet certain;    // bound in every solution
  VariableSet possible;   // in scope, as section 18.2.1 has it
  VariableSet mentioned;  // anywhere, in filters and subqueries too
};

Usage UsageOf(const Element& element);
Usage UsageOf(const Values& values);
Usage UsageOf(const Group& group);
Usage UsageOf(const Select& select);
VariableSet MentionedIn(const Expression& expression);

VariableSet SetOf(std::span<const Variable> variables);
std::vector<Variable> ListOf(const VariableSet& variables);
inline bool Within(const VariableSet& part, const VariableSet& whole) { return (part & ~whole).none(); }

// Calls `visit` with the expression and each one inside it, but not with those in EXISTS patterns.
template <typename Visit>
void ForEachPart(const Expression& expression, const Visit& visit) {
  visit(expression);
  for (const Expression& argument : expression.arguments) ForEachPart(argument, visit);
}

// For std::visit.
template <typename... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <typename... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

}  // namespace kernelgraph::graph::sparql
