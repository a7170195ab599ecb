// SPARQL on a catalog's projects, for both the RPC and the HTTP route. Thread-safe.
#pragma once

#include <absl/synchronization/mutex.h>

#include <functional>
#include <map>
#include <memory>

#include "base/problem.h"
#include "graph/sparql/engine.h"
#include "server/access/caller.h"
#include "server/sparql/limits.h"

namespace kernelgraph::server {

class Catalog;

struct SparqlRequest {
  std::string project;
  graph::sparql::Query query;
  graph::sparql::DatasetClause dataset;  // unless it is empty, replaces the query's
  absl::Duration timeout = absl::InfiniteDuration();
  bool explain = false;
  std::function<bool()> client_left;
};

struct SparqlAnswer {
  graph::sparql::Result result;   // may not outlive the endpoint
  std::vector<Problem> rejected;  // files that are not in the graph
};

// With our prefixes. `name` is for messages.
absl::StatusOr<graph::sparql::Query> ParseSparql(std::string_view text, std::string_view name);

class SparqlEndpoint {
 public:
  SparqlEndpoint(Catalog& catalog, QueryLimits limits);

  // sparql.proto lists the errors.
  absl::StatusOr<SparqlAnswer> Run(const access::Caller& caller, SparqlRequest request);

 private:
  Catalog& catalog_;
  const QueryLimits limits_;
  graph::sparql::MemoryPool pool_;
};

}  // namespace kernelgraph::server
