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

Chain::Chain(const Pipeline& pipeline, Context& context, Operator& sink, const Partnered* settled)
    : first_(&sink) {
  for (size_t index = pipeline.size(); index-- > 0;) {
    const Wiring wiring{context, *first_, pipeline[index].id, settled};
    operators_.push_back(
        std::visit([&](const auto& action) { return MakeOperator(action, wiring); }, pipeline[index].action));
    first_ = operators_.back().get();
  }
}

void Chain::Run(Batch row) {
  first_->Push(row);
  first_->Finish();
}

}  // namespace kernelgraph::graph::sparql
