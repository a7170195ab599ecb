// Refusing what a validator that ignored it would pass unchecked.
#pragma once

#include "graph/shacl/shapes_graph.h"

namespace kernelgraph::graph::shacl {

// Anywhere in the shapes graph: the parts of SHACL that are not implemented, and imports that are absent.
void RefuseUnsupportedFeatures(ShapesGraph& graph);

// On a shape or constraint: predicates of the SHACL namespace that mean nothing there, as a misspelt one.
void RefuseUnknownTerms(ShapesGraph& graph, TermId node);

}  // namespace kernelgraph::graph::shacl
