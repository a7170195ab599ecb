#pragma once

#include <vector>

#include "graph/store.h"

namespace kernelgraph::graph::shacl {

// The class and all below it by rdfs:subClassOf, sorted.
std::vector<TermId> SubclassesIn(const Graph& graph, const Dictionary& terms, TermId top);
// Sorted.
std::vector<TermId> InstancesIn(const Graph& graph, const Dictionary& terms, TermId top);

}  // namespace kernelgraph::graph::shacl
