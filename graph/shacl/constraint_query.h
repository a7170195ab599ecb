// The query of an `sh:sparql` constraint.
#pragma once

#include <memory>

#include "graph/shacl/components.h"
#include "graph/sparql/query.h"

namespace kernelgraph::graph::shacl {

// With its prefixes, and the shape's path for $PATH. Null after a fault, as for a query in which $this
// cannot be bound beforehand (appendix A of the specification).
std::shared_ptr<const sparql::Query> ReadConstraintQuery(const Parameter& parameter);

}  // namespace kernelgraph::graph::shacl
