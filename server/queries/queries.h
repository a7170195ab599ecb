// The answers of the services, without gRPC. Their .proto files document each.
#pragma once

#include <absl/status/statusor.h>

#include <functional>

#include "kernelgraph/v1/inspect.pb.h"
#include "kernelgraph/v1/jobs.pb.h"
#include "kernelgraph/v1/query.pb.h"
#include "server/access/caller.h"
#include "server/queries/catalog.h"
#include "server/queries/query_context.h"

namespace kernelgraph::server {

// A request that has been let in, on either port.
struct Call {
  Catalog& catalog;
  access::Caller caller;
};

// An answer, and the moment that it is of.
struct JudgedGate {
  QueryContext context;
  v1::GateResponse gate;                     // without its cells
  std::vector<ontology::Cell> cells;         // worst first
  std::vector<std::string> unfinished_jobs;  // the blocker, if there is one
};

// In gate_queries.cc.
absl::StatusOr<v1::GateResponse> Answer(Catalog& catalog, const v1::GateRequest& request);
// As of the moment of the request's page token.
absl::StatusOr<JudgedGate> JudgeGate(Catalog& catalog, const v1::GateRequest& request);
absl::StatusOr<v1::ListMissingHostsResponse> Answer(Catalog& catalog,
                                                    const v1::ListMissingHostsRequest& request);

// In gate_comparison.cc. Judges the baseline too, if that can tell anything: whose fault each cell is, and
// how far the numbers have moved.
absl::Status CompareWithBaseline(const QueryContext& context, ontology::Report& report,
                                 v1::GateResponse& response);

// In coverage_query.cc.
absl::StatusOr<v1::ListCoverageResponse> Answer(Catalog& catalog, const v1::ListCoverageRequest& request);

// In trace_query.cc.
absl::StatusOr<v1::TraceFaultsResponse> Answer(Catalog& catalog, const v1::TraceFaultsRequest& request);
// One for each cell that blocks, which come first; none if the build has no history.
absl::StatusOr<std::vector<v1::TraceFaultsResponse::Trace>> TraceCells(const QueryContext& context,
                                                                       std::span<const ontology::Cell> cells);

// In judged_graph.cc: the graph of the scope, with its verdict, its history, its waivers and each cell's
// blame. The traces take a search among its ancestors.
absl::StatusOr<graph::Snapshot> GraphOf(const JudgedGate& judged, bool with_traces = false);

// In probe_stored.cc. Probes on this machine what the gate lacks, and stores the receipts. Manifests lie
// below `root`, and the request learns which are at fault.
absl::Status ProbeStoredBuild(Catalog& catalog, const LocalProbing& probing,
                              const std::filesystem::path& root, v1::GateRequest& gate);

// In history_query.cc.
absl::StatusOr<v1::GetHistoryResponse> Answer(Catalog& catalog, const v1::GetHistoryRequest& request);

// In list_queries.cc.
absl::StatusOr<v1::DescribeKernelResponse> Answer(Catalog& catalog, const v1::DescribeKernelRequest& request);
absl::StatusOr<v1::ListKernelsResponse> Answer(Catalog& catalog, const v1::ListKernelsRequest& request);
absl::StatusOr<v1::ListBuildsResponse> Answer(Catalog& catalog, const v1::ListBuildsRequest& request);
absl::StatusOr<v1::ListLogResponse> Answer(Catalog& catalog, const v1::ListLogRequest& request);

// In export_query.cc. It stops when `write` returns false.
absl::Status Stream(Catalog& catalog, const v1::ExportRequest& request,
                    const std::function<bool(const v1::ExportResponse&)>& write);

// In pulse_query.cc.
absl::StatusOr<v1::GetPulseResponse> Answer(Catalog& catalog, const v1::GetPulseRequest& request);
// See GetPulseResponse.default_scope.
absl::StatusOr<v1::Scope> DefaultScope(const Catalog& catalog, const ProjectState& state);

// In matrix_query.cc.
absl::StatusOr<v1::GetMatrixResponse> Answer(Catalog& catalog, const v1::GetMatrixRequest& request);

// In compare_query.cc.
absl::StatusOr<v1::CompareBuildsResponse> Answer(Catalog& catalog, const v1::CompareBuildsRequest& request);

// In document_query.cc.
absl::StatusOr<v1::GetDocumentResponse> Answer(Catalog& catalog, const v1::GetDocumentRequest& request);
// The whole document.
absl::StatusOr<std::string> DocumentBytes(Catalog& catalog, const v1::GetDocumentRequest& request);

// In pool_queries.cc. On files there is no pool, and the list is empty.
absl::StatusOr<v1::ListJobsResponse> Answer(Catalog& catalog, const v1::ListJobsRequest& request);

// In full; empty if none is wanted.
absl::StatusOr<std::string> BuildOf(Catalog& catalog, const std::string& project, const std::string& wanted);

// In submit_jobs.cc.
absl::StatusOr<v1::SubmitResponse> SubmitJobs(const Call& call, const v1::SubmitRequest& request);
absl::StatusOr<v1::SubmitTrialResponse> SubmitTrialJob(const Call& call,
                                                       const v1::SubmitTrialRequest& request);

// In validate_query.cc.
absl::StatusOr<v1::ValidateResponse> Answer(Catalog& catalog, const v1::ValidateRequest& request,
                                            const std::function<bool()>& cancelled);

// For a request that has `data`, and so needs no project.
absl::StatusOr<v1::ValidateResponse> ValidateData(const v1::ValidateRequest& request,
                                                  const std::function<bool()>& cancelled = {});

// Most answers keep within the request's project, and are the same for all who may ask.
template <typename Request>
auto AnswerCall(const Call& call, const Request& request) {
  return Answer(call.catalog, request);
}

// These reach beyond it, as far as the caller sees. Each stands beside its kind of query.
absl::StatusOr<v1::GateResponse> AnswerCall(const Call& call, const v1::GateRequest& request);
absl::StatusOr<v1::ListProjectsResponse> AnswerCall(const Call& call, const v1::ListProjectsRequest& request);
absl::StatusOr<v1::ListWorkersResponse> AnswerCall(const Call& call, const v1::ListWorkersRequest& request);

}  // namespace kernelgraph::server
