// Solutions, as one column of ids for each variable.
#pragma once

#include <span>
#include <vector>

#include "graph/sparql/budget.h"
#include "graph/sparql/query.h"
#include "graph/term_id.h"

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

}  // namespace kernelgraph::graph::sparql
