// Which of a project's graphs a query asks for. docs/sparql.md says what each holds.
#pragma once

#include <absl/status/statusor.h>

#include <set>
#include <string>
#include <string_view>

#include "graph/sparql/query.h"
#include "ontology/evidence/index.h"

namespace kernelgraph::server {

inline constexpr std::string_view kDefaultGraphIri = "urn:kernelgraph:default";
inline constexpr std::string_view kLatestGraphIri = "urn:kernelgraph:latest";
inline constexpr std::string_view kHistoryGraphIri = "urn:kernelgraph:history";
inline constexpr std::string_view kLogGraphIri = "urn:kernelgraph:log";
inline constexpr std::string_view kBuildGraphPrefix = "urn:kernelgraph:build:";

std::string BuildGraphIri(std::string_view build);

struct WantedGraphs {
  std::set<std::string> names;
  std::set<std::string> spelt_out;  // those of them that the query names
  // GRAPH with a variable will see whichever there are, so there may be no others.
  bool exactly = false;
  // It names kg:lastGood or its like, which take a search among each build's ancestors.
  bool traces = false;
  bool reads_default = false;
};

// Also writes out each abbreviated sha in the query's names of graphs.
//
// By the standard a graph that is not there is empty, and a misspelt name would say that nothing has
// failed. So that is NotFound, unless it follows GRAPH and is no name of ours at all.
absl::StatusOr<WantedGraphs> ResolveGraphs(graph::sparql::Query& query, const ontology::EvidenceIndex& index);

}  // namespace kernelgraph::server
