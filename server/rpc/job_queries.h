// Between the gate and the pool, without gRPC.
#pragma once

#include <absl/status/statusor.h>

#include <set>

#include "kernelgraph/v1/jobs.pb.h"
#include "ontology/verdicts/report.h"
#include "server/catalog.h"
#include "server/rpc/call.h"
#include "server/rpc/query_context.h"

namespace kernelgraph::server {

// See jobs.proto.
absl::StatusOr<v1::SubmitResponse> SubmitJobs(const Call& call, const v1::SubmitRequest& request);

// The required jobs that have no receipt.
absl::StatusOr<std::set<uint64_t>> UnfinishedJobs(Pool& pool, const v1::GateRequest& request);

// Those jobs, and probes whose sources are not the build's own.
std::vector<std::string> PoolBlockers(const QueryContext& context, const std::set<uint64_t>& unfinished);

// Adds to each cell that a probe could settle what keeps that probe from having run.
void ExplainLacks(Pool& pool, const QueryContext& context, ontology::Report& report);

}  // namespace kernelgraph::server
