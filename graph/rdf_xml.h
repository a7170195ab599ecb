// Writing RDF/XML, since rdflib and SPARQLWrapper ask for nothing else by default.
#pragma once

#include "graph/store.h"
#include "graph/writer.h"

namespace kernelgraph::graph {

// InvalidArgument for a character that XML cannot hold, or a predicate that does not end in a name.
absl::Status CheckRdfXml(const Snapshot& triples);

absl::Status WriteRdfXml(const Snapshot& triples, const TextSink& sink);

}  // namespace kernelgraph::graph
