#include "graph/sparql/run/evaluator.h"

#include <absl/container/inlined_vector.h>

#include "base/status.h"
#include "graph/sparql/values/operators.h"

namespace kernelgraph::graph::sparql {
namespace {

Value TruthOrError(std::optional<bool> truth) { return truth ? Value::Boolean(*truth) : Value(); }

// Comparing two texts counts as one step of work, so they may not be of just any length.
bool IsShortEnough(const Value& value, Budget& budget) {
  constexpr size_t kLongestBytes = 16 << 20;
  if (value.text().size() > kLongestBytes) {
    budget.Stop(Error(absl::StatusCode::kResourceExhausted, "the query makes a string of more than {} MiB",
                      kLongestBytes >> 20));
  }
  return budget.Spend(value.text().size() / 4);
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
      return Connect(expression, batch, row);
    case Op::kNot: {
      const std::optional<bool> truth = argument(0).AsCondition();
      return truth ? Value::Boolean(!*truth) : Value();
    }
    case Op::kIn:
      return IsMember(expression, batch, row);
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

// One side that decides the outcome hides an error on another.
Value Evaluator::Connect(const Expression& expression, Batch& batch, size_t row) {
  const bool deciding = expression.op == Op::kOr;
  bool failed = false;
  for (const Expression& side : expression.arguments) {
    const std::optional<bool> truth = Evaluate(side, batch, row).AsCondition();
    if (truth == deciding) return Value::Boolean(deciding);
    failed |= !truth;
  }
  return failed ? Value() : Value::Boolean(!deciding);
}

Value Evaluator::IsMember(const Expression& expression, Batch& batch, size_t row) {
  const Value wanted = Evaluate(expression.arguments[0], batch, row);
  bool failed = false;
  for (const Expression& member : std::span(expression.arguments).subspan(1)) {
    const std::optional<bool> equal = Compare(Op::kEqual, wanted, Evaluate(member, batch, row));
    if (equal.value_or(false)) return Value::Boolean(true);
    failed |= !equal;
  }
  return failed ? Value() : Value::Boolean(false);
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

}  // namespace kernelgraph::graph::sparql
