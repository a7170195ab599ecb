// The operators that keep, drop or extend each row as it comes: FILTER, BIND, DISTINCT, OFFSET and LIMIT.
#include <numeric>

#include "graph/sparql/run/key_table.h"
#include "graph/sparql/run/operator.h"

namespace kernelgraph::graph::sparql {
namespace {

class FilterOperator final : public Stage {
 public:
  FilterOperator(const Filter& filter, const Wiring& wiring) : Stage(wiring) {
    for (const Expression* condition : filter.conditions)
      conditions_.emplace_back(*condition, true, context().evaluator);
  }

  bool Push(Batch& batch) override {
    const TermId yes = context().terms.Boolean(true);
    RowList kept;
    for (ColumnEvaluator& condition : conditions_) {
      const Column outcomes = condition.Evaluate(batch);
      kept.resize(batch.rows);
      size_t count = 0;
      for (uint32_t row = 0; row < batch.rows; ++row) {
        kept[count] = row;
        count += outcomes[row] == yes ? 1 : 0;
      }
      if (count < batch.rows) batch = batch.Pick(std::span(kept).first(count));
    }
    return Emit(batch);
  }

 private:
  std::vector<ColumnEvaluator> conditions_;
};

class ExtendOperator final : public Stage {
 public:
  ExtendOperator(const Bind& bind, const Wiring& wiring)
      : Stage(wiring), variable_(bind.variable), expression_(bind.expression, false, context().evaluator) {}

  bool Push(Batch& batch) override {
    Column values = expression_.Evaluate(batch);
    const Column given = std::exchange(batch.columns[variable_], std::move(values));
    if (given.empty()) return Emit(batch);
    // Rows from outside the group may bind the variable already, and are joined with it.
    RowList kept;
    for (uint32_t row = 0; row < batch.rows; ++row) {
      TermId& value = batch.columns[variable_][row];
      if (!value) value = given[row];
      if (!given[row] || given[row] == value) kept.push_back(row);
    }
    return EmitRows(batch, kept);
  }

 private:
  Variable variable_;
  ColumnEvaluator expression_;
};

class EquateOperator final : public Stage {
 public:
  EquateOperator(Equate equate, const Wiring& wiring) : Stage(wiring), equate_(equate) {}

  bool Push(Batch& batch) override {
    Column& targets = batch.columns[equate_.to];
    targets.resize(batch.rows);
    for (size_t row = 0; row < batch.rows; ++row) {
      const TermId id = batch.At(equate_.from, row);
      if (id && !targets[row] && (id.kind() != TermKind::kLiteral || context().terms.ValueOf(id).is_text()))
        targets[row] = id;
    }
    return Emit(batch);
  }

 private:
  Equate equate_;
};

class DistinctOperator final : public Stage {
 public:
  DistinctOperator(const Distinct& distinct, const Wiring& wiring)
      : Stage(wiring), variables_(distinct.variables), seen_(context().budget) {}

  bool Push(Batch& batch) override {
    const size_t known = seen_.size();
    RowList numbers;
    if (!seen_.Insert(KeyColumnsOf(batch, variables_), batch.rows, numbers)) return false;
    RowList first;
    for (uint32_t row = 0; row < batch.rows; ++row) {
      if (numbers[row] == known + first.size()) first.push_back(row);
    }
    return EmitRows(batch, first);
  }

  void Finish() override {
    seen_.Clear();
    Stage::Finish();
  }

 private:
  const std::vector<Variable>& variables_;
  KeyTable seen_;
};

class SliceOperator final : public Stage {
 public:
  SliceOperator(const Slice& slice, const Wiring& wiring)
      : Stage(wiring), first_(slice.offset), end_(slice.limit ? slice.offset + *slice.limit : UINT64_MAX) {}

  bool Push(Batch& batch) override {
    const uint64_t before = std::exchange(seen_, seen_ + batch.rows);
    const uint64_t from = std::clamp(first_, before, seen_) - before;
    RowList kept(std::clamp(end_, before, seen_) - before - from);
    std::iota(kept.begin(), kept.end(), static_cast<uint32_t>(from));
    return EmitRows(batch, kept) && seen_ < end_;
  }

  void Finish() override {
    seen_ = 0;
    Stage::Finish();
  }

 private:
  uint64_t first_;
  uint64_t end_;
  uint64_t seen_ = 0;
};

}  // namespace

std::unique_ptr<Operator> MakeOperator(const Filter& filter, const Wiring& wiring) {
  return std::make_unique<FilterOperator>(filter, wiring);
}

std::unique_ptr<Operator> MakeOperator(const Extend& extend, const Wiring& wiring) {
  return std::make_unique<ExtendOperator>(*extend.bind, wiring);
}

std::unique_ptr<Operator> MakeOperator(const Equate& equate, const Wiring& wiring) {
  return std::make_unique<EquateOperator>(equate, wiring);
}

std::unique_ptr<Operator> MakeOperator(const Distinct& distinct, const Wiring& wiring) {
  return std::make_unique<DistinctOperator>(distinct, wiring);
}

std::unique_ptr<Operator> MakeOperator(const Slice& slice, const Wiring& wiring) {
  return std::make_unique<SliceOperator>(slice, wiring);
}

}  // namespace kernelgraph::graph::sparql
