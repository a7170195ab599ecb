// The graphs that a query sees.
#pragma once

#include <map>

#include "graph/sparql/budget.h"
#include "graph/sparql/terms.h"
#include "graph/store.h"

namespace kernelgraph::graph::sparql {

using Relations = std::map<TermId, Relation>;  // a graph, by predicate

// Borrows from the snapshot. Without FROM or FROM NAMED it is all of it; a graph that they name and
// that the store lacks is empty.
class Dataset {
 public:
  Dataset(const Snapshot& snapshot, const DatasetClause& clause, Terms& terms, Budget& budget);

  const Relations& default_graph() const { return *default_graph_; }
  const std::map<TermId, const Relations*>& named_graphs() const { return named_graphs_; }

 private:
  void Merge(const Relations& graph, Budget& budget);

  const Relations* default_graph_;
  std::map<TermId, const Relations*> named_graphs_;
  Relations merged_;
  Reservation merged_memory_;
};

struct Source {
  TermId predicate;
  const Run* run = nullptr;
};

// Where the triples of that predicate are; for a variable, all.
std::vector<Source> SourcesOf(Node predicate, const Relations& graph, const Terms& terms);

}  // namespace kernelgraph::graph::sparql
