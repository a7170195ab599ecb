// The output of a join for one batch: each match is a row of the input and values for some variables.
#pragma once

#include <algorithm>

#include "graph/sparql/run/operator.h"

namespace kernelgraph::graph::sparql {

class Matches {
 public:
  // A match has a value for each node. Those of constants are not used.
  Matches(Stage& stage, const Batch& input, std::span<const Node> nodes);

  // Whether more matches of that row are of any use.
  bool Wants(size_t row) const { return going_ && (tags_ == nullptr || settled_[tags_[row].integer()] == 0); }

  // Returns Wants(row).
  template <size_t Count>
  bool Add(size_t row, std::span<const TermId, Count> values) {
    for (size_t i = 0; i < values.size(); ++i) values_[i * capacity_ + count_] = values[i];
    rows_[count_++] = static_cast<uint32_t>(row);
    if (count_ < capacity_) return true;
    Flush();
    return Wants(row);
  }

  // As Add(), unless the row binds one of the variables otherwise. An unbound value fits anything.
  bool AddIfCompatible(size_t row, std::span<TermId> values);

  // Pays for work that gave no match.
  void Spend(size_t work) { going_ = going_ && stage_.context().budget.Spend(work); }

  // Passes on what is left, and returns as Operator::Push() does.
  bool Flush();

 private:
  Stage& stage_;
  const Batch& input_;
  std::span<const Node> nodes_;
  const TermId* tags_ = nullptr;
  const uint8_t* settled_ = nullptr;
  size_t capacity_;
  size_t count_ = 0;
  RowList rows_;
  std::vector<TermId> values_;  // a stretch of `capacity_` for each node
  bool going_ = true;
};

std::vector<Node> NodesOf(std::span<const Variable> variables);

// What a batch gives one place of a pattern.
class Place {
 public:
  Place(Node node, const Batch& batch, const Terms& terms)
      : constant_(terms.IdOf(node)),
        column_(node.is_variable() && !batch.columns[node.index].empty() ? batch.columns[node.index].data()
                                                                         : nullptr) {}

  TermId operator[](size_t row) const { return column_ == nullptr ? constant_ : column_[row]; }

 private:
  TermId constant_;
  const TermId* column_;
};

}  // namespace kernelgraph::graph::sparql
