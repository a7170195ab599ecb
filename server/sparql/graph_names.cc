#include "server/sparql/graph_names.h"

#include <algorithm>

#include "base/status.h"
#include "base/strings.h"
#include "ontology/vocabulary.h"

namespace kernelgraph::server {
namespace {

absl::Status ResolveGraphName(std::string& iri, const ontology::Evidence& evidence) {
  if (iri == kLatestGraphIri || iri == kLogGraphIri) return absl::OkStatus();
  if (!iri.starts_with(kBuildGraphPrefix) || iri == kBuildGraphPrefix) {
    return Error(absl::StatusCode::kNotFound,
                 "there is no graph {}; the named graphs are kg:latest, kg:build:SHA and kg:log",
                 Quoted(iri));
  }
  KG_ASSIGN_OR_RETURN(const std::string build,
                      evidence.ResolveBuild(ontology::PercentDecoded(iri.substr(kBuildGraphPrefix.size()))));
  iri = BuildGraphIri(build);
  return absl::OkStatus();
}

absl::Status ResolveDataset(graph::sparql::DatasetClause& dataset, const ontology::Evidence& evidence,
                            WantedGraphs& wanted) {
  for (std::vector<std::string>* names : {&dataset.from, &dataset.from_named}) {
    for (std::string& name : *names) {
      // The second is what rdflib calls the default graph.
      if ((name == kDefaultGraphIri || name == "urn:x-rdflib:default") && names == &dataset.from) {
        name.clear();
        continue;
      }
      KG_RETURN_IF_ERROR(ResolveGraphName(name, evidence));
      wanted.names.insert(name);
    }
  }
  return absl::OkStatus();
}

}  // namespace

std::string BuildGraphIri(std::string_view build) {
  return std::string(kBuildGraphPrefix) + ontology::PercentEncoded(build);
}

absl::StatusOr<WantedGraphs> ResolveGraphs(graph::sparql::Query& query, const ontology::Evidence& evidence) {
  WantedGraphs wanted;
  KG_RETURN_IF_ERROR(ResolveDataset(query.dataset, evidence, wanted));
  for (const graph::sparql::Node node : query.graph_names) {
    wanted.exactly |= node.is_variable() && query.dataset.empty();
    if (node.is_variable()) continue;
    std::string& name = query.constants[node.index].value;
    if (!name.starts_with(ontology::kKg.iri)) continue;
    KG_RETURN_IF_ERROR(ResolveGraphName(name, evidence));
    if (!query.dataset.empty() && std::ranges::count(query.dataset.from_named, name) == 0) {
      return Error(absl::StatusCode::kNotFound,
                   "once a query names its graphs, GRAPH <{0}> needs FROM NAMED <{0}>", name);
    }
    wanted.names.insert(name);
  }
  if (!wanted.exactly) return wanted;
  wanted.names.insert({std::string(kLatestGraphIri), std::string(kLogGraphIri)});
  for (const auto& build : evidence.builds()) wanted.names.insert(BuildGraphIri(build->sha));
  return wanted;
}

}  // namespace kernelgraph::server
