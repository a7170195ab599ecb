// Running SPARQL 1.1 queries on a snapshot of the store. Start here; plan/plan.h tells how it works.
//
//   KG_ASSIGN_OR_RETURN(const Query query, ParseQuery(text));
//   Budget budget(limits);
//   KG_ASSIGN_OR_RETURN(const auto prepared, PreparedQuery::Prepare(query, snapshot, {}, budget));
//   KG_ASSIGN_OR_RETURN(const Result result, prepared->Run({}));
//
// Any number of threads may run queries at once. A query reads the snapshot and nothing else: FROM
// names graphs of the store. A result is whole or is an error, never a part.
//
// Where the standard leaves a choice:
// - Integers and decimals have 20 digits before the point and 18 after it. Further decimals are cut off. A
//   larger number is treated like a literal of an unknown datatype.
// - xsd:date compares like xsd:dateTime. A time without a zone is not ordered against one within 14 hours
//   that has one.
// - An unbound value or an error leaves SUM, AVG, MIN, MAX and GROUP_CONCAT unbound. NaN is both the MIN and
//   the MAX of its numbers.
// - Inside EXISTS an outer variable is a constant throughout, except in a subquery that lists its variables
//   and not this one.
// - DESCRIBE gives a resource's triples, and those of the blank nodes that they lead to.
// - In CSV and TSV, ASK gives the line `true` or `false`.
//
// Where the engine departs from the standard:
// - An unknown function ends the query instead of dropping its rows. So does a regular expression with a
//   back-reference, look-around, class subtraction, a Unicode block, over 100 groups or a count over 1,000.
// - \w is a letter, digit or underscore. UCASE and LCASE map one character to one, except for the sharp s.
// - An escape such as \u0022 cannot end a string.
// - In CSV, text that a spreadsheet would run as a formula gets an apostrophe. The other formats are exact.
//
// The W3C's tests compare terms, multiplicities and order exactly; only a number that a query computes is
// compared by datatype and value. A seeded test holds the engine equal to a naive evaluator on random graphs
// and queries, and bench/sparql_oracle.py compares it with Oxigraph. The engine knows nothing of
// kernelgraph's vocabulary, and keeps no results.
#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "graph/sparql/budget.h"
#include "graph/sparql/terms.h"
#include "graph/store.h"

namespace kernelgraph::graph::sparql {

// A step of the plan. It follows those that feed it, and is followed by those inside it, which are deeper.
struct PlanLine {
  size_t depth = 0;
  std::string step;
  double estimated_rows = 0;
  uint64_t actual_rows = 0;
};

// Needs neither the query nor the snapshot to live on.
struct Result {
  Form form = Form::kSelect;

  // SELECT. For ASK there is one row or none.
  size_t rows = 0;
  std::vector<std::string> variables;
  std::vector<std::vector<TermId>> columns;  // one for each variable; an empty id is unbound
  std::shared_ptr<const Terms> terms;

  // CONSTRUCT and DESCRIBE, in the default graph.
  Snapshot triples;

  std::vector<PlanLine> plan;         // if it was asked for
  std::vector<std::string> warnings;  // those of the query, and of a regular expression that is not valid

  // A result that waits for a slow reader still counts against the pool.
  std::shared_ptr<MemoryPool::Loan> loan;
};

// A query that is planned once, and may be run for many values of some variables, as SHACL does with `$this`.
// They stand for constants throughout, as outer variables do inside EXISTS. For one thread.
class PreparedQuery {
 public:
  // The query, the snapshot and the budget have to outlive it. Names have no `?`; one that the query
  // does not use is passed over. Unimplemented if it calls an unknown function.
  static absl::StatusOr<std::unique_ptr<PreparedQuery>> Prepare(const Query& query, const Snapshot& snapshot,
                                                                std::span<const std::string_view> parameters,
                                                                Budget& budget);
  ~PreparedQuery();

  // `arguments` are terms of the snapshot, one for each parameter. Errors are those of Budget::status(), and
  // Unimplemented for a regular expression that we cannot run.
  absl::StatusOr<Result> Run(std::span<const TermId> arguments);

  // With the rows of all runs so far.
  std::vector<PlanLine> Explain(std::span<const Prefix> prefixes) const;

 private:
  struct State;
  explicit PreparedQuery(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace kernelgraph::graph::sparql
