// Solutions, as one column of ids for each variable, and the tables that hold them.
#pragma once

#include <span>
#include <vector>

#include "graph/sparql/budget.h"
#include "graph/sparql/query.h"

namespace kernelgraph::graph::sparql {

using Column = std::vector<TermId>;
using RowList = std::vector<uint32_t>;

// At most 1,024 rows, so that a step's output is still in the cache for the next.
struct Batch {
  Batch(size_t width, size_t row_count) : rows(row_count), columns(width) {}

  TermId At(Variable variable, size_t row) const {
    return columns[variable].empty() ? TermId() : columns[variable][row];
  }
  Batch Pick(std::span<const uint32_t> chosen) const;

  size_t rows;
  std::vector<Column> columns;  // by variable; one that no row binds may be empty
  uint64_t first_solution = 0;  // numbers the rows for BNODE; 0 until that is needed
};

Column Gather(const Column& column, std::span<const uint32_t> rows);
bool IsAllBound(std::span<const TermId> column);

// Any number of rows, within the budget.
class Table {
 public:
  Table(std::vector<Variable> variables, Budget& budget);

  // False if they do not fit.
  bool Append(const Batch& batch);
  void Keep(std::span<const uint32_t> chosen);
  void Clear();

  size_t rows() const { return rows_; }
  const std::vector<Variable>& variables() const { return variables_; }
  // In the order of variables().
  const std::vector<Column>& columns() const { return columns_; }
  const Column& ColumnOf(Variable variable) const;
  // Leaves the table empty.
  std::vector<Column> TakeColumns();

 private:
  std::vector<Variable> variables_;
  std::vector<Column> columns_;
  size_t rows_ = 0;
  size_t capacity_ = 0;
  Reservation memory_;
};

// One pointer for each part of a key, to a column; null for one that is unbound throughout.
using KeyColumns = std::vector<const TermId*>;

KeyColumns KeyColumnsOf(const Batch& batch, std::span<const Variable> variables);

// Numbers distinct tuples of ids from 0, in the order of their coming: for joins, groups and DISTINCT.
class KeyTable {
 public:
  static constexpr uint32_t kAbsent = UINT32_MAX;

  explicit KeyTable(Budget& budget) : memory_(budget) {}

  // Gives the number of each row's key, adding those that are new. False if they might not fit.
  bool Insert(const KeyColumns& key, size_t rows, RowList& numbers);
  uint32_t Find(const KeyColumns& key, size_t row) const;
  // The number of each row's key.
  RowList FindAll(const KeyColumns& key, size_t rows) const;
  void Clear();

  size_t size() const { return size_; }
  TermId Part(size_t number, size_t part) const { return keys_[number * width_ + part]; }

 private:
  // With the hash at hand, neither a collision nor growing has to read a key.
  struct Slot {
    uint32_t hash = 0;
    uint32_t number = kAbsent;
  };

  bool MakeRoom(size_t keys);
  // The slot that has the key, or the free one where it belongs.
  template <typename Key>
  size_t SlotOf(const Key& key, size_t row, uint32_t hash) const;

  size_t width_ = 0;
  size_t size_ = 0;
  std::vector<TermId> keys_;
  std::vector<Slot> slots_;  // a power of two, at most half full; linear probing
  int shift_ = 0;
  Reservation memory_;
};

}  // namespace kernelgraph::graph::sparql
