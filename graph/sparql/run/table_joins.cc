// Joining rows with a table: VALUES, and the hash join with what another pipeline gives.
#include <map>

#include "graph/sparql/run/operator.h"

namespace kernelgraph::graph::sparql {
namespace {

std::vector<Node> NodesOf(std::span<const Variable> variables) {
  std::vector<Node> nodes;
  for (const Variable variable : variables) nodes.push_back(Node::Of(variable));
  return nodes;
}

// A table's rows by some of its columns.
class TableIndex {
 public:
  TableIndex(const Table& table, const std::vector<Variable>& keys, Budget& budget)
      : rows_(table.rows()), numbers_(budget), memory_(budget) {
    KeyColumns key;
    for (const Variable variable : keys) key.push_back(table.ColumnOf(variable).data());
    if (!budget.Spend(rows_) || !memory_.Resize(2 * sizeof(uint32_t) * rows_) ||
        !numbers_.Insert(key, rows_, next_))
      return;
    first_.assign(numbers_.size(), KeyTable::kAbsent);
    for (size_t row = rows_; row-- > 0;) next_[row] = std::exchange(first_[next_[row]], row);
  }

  // Whether no two rows have the same key. Then a key's number is its row.
  bool is_unique() const { return numbers_.size() == rows_; }
  RowList RowsWith(const KeyColumns& key, size_t rows) const { return numbers_.FindAll(key, rows); }

  // Calls `visit` with the table's rows that may fit, until it returns false.
  template <typename Visit>
  void ForEachCandidate(const KeyColumns& key, size_t row, const Visit& visit) const {
    if (std::ranges::any_of(key, [&](const TermId* column) { return !column[row]; })) {
      size_t own = 0;
      while (own < rows_ && visit(own)) ++own;
    } else if (const uint32_t number = numbers_.Find(key, row); number != KeyTable::kAbsent) {
      uint32_t own = first_[number];
      while (own != KeyTable::kAbsent && visit(own)) own = next_[own];
    }
  }

 private:
  size_t rows_;
  KeyTable numbers_;
  RowList first_;  // the first row with each key
  RowList next_;   // and for each row, the next with the same key
  Reservation memory_;
};

class HashJoinOperator final : public Stage {
 public:
  HashJoinOperator(const HashJoin& join, const Wiring& wiring)
      : Stage(wiring),
        join_(join),
        nodes_(NodesOf(join.columns)),
        table_(join.columns, context().budget),
        build_(join.build, context(), [this](Batch& batch) { return table_.Append(batch); }) {}

  bool Push(Batch& batch) override {
    const uint64_t seed = join_.correlated ? context().seed.serial : 0;
    if (std::exchange(built_for_, seed) != seed) Build();
    const std::vector<Variable> keys = KeysFor(batch);
    const TableIndex& index = indexes_.try_emplace(keys, table_, keys, context().budget).first->second;
    const KeyColumns key = KeyColumnsOf(batch, keys);
    if (!context().budget.ok()) return false;
    if (join_.minus) return Subtract(batch, index, key);
    return index.is_unique() && SharesOnly(keys, batch) ? AddColumns(batch, index, key)
                                                        : Join(batch, index, key);
  }

 private:
  void Build() {
    table_.Clear();
    indexes_.clear();
    // A pipeline without parameters must not see those of an enclosing EXISTS.
    const Batch unit = context().NewBatch(1);
    const Context::Seed outer = context().seed;
    if (!join_.correlated) context().seed = {&unit, ++context().seeds};
    build_.Run(*context().seed.row);
    context().seed = outer;
    hashable_ = join_.keys;
    std::erase_if(hashable_, [&](Variable variable) { return !IsAllBound(table_.ColumnOf(variable)); });
  }

  // Those that every row binds; if there are none, those that any does. Branches of a union may differ.
  std::vector<Variable> KeysFor(const Batch& batch) const {
    std::vector<Variable> of_any = hashable_;
    std::erase_if(of_any, [&](Variable variable) { return batch.columns[variable].empty(); });
    std::vector<Variable> of_all = of_any;
    std::erase_if(of_all, [&](Variable variable) { return !IsAllBound(batch.columns[variable]); });
    return of_all.empty() ? of_any : of_all;
  }

  // Whether every row binds these, and none binds another of the table's variables.
  bool SharesOnly(const std::vector<Variable>& keys, const Batch& batch) const {
    return std::ranges::all_of(join_.columns, [&](Variable variable) {
      const Column& column = batch.columns[variable];
      return std::ranges::count(keys, variable) > 0 ? IsAllBound(column) : column.empty();
    });
  }

  // Where a row has at most one partner, the batch just gains columns.
  bool AddColumns(Batch& batch, const TableIndex& index, const KeyColumns& key) {
    RowList partners = index.RowsWith(key, batch.rows);
    if (std::ranges::count(partners, KeyTable::kAbsent) > 0) {
      RowList kept;
      kept.reserve(batch.rows);
      for (uint32_t row = 0; row < batch.rows; ++row) {
        if (partners[row] != KeyTable::kAbsent) kept.push_back(row);
      }
      std::erase(partners, KeyTable::kAbsent);
      batch = batch.Pick(kept);
    }
    for (size_t i = 0; i < join_.columns.size(); ++i) {
      Column& column = batch.columns[join_.columns[i]];
      if (column.empty()) column = Gather(table_.columns()[i], partners);
    }
    return Emit(batch);
  }

  bool Join(Batch& batch, const TableIndex& index, const KeyColumns& key) {
    Matches matches(*this, batch, nodes_);
    Column values(nodes_.size());
    for (size_t row = 0; row < batch.rows; ++row) {
      if (!matches.Wants(row)) continue;
      index.ForEachCandidate(key, row, [&](size_t own) {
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

  bool Subtract(Batch& batch, const TableIndex& index, const KeyColumns& key) {
    RowList kept;
    for (uint32_t row = 0; row < batch.rows; ++row) {
      bool removed = false;
      index.ForEachCandidate(key, row, [&](size_t own) {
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
  Chain build_;
  std::optional<uint64_t> built_for_;
  std::vector<Variable> hashable_;  // the keys that every row of the table binds
  std::map<std::vector<Variable>, TableIndex> indexes_;
};

}  // namespace

std::unique_ptr<Operator> MakeOperator(const Inline& table, const Wiring& wiring) {
  return MakeStage(wiring, [&table, nodes = NodesOf(table.variables)](Stage& stage, Batch& batch) {
    Matches matches(stage, batch, nodes);
    Column values(nodes.size());
    for (size_t row = 0; row < batch.rows; ++row) {
      for (size_t own = 0; own < table.rows && matches.Wants(row); ++own) {
        std::copy_n(table.cells.data() + own * values.size(), values.size(), values.begin());
        matches.AddIfCompatible(row, values);
      }
    }
    return matches.Flush();
  });
}

std::unique_ptr<Operator> MakeOperator(const HashJoin& join, const Wiring& wiring) {
  return std::make_unique<HashJoinOperator>(join, wiring);
}

}  // namespace kernelgraph::graph::sparql
