// Plans a query and runs it once.
#pragma once

#include "base/status.h"
#include "graph/sparql/engine.h"

namespace kernelgraph::graph::sparql {

struct RunOptions {
  Limits limits;
  bool explain = false;
  std::span<const Prefix> prefixes;  // shorten the IRIs in the plan
};

inline absl::StatusOr<Result> RunQuery(const Query& query, const Snapshot& snapshot,
                                       const RunOptions& options = {}) {
  Budget budget(options.limits);
  KG_ASSIGN_OR_RETURN(const auto prepared, PreparedQuery::Prepare(query, snapshot, {}, budget));
  KG_ASSIGN_OR_RETURN(Result result, prepared->Run({}));
  if (options.explain) result.plan = prepared->Explain(options.prefixes);
  return result;
}

}  // namespace kernelgraph::graph::sparql
