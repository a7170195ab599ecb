// Comparison and arithmetic: the operator table of section 17.3, and the order of section 15.1.
#pragma once

#include <compare>

#include "graph/sparql/query.h"
#include "graph/sparql/values/value.h"

namespace kernelgraph::graph::sparql {

bool SameTerm(const Value& left, const Value& right);

// `op` is a comparison. None stands for a type error.
std::optional<bool> Compare(Op op, const Value& left, const Value& right);

// `op` is one of + - * /.
Value Calculate(Op op, const Value& left, const Value& right);

// The order of ORDER BY, MIN and MAX. It agrees with `<`, and ranks all that `<` does not.
std::weak_ordering SortOrder(const Value& left, const Value& right);

inline bool Satisfies(Op comparison, std::partial_ordering order) {
  switch (comparison) {
    case Op::kEqual:
      return std::is_eq(order);
    case Op::kNotEqual:
      return std::is_neq(order);
    case Op::kLess:
      return std::is_lt(order);
    case Op::kLessOrEqual:
      return std::is_lteq(order);
    case Op::kGreater:
      return std::is_gt(order);
    default:
      return std::is_gteq(order);
  }
}

inline double CalculateReal(Op op, double left, double right) {
  if (op == Op::kAdd) return left + right;
  if (op == Op::kSubtract) return left - right;
  return op == Op::kMultiply ? left * right : left / right;
}

// Basic filtering, as in RFC 4647. Both are in lower case.
inline bool LanguageFits(std::string_view tag, const std::string& range) {
  return range == "*" ? !tag.empty() : tag == range || tag.starts_with(range + "-");
}

}  // namespace kernelgraph::graph::sparql
