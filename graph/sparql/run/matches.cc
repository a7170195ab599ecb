#include "graph/sparql/run/matches.h"

namespace kernelgraph::graph::sparql {

Matches::Matches(Stage& stage, const Batch& input, std::span<const Node> nodes)
    : stage_(stage),
      input_(input),
      nodes_(nodes),
      capacity_(std::min(std::max<size_t>(input.rows, 16), stage.context().batch_rows)),
      rows_(capacity_),
      values_(capacity_ * nodes.size()) {
  if (const Partnered* settled = stage.settled()) {
    tags_ = input.columns[settled->tag].data();
    settled_ = settled->by_number.data();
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

std::vector<Node> NodesOf(std::span<const Variable> variables) {
  std::vector<Node> nodes;
  for (const Variable variable : variables) nodes.push_back(Node::Of(variable));
  return nodes;
}

}  // namespace kernelgraph::graph::sparql
