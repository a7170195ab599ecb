// Writing XML. RDF/XML is here because rdflib and SPARQLWrapper ask for nothing else by default.
#pragma once

#include "graph/store.h"
#include "graph/writer.h"

namespace kernelgraph::graph::sparql {

void AppendXmlText(std::string_view text, std::string& out);
// With a space before it; nothing if the value is empty.
void AppendXmlAttribute(std::string_view name, std::string_view value, std::string& out);

// InvalidArgument for a character that XML cannot hold, or a predicate that does not end in a name.
absl::Status CheckXml(const Term& term);
absl::Status CheckRdfXml(const Snapshot& triples);

absl::Status WriteRdfXml(const Snapshot& triples, const TextSink& sink);

}  // namespace kernelgraph::graph::sparql
