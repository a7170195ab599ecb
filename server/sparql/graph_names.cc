#include "server/sparql/graph_names.h"

#include <algorithm>

#include "base/status.h"
#include "base/strings.h"
#include "graph/sparql/variables.h"
#include "ontology/declarations/vocabulary.h"
#include "server/queries/query_context.h"

namespace kernelgraph::server {
namespace {

absl::Status ResolveGraphName(std::string& iri, const ontology::EvidenceIndex& index) {
  // Where a prefix means nothing, as in <kg:latest> or a parameter of the protocol.
  if (iri.starts_with("kg:")) iri = ontology::kKg(iri.substr(iri.find(':') + 1));
  if (iri == kLatestGraphIri || iri == kLogGraphIri || iri == kHistoryGraphIri) return absl::OkStatus();
  if (!iri.starts_with(kBuildGraphPrefix) || iri == kBuildGraphPrefix) {
    return Error(absl::StatusCode::kNotFound,
                 "there is no graph {}; the named graphs are kg:latest, kg:build:SHA, kg:history and kg:log",
                 Quoted(iri));
  }
  KG_ASSIGN_OR_RETURN(
      const std::string build,
      ResolveBuildOrBranch(index, ontology::PercentDecoded(iri.substr(kBuildGraphPrefix.size()))));
  iri = BuildGraphIri(build);
  return absl::OkStatus();
}

absl::Status ResolveDataset(graph::sparql::DatasetClause& dataset, const ontology::EvidenceIndex& index,
                            WantedGraphs& wanted) {
  for (std::vector<std::string>* names : {&dataset.from, &dataset.from_named}) {
    for (std::string& name : *names) {
      // The second is what rdflib calls the default graph.
      if ((name == kDefaultGraphIri || name == "kg:default" || name == "urn:x-rdflib:default") &&
          names == &dataset.from) {
        name.clear();
        continue;
      }
      KG_RETURN_IF_ERROR(ResolveGraphName(name, index));
      wanted.names.insert(name);
    }
  }
  return absl::OkStatus();
}

bool IsOurs(std::string_view iri) { return iri.starts_with(ontology::kKg.iri) || iri.starts_with("kg:"); }

// What follows each GRAPH. A variable is replaced by its VALUES, if they and every GRAPH with it stand
// in the outermost group: no other graph can then reach the result.
std::vector<graph::sparql::Node> GraphsAskedFor(const graph::sparql::Query& query) {
  using graph::sparql::Node;
  const std::vector<graph::sparql::Element>& outermost = query.select.where.elements;
  std::vector<Node> names = query.graph_names;
  for (const graph::sparql::Element& element : outermost) {
    const auto* values = element.As<graph::sparql::Values>();
    for (size_t i = 0; values != nullptr && i < values->variables.size(); ++i) {
      const Node variable = Node::Of(values->variables[i]);
      const auto uses = std::ranges::count_if(outermost, [&](const graph::sparql::Element& other) {
        return other.As<graph::sparql::InGraph>() != nullptr &&
               other.As<graph::sparql::InGraph>()->name == variable;
      });
      if (uses == 0 || uses != std::ranges::count(names, variable) ||
          !UsageOf(*values).certain[variable.index])
        continue;
      std::erase(names, variable);
      for (const std::vector<Node>& row : values->rows) names.push_back(row[i]);
    }
  }
  return names;
}

}  // namespace

std::string BuildGraphIri(std::string_view build) {
  return std::string(kBuildGraphPrefix) + ontology::EncodedId(build);
}

absl::StatusOr<WantedGraphs> ResolveGraphs(graph::sparql::Query& query,
                                           const ontology::EvidenceIndex& index) {
  WantedGraphs wanted;
  KG_RETURN_IF_ERROR(ResolveDataset(query.dataset, index, wanted));
  for (graph::sparql::OwnedTerm& term : query.constants) {
    for (const char* name : {"lastGood", "firstBad", "unmeasuredCommits"})
      wanted.traces |= term.kind == graph::TermKind::kIri && term.value == ontology::kKg(name);
    if (term.kind == graph::TermKind::kIri && term.value.starts_with(kBuildGraphPrefix) &&
        term.value != kBuildGraphPrefix) {
      KG_RETURN_IF_ERROR(ResolveGraphName(term.value, index));
    }
  }
  if (!query.graph_names.empty() && !query.dataset.empty() && query.dataset.from_named.empty()) {
    return absl::NotFoundError("once a query names its default graph, GRAPH needs FROM NAMED");
  }
  for (const graph::sparql::Node node : GraphsAskedFor(query)) {
    wanted.exactly |= node.is_variable() && query.dataset.empty();
    if (node.is_variable()) continue;
    std::string& name = query.constants[node.index].value;
    if (!IsOurs(name)) continue;
    KG_RETURN_IF_ERROR(ResolveGraphName(name, index));
    if (!query.dataset.empty() && std::ranges::count(query.dataset.from_named, name) == 0) {
      return Error(absl::StatusCode::kNotFound,
                   "once a query names its graphs, GRAPH <{0}> needs FROM NAMED <{0}>", name);
    }
    wanted.names.insert(name);
  }
  wanted.spelt_out = wanted.names;
  wanted.reads_default = query.ReadsDefaultGraph();
  if (!wanted.exactly) return wanted;
  wanted.names.insert({std::string(kLatestGraphIri), std::string(kLogGraphIri)});
  index.VisitBuilds(ontology::Order::kUp, [&](const ontology::Build& build) {
    if (!build.is_pruned) wanted.names.insert(BuildGraphIri(build.name));
    return true;
  });
  KG_RETURN_IF_ERROR(index.status());
  return wanted;
}

}  // namespace kernelgraph::server
