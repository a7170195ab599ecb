// How a query is run: plain data, which points into the query and the dataset.
//
// A pipeline takes rows in at its first step. Each step joins what it is given with its own pattern,
// so bindings flow from left to right, into OPTIONAL, UNION and EXISTS too. A pattern whose meaning
// that would change runs on its own, as the build side of a hash join.
//
// Inside EXISTS the outer variables are parameters. A build side that uses one is `correlated`: it
// starts from the seed, a single row that holds them, and is run again for each seed.
//
// Rows flow in batches of 1,024, as columns of ids. Joins are ordered by cost, from exact counts in the
// index: by exhaustive search up to ten patterns, and greedily beyond. `query --explain` names the steps:
// - `scan` reads a predicate's sorted columns, and `range scan` only the part that can pass a numeric filter.
// - `merge join` and `galloping join` look each row up in those columns, from where the last look-up ended.
// - `equate` turns FILTER (?a = ?b) into a join, for IRIs and strings.
// - `hash join` joins with the steps below it, which run once.
// - `semi-join` decides EXISTS for a batch of rows at once. It is `for each row` if a subquery or MINUS
//   inside uses an outer variable.
// - `top` sorts, and keeps only the rows that LIMIT needs.
#pragma once

#include <variant>
#include <vector>

#include "graph/sparql/plan/dataset.h"
#include "graph/sparql/query.h"

namespace kernelgraph::graph::sparql {

struct PlanLine;
struct Step;
using Pipeline = std::vector<Step>;

// Both ends are inside.
struct IdRange {
  TermId first;
  TermId last;
};

struct Scan {
  // What the planner expects. The operator goes by what each row has bound.
  enum class Access : uint8_t { kScan, kRange, kMerge, kGallop };

  TriplePattern pattern;
  std::vector<Source> sources;
  // If there are any, no other object can pass the filters that follow.
  std::vector<IdRange> object_ranges;
  Access access = Access::kScan;
};

struct Walk {
  const PathPattern* pattern = nullptr;
  const Relations* graph = nullptr;
  // An end is a constant or a parameter, which reaches itself even if the graph does not have it.
  bool anchored = false;
};

struct Inline {
  std::vector<Variable> variables;
  size_t rows = 0;
  std::vector<TermId> cells;  // row after row
};

struct Filter {
  std::vector<const Expression*> conditions;
};

struct Extend {
  const Bind* bind = nullptr;
};

// For `FILTER (?from = ?to)`: binds `to` ahead of its pattern, where only the same term can be equal.
struct Equate {
  Variable from = 0;
  Variable to = 0;
};

struct HashJoin {
  Pipeline build;
  std::vector<Variable> columns;  // what is kept of the build side
  std::vector<Variable> keys;     // those of them that the input may bind
  bool correlated = false;
  bool minus = false;  // keeps the rows that have no partner
};

// The next two number their rows in the column `tag`, and so learn which of them found a partner.
struct LeftJoin {
  Pipeline right;
  Variable tag = 0;
};

struct SemiJoin {
  Pipeline pattern;
  Variable tag = 0;
  Variable outcome = 0;  // is set to true or false
  std::vector<Variable> parameters;
  bool row_by_row = false;  // the pattern needs a seed
};

struct Branches {
  std::vector<Pipeline> branches;
};

struct Grouping {
  const Select* select = nullptr;
  std::vector<Variable> parameters;  // which each group takes from the seed
};

struct Sort {
  std::vector<SortKey> keys;
  std::vector<Variable> columns;  // the keys among them
  std::optional<uint64_t> keep;   // no more rows than these are needed
};

struct Distinct {
  std::vector<Variable> variables;
};

struct Slice {
  uint64_t offset = 0;
  std::optional<uint64_t> limit;
};

struct Step {
  using Action = std::variant<Scan, Walk, Inline, Filter, Extend, Equate, HashJoin, LeftJoin, SemiJoin,
                              Branches, Grouping, Sort, Distinct, Slice>;

  Action action;
  size_t id = 0;  // below Plan::steps
  double estimated_rows = 0;
};

struct Plan {
  Pipeline pipeline;
  size_t steps = 0;
  size_t width = 0;  // the query's variables and the tags
};

// The `parameters` are bound in the seed. If the budget ends meanwhile, the plan is of no use.
Plan MakePlan(const Query& query, const VariableSet& parameters, const Dataset& dataset, const Terms& terms,
              Budget& budget);

// `actual_rows` are by step. A variable that the parser made is shown as `?_N`.
std::vector<PlanLine> DescribePlan(const Plan& plan, const Query& query,
                                   std::span<const uint64_t> actual_rows, std::span<const Prefix> prefixes);

}  // namespace kernelgraph::graph::sparql
