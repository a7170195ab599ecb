#include "graph/sparql/run/operator.h"

#include <algorithm>

namespace kernelgraph::graph::sparql {
namespace {

// Each step of a pipeline may hold a batch at once. Together they stay within about 64 MiB, which
// the budget does not count.
size_t BatchRowsFor(const Plan& plan) {
  constexpr size_t kMostCells = size_t{1} << 23;
  constexpr size_t kLongestPipeline = 4096;
  return std::clamp<size_t>(kMostCells / (1 + std::min(plan.steps, kLongestPipeline) * plan.width), 2, 1024);
}

struct SinkOperator final : Operator {
  explicit SinkOperator(Chain::Sink sink) : take(std::move(sink)) {}
  bool Push(Batch& batch) override { return take(batch); }

  Chain::Sink take;
};

}  // namespace

Context::Context(const Query& query, const Plan& plan, Terms& run_terms, Budget& run_budget)
    : terms(run_terms),
      budget(run_budget),
      evaluator(query, run_terms, run_budget),
      width(plan.width),
      batch_rows(BatchRowsFor(plan)),
      actual_rows(plan.steps) {}

bool Stage::Emit(Batch& batch) {
  context().actual_rows[wiring_.step] += batch.rows;
  return context().budget.Spend(batch.rows + batch.columns.size()) &&
         (batch.rows == 0 || wiring_.next.Push(batch));
}

bool Stage::EmitRows(Batch& batch, const RowList& chosen) {
  if (chosen.size() < batch.rows) batch = batch.Pick(chosen);
  return Emit(batch);
}

Chain::Chain(const Pipeline& pipeline, Context& context, Sink sink, const MatchedRows* settled) {
  operators_.push_back(std::make_unique<SinkOperator>(std::move(sink)));
  for (size_t index = pipeline.size(); index-- > 0;) {
    const Wiring wiring{context, *operators_.back(), pipeline[index].id, settled};
    operators_.push_back(
        std::visit([&](const auto& action) { return MakeOperator(action, wiring); }, pipeline[index].action));
  }
}

void Chain::Run(Batch row) {
  Push(row);
  operators_.back()->Finish();
}

Matches::Matches(Stage& stage, const Batch& input, std::span<const Node> nodes)
    : stage_(stage),
      input_(input),
      nodes_(nodes),
      capacity_(std::min(std::max<size_t>(input.rows, 16), stage.context().batch_rows)),
      rows_(capacity_),
      values_(capacity_ * nodes.size()) {
  if (const MatchedRows* settled = stage.settled()) {
    tags_ = input.columns[settled->tag].data();
    settled_ = settled->by_number.data();
  }
}

void Matches::AddMany(size_t row, size_t count, std::span<const TermId* const> columns) {
  for (size_t done = 0; done < count && going_;) {
    const size_t piece = std::min(count - done, capacity_ - count_);
    for (size_t i = 0; i < columns.size(); ++i) {
      if (nodes_[i].is_variable()) std::copy_n(columns[i] + done, piece, &values_[i * capacity_ + count_]);
    }
    std::fill_n(&rows_[count_], piece, row);
    done += piece;
    count_ += piece;
    if (count_ == capacity_) Flush();
  }
}

bool Matches::AddIfCompatible(size_t row, std::span<TermId> values) {
  for (size_t i = 0; i < values.size(); ++i) {
    const TermId own = input_.At(nodes_[i].index, row);
    if (!own) continue;
    if (values[i] && values[i] != own) {
      Spend(1);
      return going_;
    }
    values[i] = own;
  }
  return Add(row, std::span<const TermId>(values));
}

bool Matches::Flush() {
  const size_t count = std::exchange(count_, 0);
  if (count == 0 || !going_) return going_;
  Batch output = stage_.context().NewBatch(count);
  for (size_t i = 0; i < nodes_.size(); ++i) {
    const TermId* values = &values_[i * capacity_];
    if (nodes_[i].is_variable()) output.columns[nodes_[i].index].assign(values, values + count);
  }
  for (size_t variable = 0; variable < output.columns.size(); ++variable) {
    if (output.columns[variable].empty() && !input_.columns[variable].empty()) {
      output.columns[variable] = Gather(input_.columns[variable], std::span(rows_).first(count));
    }
  }
  // Batches start small, since LIMIT or EXISTS may need only the first rows.
  if (count == capacity_) {
    capacity_ = std::min(8 * capacity_, stage_.context().batch_rows);
    rows_.resize(capacity_);
    values_.resize(capacity_ * nodes_.size());
  }
  going_ = stage_.Emit(output);
  return going_;
}

}  // namespace kernelgraph::graph::sparql
