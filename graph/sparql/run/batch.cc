#include "graph/sparql/run/batch.h"

#include <algorithm>
#include <utility>

namespace kernelgraph::graph::sparql {

Column Gather(const Column& column, std::span<const uint32_t> rows) {
  Column gathered(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) gathered[i] = column[rows[i]];
  return gathered;
}

Batch Batch::Pick(std::span<const uint32_t> chosen) const {
  Batch picked(columns.size(), chosen.size());
  for (size_t i = 0; i < columns.size(); ++i) {
    if (!columns[i].empty()) picked.columns[i] = Gather(columns[i], chosen);
  }
  return picked;
}

Table::Table(std::vector<Variable> variables, Budget& budget)
    : variables_(std::move(variables)), columns_(variables_.size()), memory_(budget) {}

bool Table::Append(const Batch& batch) {
  const size_t rows = rows_ + batch.rows;
  if (rows > capacity_) {
    const size_t capacity = std::max(rows, capacity_ + capacity_ / 2);
    // One more column than there is: while a column moves, it exists twice. Rows are numbered in 32 bits.
    const uint64_t bytes =
        capacity > INT32_MAX ? INT64_MAX : capacity * sizeof(TermId) * (columns_.size() + 1);
    if (!memory_.Resize(bytes)) return false;
    capacity_ = capacity;
  }
  for (size_t i = 0; i < columns_.size(); ++i) {
    const Column& added = batch.columns[variables_[i]];
    columns_[i].reserve(capacity_);
    columns_[i].insert(columns_[i].end(), added.begin(), added.end());
    columns_[i].resize(rows);
  }
  rows_ = rows;
  return true;
}

const Column& Table::ColumnOf(Variable variable) const {
  return columns_[std::ranges::find(variables_, variable) - variables_.begin()];
}

void Table::Keep(std::span<const uint32_t> chosen) {
  for (Column& column : columns_) column = Gather(column, chosen);
  rows_ = chosen.size();
}

void Table::Clear() { TakeColumns(); }

std::vector<Column> Table::TakeColumns() {
  rows_ = 0;
  capacity_ = 0;
  memory_.Resize(0);
  return std::exchange(columns_, std::vector<Column>(variables_.size()));
}

}  // namespace kernelgraph::graph::sparql
