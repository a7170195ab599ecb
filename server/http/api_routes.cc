// The read-only JSON API: each route is the answer of one RPC.
//
// An enum may be spelled with or without its prefix, and an unknown parameter is an error. Without `build`,
// `newest` or `all`, `gate` and `matrix` judge what the overview does.
#include "base/status.h"
#include "server/access/rules.h"
#include "server/http/messages.h"
#include "server/http/routes.h"
#include "server/queries/queries.h"

namespace kernelgraph::server::http {
namespace {

template <typename Asked>
absl::StatusOr<Response> AnswerAsJson(const Call& call, const Parameters& parameters) {
  Asked asked;
  KG_RETURN_IF_ERROR(FillRequest(parameters, asked));
  KG_RETURN_IF_ERROR(access::Authorize(call.caller, asked));
  if constexpr (std::is_same_v<Asked, v1::GateRequest>) {
    if (asked.record()) return InvalidArgument("this API only reads, so `record` cannot be set");
    KG_RETURN_IF_ERROR(FillDefaultScope(call.catalog, asked));
  }
  if constexpr (std::is_same_v<Asked, v1::GetMatrixRequest>)
    KG_RETURN_IF_ERROR(FillDefaultScope(call.catalog, *asked.mutable_gate()));
  KG_ASSIGN_OR_RETURN(const auto answer, AnswerCall(call, asked));
  return JsonResponse(answer);
}

absl::StatusOr<Response> WholeDocument(const Call& call, const Parameters& parameters) {
  v1::GetDocumentRequest asked;
  KG_RETURN_IF_ERROR(FillRequest(parameters, asked));
  KG_RETURN_IF_ERROR(access::Authorize(call.caller, asked));
  KG_ASSIGN_OR_RETURN(std::string bytes, DocumentBytes(call.catalog, asked));
  return Response{.body = std::move(bytes)};
}

// On files the overview judges the rows of all builds, which takes a second for a million. So its answer
// is made before anyone asks, and kept until the pulse changes. Thread-safe.
class MatrixOfFiles {
 public:
  explicit MatrixOfFiles(Catalog& catalog) : call_{catalog, access::Caller::Unrestricted()} {
    Get(kOfOverview).IgnoreError();
  }

  absl::StatusOr<Response> Get(const Parameters& parameters) {
    if (parameters != kOfOverview) return AnswerAsJson<v1::GetMatrixRequest>(call_, parameters);
    const absl::MutexLock lock(&mutex_);
    // The pulse comes first, so that an answer is never older than its version.
    KG_ASSIGN_OR_RETURN(const v1::GetPulseResponse pulse, AnswerCall(call_, v1::GetPulseRequest()));
    if (pulse.version() != version_) {
      KG_ASSIGN_OR_RETURN(answer_, AnswerAsJson<v1::GetMatrixRequest>(call_, parameters));
      version_ = pulse.version();
    }
    return answer_;
  }

 private:
  static inline const Parameters kOfOverview = {{"all", "true"}, {"page_size", "100000"}};

  const Call call_;  // on files there are no tokens
  absl::Mutex mutex_;
  std::string version_ ABSL_GUARDED_BY(mutex_);
  Response answer_ ABSL_GUARDED_BY(mutex_);
};

using Answerer = std::function<absl::StatusOr<Response>(const Call&, const Parameters&)>;

Answerer MatrixAnswerer(Catalog& catalog) {
  if (catalog.log() != nullptr) return AnswerAsJson<v1::GetMatrixRequest>;
  return [kept = std::make_shared<MatrixOfFiles>(catalog)](
             const Call& /*call*/, const Parameters& parameters) { return kept->Get(parameters); };
}

}  // namespace

void AddApiRoutes(Catalog& catalog, Routes& routes) {
  const auto add = [&](const std::string& name, std::string summary, const Answerer& answer) {
    routes.push_back(
        JsonRoute("/api/v1/" + name, std::move(summary), [&catalog, answer](const Request& request) {
          return answer({catalog, request.caller}, request.parameters);
        }));
  };
  add("gate", "QueryService.Gate", AnswerAsJson<v1::GateRequest>);
  add("missing-hosts", "QueryService.ListMissingHosts", AnswerAsJson<v1::ListMissingHostsRequest>);
  add("coverage", "QueryService.ListCoverage", AnswerAsJson<v1::ListCoverageRequest>);
  add("kernels", "QueryService.ListKernels", AnswerAsJson<v1::ListKernelsRequest>);
  add("builds", "QueryService.ListBuilds", AnswerAsJson<v1::ListBuildsRequest>);
  add("history", "QueryService.GetHistory", AnswerAsJson<v1::GetHistoryRequest>);
  add("projects", "QueryService.ListProjects", AnswerAsJson<v1::ListProjectsRequest>);
  add("log", "QueryService.ListLog", AnswerAsJson<v1::ListLogRequest>);
  add("jobs", "JobService.ListJobs", AnswerAsJson<v1::ListJobsRequest>);
  add("workers", "JobService.ListWorkers", AnswerAsJson<v1::ListWorkersRequest>);
  add("pulse", "InspectService.GetPulse", AnswerAsJson<v1::GetPulseRequest>);
  add("matrix", "InspectService.GetMatrix", MatrixAnswerer(catalog));
  add("compare", "InspectService.CompareBuilds", AnswerAsJson<v1::CompareBuildsRequest>);
  add("kernel", "InspectService.DescribeKernel", AnswerAsJson<v1::DescribeKernelRequest>);
  add("document", "InspectService.GetDocument", AnswerAsJson<v1::GetDocumentRequest>);
  add("document/raw", "A whole document, as plain text", WholeDocument);
}

}  // namespace kernelgraph::server::http
