#include "graph/sparql/values/operators.h"

#include <algorithm>
#include <cmath>

namespace kernelgraph::graph::sparql {
namespace {

double Promoted(const Value& number, Type type) {
  return type == Type::kFloat ? static_cast<float>(number.real()) : number.real();
}

std::partial_ordering CompareNumbers(const Value& left, const Value& right) {
  const Type type = std::max(left.type(), right.type());
  if (type <= Type::kDecimal) return left.exact() <=> right.exact();
  return Promoted(left, type) <=> Promoted(right, type);
}

// Promotion is not transitive, which a sort cannot bear. So numbers go by their nearest double, and
// then by their digits; NaN comes first.
std::weak_ordering SortNumbers(const Value& left, const Value& right) {
  if (left.is_exact() && right.is_exact()) return left.exact() <=> right.exact();
  const double a = left.real();
  const double b = right.real();
  if (std::isnan(a) || std::isnan(b)) return std::isnan(b) <=> std::isnan(a);
  if (a != b) return a < b ? std::weak_ordering::less : std::weak_ordering::greater;
  const auto digits = [](const Value& number) {
    return number.is_exact() ? number.exact() : Decimal::FromDouble(number.real());
  };
  return digits(left) <=> digits(right);
}

// Literals of different datatypes that we know are different values. Of others we cannot say.
std::optional<bool> EqualTerms(const Value& left, const Value& right) {
  if (SameTerm(left, right)) return true;
  const auto is_typed = [](const Value& value) {
    return value.is_literal() && value.type() != Type::kLanguageString;
  };
  const bool unknown = left.type() == Type::kOther || right.type() == Type::kOther;
  return unknown && is_typed(left) && is_typed(right) ? std::nullopt : std::optional(false);
}

}  // namespace

bool SameTerm(const Value& left, const Value& right) {
  std::string left_text;
  std::string right_text;
  return left.AsTerm(left_text) == right.AsTerm(right_text);
}

std::optional<bool> Compare(Op op, const Value& left, const Value& right) {
  if (!left || !right) return std::nullopt;
  if (left.is_number() && right.is_number()) return Satisfies(op, CompareNumbers(left, right));
  if (const Type type = left.type(); type == right.type()) {
    if (type == Type::kString) return Satisfies(op, left.text() <=> right.text());
    if (type == Type::kBoolean) return Satisfies(op, left.truth() <=> right.truth());
    if (type == Type::kDateTime || type == Type::kDate) {
      const std::partial_ordering order = CompareTimes(left.time(), right.time());
      return order == std::partial_ordering::unordered ? std::nullopt : std::optional(Satisfies(op, order));
    }
  }
  if (op != Op::kEqual && op != Op::kNotEqual) return std::nullopt;
  const std::optional<bool> equal = EqualTerms(left, right);
  return equal ? std::optional(*equal == (op == Op::kEqual)) : std::nullopt;
}

Value Calculate(Op op, const Value& left, const Value& right) {
  if (!left.is_number() || !right.is_number()) return {};
  const Type type = std::max(left.type(), right.type());
  if (type >= Type::kFloat) {
    return Value::Real(type, CalculateReal(op, Promoted(left, type), Promoted(right, type)));
  }
  if (op == Op::kDivide) return Value::Exact(Type::kDecimal, left.exact().DividedBy(right.exact()));
  if (op == Op::kMultiply) return Value::Exact(type, left.exact().Times(right.exact()));
  return Value::Exact(type, left.exact().Plus(op == Op::kAdd ? right.exact() : -right.exact()));
}

std::weak_ordering SortOrder(const Value& left, const Value& right) {
  if (left.is_number() && right.is_number()) return SortNumbers(left, right);
  const Type type = left.type();
  if (type != right.type() && !(left.is_text() && right.is_text())) return type <=> right.type();
  if (type == Type::kBoolean) return left.truth() <=> right.truth();
  if (type == Type::kDateTime || type == Type::kDate) return left.exact() <=> right.exact();
  return std::tuple(left.text(), left.language(), left.datatype()) <=>
         std::tuple(right.text(), right.language(), right.datatype());
}

}  // namespace kernelgraph::graph::sparql
