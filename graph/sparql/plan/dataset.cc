#include "graph/sparql/plan/dataset.h"

#include <set>

namespace kernelgraph::graph::sparql {

Dataset::Dataset(const Snapshot& snapshot, const DatasetClause& clause, Terms& terms, Budget& budget)
    : default_graph_(&merged_), merged_memory_(budget) {
  if (clause.empty()) {
    default_graph_ = &snapshot.graph().relations();
    for (const auto& [name, graph] : snapshot.graphs()) {
      if (name) named_graphs_[name] = &graph.relations();
    }
  }
  for (const std::string& iri : std::set(clause.from.begin(), clause.from.end())) {
    Merge(snapshot.graph(iri.empty() ? TermId() : terms.Intern(Term::Iri(iri))).relations(), budget);
  }
  for (const std::string& iri : clause.from_named) {
    const TermId name = terms.Intern(Term::Iri(iri));
    named_graphs_[name] = &snapshot.graph(name).relations();
  }
}

void Dataset::Merge(const Relations& graph, Budget& budget) {
  for (const auto& [predicate, relation] : graph) {
    const auto [entry, is_new] = merged_.try_emplace(predicate, relation);
    if (is_new) continue;
    if (!merged_memory_.Grow(4 * sizeof(Pair) * relation.size()) || !budget.Spend(entry->second.size()))
      return;
    std::vector<Pair> pairs;
    for (const auto& run : relation.runs()) run->by_subject.AppendTo(pairs);
    entry->second = entry->second.With({}, std::move(pairs));
  }
}

std::vector<Source> SourcesOf(Node predicate, const Relations& graph, const Terms& terms) {
  const auto [first, last] = predicate.is_constant() ? graph.equal_range(terms.IdOf(predicate))
                                                     : std::pair(graph.begin(), graph.end());
  std::vector<Source> sources;
  for (auto entry = first; entry != last; ++entry) {
    for (const auto& run : entry->second.runs()) sources.push_back({entry->first, run.get()});
  }
  return sources;
}

}  // namespace kernelgraph::graph::sparql
