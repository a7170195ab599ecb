// From solutions to the graphs of CONSTRUCT and DESCRIBE. If the budget ends, they are not whole.
#pragma once

#include "graph/sparql/run/operator.h"
#include "graph/store.h"

namespace kernelgraph::graph::sparql {

Snapshot Construct(const Query& query, const Table& solutions, Context& context);

// A resource is described by the triples of which it is the subject, and by those of the blank nodes
// that they lead to.
Snapshot Describe(const Query& query, const Table& solutions, const Relations& graph, Context& context);

}  // namespace kernelgraph::graph::sparql
