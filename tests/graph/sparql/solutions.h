// Solutions as plain text, and readers of the result formats that share no code with the writers.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "graph/sparql/parser.h"
#include "graph/sparql/result_writer.h"
#include "run_query.h"
#include "small_graphs.h"

namespace kernelgraph::graph::sparql {

// By variable; a term is as in N-Triples, but with nothing escaped.
using Solution = std::map<std::string, std::string>;

struct Solutions {
  std::set<std::string> variables;
  std::vector<Solution> rows;
  std::optional<bool> answer;  // of ASK
};

std::string FullSpelling(const Term& term);

std::string TextOf(const Result& result, ResultFormat format);
Solutions ReadSolutions(const std::string& text, ResultFormat format);
// In the vocabulary of the SPARQL 1.0 test suite.
Solutions ReadResultSet(const Snapshot& graph);

// Whether some renaming of blank nodes makes them equal.
bool SameRows(std::vector<Solution> left, std::vector<Solution> right, bool in_order);

// The TSV of a SELECT or ASK, the N-Triples of another form, or the error. `:` is `urn:`.
std::string Ask(const Snapshot& snapshot, std::string_view query, const RunOptions& options = {});

}  // namespace kernelgraph::graph::sparql
