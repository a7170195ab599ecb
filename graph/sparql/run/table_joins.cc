// Joining rows with a table: VALUES, and the hash join with what another pipeline gives.
#include "graph/sparql/run/key_table.h"
#include "graph/sparql/run/matches.h"

namespace kernelgraph::graph::sparql {
namespace {

class InlineOperator final : public Stage {
 public:
  InlineOperator(const Inline& table, const Wiring& wiring)
      : Stage(wiring), table_(table), nodes_(NodesOf(table.variables)) {}

  bool Push(Batch& batch) override {
    Matches matches(*this, batch, nodes_);
    Column values(nodes_.size());
    for (size_t row = 0; row < batch.rows; ++row) {
      for (size_t own = 0; own < table_.rows && matches.Wants(row); ++own) {
        std::copy_n(table_.cells.data() + own * values.size(), values.size(), values.begin());
        matches.AddIfCompatible(row, values);
      }
    }
    return matches.Flush();
  }

 private:
  const Inline& table_;
  std::vector<Node> nodes_;
};

class HashJoinOperator final : public Stage {
 public:
  HashJoinOperator(const HashJoin& join, const Wiring& wiring)
      : Stage(wiring),
        join_(join),
        nodes_(NodesOf(join.columns)),
        table_(join.columns, context().budget),
        sink_([this](Batch& batch) { return table_.Append(batch); }),
        build_(join.build, context(), sink_),
        index_(context().budget),
        memory_(context().budget) {}

  bool Push(Batch& batch) override {
    const uint64_t seed = join_.correlated ? context().seed.serial : 0;
    if (built_for_ != seed && !Build()) return false;
    built_for_ = seed;
    return join_.minus ? Subtract(batch) : Join(batch);
  }

 private:
  bool Build() {
    table_.Clear();
    index_.Clear();
    keys_.clear();
    // A pipeline without parameters must not see those of an enclosing EXISTS.
    const Batch unit = context().NewBatch(1);
    const Context::Seed outer = context().seed;
    if (!join_.correlated) context().seed = {&unit, ++context().seeds};
    build_.Run(*context().seed.row);
    context().seed = outer;

    KeyColumns key;
    for (size_t i = 0; i < join_.columns.size(); ++i) {
      const Column& column = table_.columns()[i];
      if (std::ranges::count(join_.keys, join_.columns[i]) > 0 && std::ranges::count(column, TermId()) == 0) {
        keys_.push_back(join_.columns[i]);
        key.push_back(column.data());
      }
    }
    if (!memory_.Resize(2 * sizeof(uint32_t) * table_.rows()) || !index_.Insert(key, table_.rows(), next_))
      return false;
    first_.assign(index_.size(), KeyTable::kAbsent);
    for (size_t row = table_.rows(); row-- > 0;) next_[row] = std::exchange(first_[next_[row]], row);
    return context().budget.ok();
  }

  // Calls `visit` with the table's rows that may fit, until it returns false.
  template <typename Visit>
  void ForEachCandidate(const KeyColumns& key, size_t row, const Visit& visit) const {
    if (std::ranges::any_of(key, [&](const TermId* column) { return column == nullptr || !column[row]; })) {
      size_t own = 0;
      while (own < table_.rows() && visit(own)) ++own;
    } else if (const uint32_t number = index_.Find(key, row); number != KeyTable::kAbsent) {
      uint32_t own = first_[number];
      while (own != KeyTable::kAbsent && visit(own)) own = next_[own];
    }
  }

  bool Join(Batch& batch) {
    Matches matches(*this, batch, nodes_);
    const KeyColumns key = KeyColumnsOf(batch, keys_);
    Column values(nodes_.size());
    for (size_t row = 0; row < batch.rows; ++row) {
      if (!matches.Wants(row)) continue;
      ForEachCandidate(key, row, [&](size_t own) {
        for (size_t i = 0; i < values.size(); ++i) values[i] = table_.columns()[i][own];
        return matches.AddIfCompatible(row, values);
      });
    }
    return matches.Flush();
  }

  // A row is removed by one that agrees with it and shares a variable. A parameter is none.
  bool Removes(size_t own, const Batch& batch, size_t row) const {
    bool shares = false;
    for (size_t i = 0; i < join_.columns.size(); ++i) {
      const TermId left = batch.At(join_.columns[i], row);
      const TermId right = table_.columns()[i][own];
      if (!left || !right) continue;
      if (left != right) return false;
      shares = shares || !join_.correlated || !context().seed.row->At(join_.columns[i], 0);
    }
    return shares;
  }

  bool Subtract(Batch& batch) {
    const KeyColumns key = KeyColumnsOf(batch, keys_);
    RowList kept;
    for (uint32_t row = 0; row < batch.rows; ++row) {
      bool removed = false;
      ForEachCandidate(key, row, [&](size_t own) {
        removed = Removes(own, batch, row);
        return !removed && context().budget.Spend();
      });
      if (!removed) kept.push_back(row);
    }
    return EmitRows(batch, kept);
  }

  const HashJoin& join_;
  std::vector<Node> nodes_;
  Table table_;
  Sink sink_;
  Chain build_;
  std::optional<uint64_t> built_for_;
  std::vector<Variable> keys_;  // those of the plan that every row of the table binds
  KeyTable index_;
  RowList first_;  // the table's first row with each key
  RowList next_;   // and for each row, the next with the same key
  Reservation memory_;
};

}  // namespace

std::unique_ptr<Operator> MakeOperator(const Inline& table, const Wiring& wiring) {
  return std::make_unique<InlineOperator>(table, wiring);
}

std::unique_ptr<Operator> MakeOperator(const HashJoin& join, const Wiring& wiring) {
  return std::make_unique<HashJoinOperator>(join, wiring);
}

}  // namespace kernelgraph::graph::sparql
