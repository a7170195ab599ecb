#include "graph/sparql/run/evaluator.h"

#include <absl/container/inlined_vector.h>

#include <bit>
#include <cmath>

#include "base/status.h"
#include "graph/sparql/plan/conditions.h"
#include "graph/sparql/variables.h"

namespace kernelgraph::graph::sparql {
namespace {

Value TruthOrError(std::optional<bool> truth) { return truth ? Value::Boolean(*truth) : Value(); }

// `||` if `deciding` is true, and otherwise `&&`. One side that decides the outcome hides an error on
// another.
Value Connect(bool deciding, std::span<const Expression> sides, const auto& truth_of) {
  bool failed = false;
  for (const Expression& side : sides) {
    const std::optional<bool> truth = truth_of(side);
    if (truth == deciding) return Value::Boolean(deciding);
    failed |= !truth;
  }
  return failed ? Value() : Value::Boolean(!deciding);
}

// Comparing two texts counts as one step of work, so they may not be of just any length.
bool IsShortEnough(const Value& value, Budget& budget) {
  constexpr size_t kLongestBytes = 16 << 20;
  if (value.text().size() > kLongestBytes) {
    budget.Stop(Error(absl::StatusCode::kResourceExhausted, "the query makes a string of more than {} MiB",
                      kLongestBytes >> 20));
  }
  return budget.Spend(value.text().size() / 4);
}

constexpr int kRecentBits = 8;

// One side of an operator.
struct Operand {
  std::span<const TermId> ids;
  double constant = NAN;  // of a number such as 0.5, which has no id of its own
};

// The value that an operand has beside a double; NaN if its id does not tell.
double RealOf(TermId id, double constant) {
  if (id.is_double()) return id.real();
  return id.is_integer() ? static_cast<double>(id.integer()) : constant;
}

// Does the rows in which either side is a double, and returns whether that was all.
template <typename Operation>
bool OnDoubles(const Operand& left, const Operand& right, Column& results, const Operation& operation) {
  size_t done = 0;
  for (size_t row = 0; row < results.size(); ++row) {
    const TermId a = left.ids[row];
    const TermId b = right.ids[row];
    const double x = RealOf(a, left.constant);
    const double y = RealOf(b, right.constant);
    if ((!a.is_double() && !b.is_double()) || std::isunordered(x, y)) continue;
    results[row] = operation(x, y);
    ++done;
  }
  return done == results.size();
}

// Of two columns that have nothing but doubles. It has no branch, so the compiler takes several rows at once.
template <Op kOp>
bool CalculateDoubles(std::span<const TermId> left, std::span<const TermId> right, Column& results) {
  uint64_t misfits = 0;
  for (size_t row = 0; row < results.size(); ++row) {
    const double value = CalculateReal(kOp, left[row].real(), right[row].real());
    // Any id that is not a double's reads as NaN.
    misfits += std::isnan(value) ? 1 : 0;
    results[row] = TermId::Double(value);
  }
  if (misfits > 0) std::ranges::fill(results, TermId());
  return misfits == 0;
}

bool CalculateDoubles(Op op, std::span<const TermId> left, std::span<const TermId> right, Column& results) {
  if (op == Op::kAdd) return CalculateDoubles<Op::kAdd>(left, right, results);
  if (op == Op::kSubtract) return CalculateDoubles<Op::kSubtract>(left, right, results);
  if (op == Op::kMultiply) return CalculateDoubles<Op::kMultiply>(left, right, results);
  return CalculateDoubles<Op::kDivide>(left, right, results);
}

TermId OnIntegers(Op op, int64_t left, int64_t right, const Terms& terms) {
  if (IsComparison(op)) return terms.Boolean(Satisfies(op, left <=> right));
  int64_t result = op == Op::kAdd ? left + right : left - right;
  if (op == Op::kDivide || (op == Op::kMultiply && __builtin_mul_overflow(left, right, &result))) return {};
  return TermId::FitsInteger(result) ? TermId::Integer(result) : TermId();
}

TermId OnOthers(Op op, TermId a, TermId b, const Terms& terms) {
  if (a.is_integer() && b.is_integer()) return OnIntegers(op, a.integer(), b.integer(), terms);
  const bool by_identity = a && b && (a.kind() != TermKind::kLiteral || b.kind() != TermKind::kLiteral);
  if (by_identity && (op == Op::kEqual || op == Op::kNotEqual))
    return terms.Boolean((a == b) == (op == Op::kEqual));
  return {};
}

}  // namespace

Evaluator::Evaluator(const Query& query, Terms& terms, Budget& budget)
    : terms_(terms), state_{budget, query.base_iri}, terms_memory_(budget) {}

const Value& Evaluator::Constant(Node node) {
  if (node.index >= constants_.size()) constants_.resize(node.index + 1);
  if (!constants_[node.index]) constants_[node.index] = terms_.ValueOf(terms_.IdOf(node));
  return constants_[node.index];
}

TermId Evaluator::Intern(const Value& value) {
  if (!IsShortEnough(value, budget())) return {};
  const TermId id = terms_.Intern(value);
  terms_memory_.Resize(terms_.added_bytes());
  return id;
}

Value Evaluator::Evaluate(const Expression& expression, Batch& batch, size_t row) {
  const auto argument = [&](size_t index) { return Evaluate(expression.arguments[index], batch, row); };
  if (!budget().Spend(4)) return {};
  switch (expression.op) {
    case Op::kNode:
    case Op::kExists:
      return expression.node.is_constant() ? Constant(expression.node)
                                           : terms_.ValueOf(batch.At(expression.node.index, row));
    case Op::kCall:
      return Call(expression, batch, row);
    case Op::kOr:
    case Op::kAnd:
      return Connect(expression.op == Op::kOr, expression.arguments,
                     [&](const Expression& side) { return Evaluate(side, batch, row).AsCondition(); });
    case Op::kNot: {
      const std::optional<bool> truth = argument(0).AsCondition();
      return truth ? Value::Boolean(!*truth) : Value();
    }
    case Op::kIn:
      return Connect(/*deciding=*/true, std::span(expression.arguments).subspan(1),
                     [&, wanted = argument(0)](const Expression& member) {
                       return Compare(Op::kEqual, wanted, Evaluate(member, batch, row));
                     });
    case Op::kBound:
      return Value::Boolean(static_cast<bool>(batch.At(expression.arguments[0].node.index, row)));
    case Op::kIf: {
      const std::optional<bool> truth = argument(0).AsCondition();
      return truth ? argument(*truth ? 1 : 2) : Value();
    }
    case Op::kCoalesce:
      for (size_t index = 0; index < expression.arguments.size(); ++index) {
        if (Value value = argument(index)) return value;
      }
      return {};
    default:
      return IsComparison(expression.op) ? TruthOrError(Compare(expression.op, argument(0), argument(1)))
                                         : Calculate(expression.op, argument(0), argument(1));
  }
}

Value Evaluator::Call(const Expression& expression, Batch& batch, size_t row) {
  absl::InlinedVector<Value, 3> arguments;
  Reservation memory(budget());
  for (const Expression& argument : expression.arguments) {
    const Value& value = arguments.emplace_back(Evaluate(argument, batch, row));
    if (!value || !IsShortEnough(value, budget()) || !memory.Grow(value.text().size())) return {};
  }
  if (!expression.function->repeatable) {
    if (batch.first_solution == 0) batch.first_solution = std::exchange(solutions_, solutions_ + batch.rows);
    state_.solution = batch.first_solution + row;
  }
  return expression.function->apply({arguments.data(), arguments.size()}, state_);
}

ColumnEvaluator::ColumnEvaluator(const Expression& expression, bool is_condition, Evaluator& evaluator)
    : expression_(expression), is_condition_(is_condition), evaluator_(evaluator) {
  VariableSet variables;
  ForEachPart(expression, [&](const Expression& part) {
    if (part.node.is_variable()) variables.set(part.node.index);
  });
  if (variables.count() == 1 && IsRepeatable(expression)) sole_variable_ = ListOf(variables)[0];
}

Column ColumnEvaluator::OnIds(const Expression& expression, const Batch& batch) {
  const Terms& terms = evaluator_.terms();
  if (expression.node.is_variable() && !batch.columns[expression.node.index].empty()) {
    return batch.columns[expression.node.index];
  }
  Column result(batch.rows, terms.IdOf(expression.node));
  if ((!IsComparison(expression.op) && !IsArithmetic(expression.op)) ||
      !evaluator_.budget().Spend(batch.rows)) {
    return result;
  }
  const auto operand = [&](const Expression& side, Column& computed) {
    if (side.node.is_variable() && !batch.columns[side.node.index].empty())
      return Operand{batch.columns[side.node.index]};
    const Value constant = side.node.is_constant() ? evaluator_.Constant(side.node) : Value();
    computed = OnIds(side, batch);
    return Operand{computed, constant.is_number() ? constant.real() : NAN};
  };
  std::array<Column, 2> computed;
  const Operand left = operand(expression.arguments[0], computed[0]);
  const Operand right = operand(expression.arguments[1], computed[1]);
  const Op op = expression.op;
  if (IsArithmetic(op) && batch.rows > 0 && left.ids[0].is_double() && right.ids[0].is_double() &&
      CalculateDoubles(op, left.ids, right.ids, result))
    return result;
  const auto truth = [&](std::partial_ordering order) { return terms.Boolean(Satisfies(op, order)); };
  const std::array by_order = {truth(std::partial_ordering::less), truth(std::partial_ordering::equivalent),
                               truth(std::partial_ordering::greater)};
  const auto compare = [&by_order](double x, double y) {
    return by_order[(x >= y ? 1 : 0) + (x > y ? 1 : 0)];
  };
  const auto calculate = [op](double x, double y) {
    const double value = CalculateReal(op, x, y);
    return std::isnan(value) ? TermId() : TermId::Double(value);
  };
  if (IsComparison(op) ? OnDoubles(left, right, result, compare) : OnDoubles(left, right, result, calculate))
    return result;
  for (size_t row = 0; row < batch.rows; ++row) {
    if (!result[row]) result[row] = OnOthers(op, left.ids[row], right.ids[row], terms);
  }
  return result;
}

TermId ColumnEvaluator::ForRow(Batch& batch, size_t row) {
  const auto evaluate = [&] {
    const Value value = evaluator_.Evaluate(expression_, batch, row);
    return is_condition_ ? evaluator_.terms().Boolean(value.AsCondition().value_or(false))
                         : evaluator_.Intern(value);
  };
  const TermId input = sole_variable_ ? batch.At(*sole_variable_, row) : TermId();
  if (!input) return evaluate();
  recent_.resize(size_t{1} << kRecentBits);
  auto& [seen, result] = recent_[std::bit_cast<uint64_t>(input) * 0x9e3779b97f4a7c15 >> (64 - kRecentBits)];
  if (std::exchange(seen, input) != input) result = evaluate();
  return result;
}

Column ColumnEvaluator::Evaluate(Batch& batch) {
  Column results =
      is_condition_ && !IsComparison(expression_.op) ? Column(batch.rows) : OnIds(expression_, batch);
  if (IsAllBound(results)) return results;
  for (size_t row = 0; row < batch.rows; ++row) {
    if (!results[row]) results[row] = ForRow(batch, row);
  }
  return results;
}

}  // namespace kernelgraph::graph::sparql
