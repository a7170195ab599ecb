#include "graph/shacl/classes.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>

#include "graph/sort_distinct.h"

namespace kernelgraph::graph::shacl {

std::vector<TermId> SubclassesIn(const Graph& graph, const Dictionary& terms, TermId top) {
  const TermId subclass_of = terms.Find(Term::Iri(kRdfsSubClassOf));
  std::vector<TermId> classes = {top};
  absl::flat_hash_set<TermId> seen = {top};
  for (size_t next = 0; next < classes.size(); ++next) {
    for (const TermId below : graph.Subjects(subclass_of, classes[next])) {
      if (seen.insert(below).second) classes.push_back(below);
    }
  }
  std::ranges::sort(classes);
  return classes;
}

std::vector<TermId> InstancesIn(const Graph& graph, const Dictionary& terms, TermId top) {
  const TermId type = terms.Find(Term::Iri(kRdfType));
  std::vector<TermId> instances;
  for (const TermId kind : SubclassesIn(graph, terms, top))
    std::ranges::copy(graph.Subjects(type, kind), std::back_inserter(instances));
  SortDistinct(instances);
  return instances;
}

}  // namespace kernelgraph::graph::shacl
