#include "server/access/rules.h"

#include <algorithm>
#include <vector>

#include "base/status.h"
#include "base/string_map.h"
#include "base/strings.h"
#include "base/text.h"

namespace kernelgraph::server {

absl::StatusOr<std::string> ProjectName(const std::string& requested) {
  constexpr size_t kLongest = 200;
  if (requested.size() > kLongest || Printable(Trim(requested)) != requested) {
    return InvalidArgument(
        "a project's name is printable, has no spaces around it and at most {} bytes; found {}", kLongest,
        Quoted(requested));
  }
  return requested.empty() ? "default" : requested;
}

}  // namespace kernelgraph::server

namespace kernelgraph::server::access {
namespace {

using google::protobuf::Message;

// Any one of a request's roles will do.
const StringMap<std::vector<v1::Role>>& Rules() {
  using enum v1::Role;
  static const StringMap<std::vector<v1::Role>> rules = {
      // QueryService
      {"GateRequest", {ROLE_READ}},
      {"ListMissingHostsRequest", {ROLE_READ}},
      {"ListCoverageRequest", {ROLE_READ}},
      {"TraceFaultsRequest", {ROLE_READ}},
      {"ListKernelsRequest", {ROLE_READ}},
      {"ListBuildsRequest", {ROLE_READ}},
      {"GetHistoryRequest", {ROLE_READ}},
      {"ExportRequest", {ROLE_READ}},
      {"ValidateRequest", {ROLE_READ}},
      {"ListProjectsRequest", {ROLE_READ}},
      {"ListLogRequest", {ROLE_READ}},
      // InspectService
      {"GetPulseRequest", {ROLE_READ}},
      {"GetMatrixRequest", {ROLE_READ}},
      {"CompareBuildsRequest", {ROLE_READ}},
      {"DescribeKernelRequest", {ROLE_READ}},
      {"GetDocumentRequest", {ROLE_READ}},
      // SparqlService
      {"QueryRequest", {ROLE_READ}},
      // IngestService. A stream is let in as such, and then by its options, which have the project.
      {"IngestRequest", {ROLE_INGEST}},
      {"IngestOptions", {ROLE_INGEST}},
      {"AddRowsRequest", {ROLE_INGEST}},
      // To withdraw a failure turns it into a pass, so the job that failed may not.
      {"RetractRequest", {ROLE_ADMIN}},
      {"PruneRequest", {ROLE_ADMIN}},
      // JobService
      {"SubmitRequest", {ROLE_PROBE}},
      {"SubmitTrialRequest", {ROLE_PROBE}},
      {"WatchJobsRequest", {ROLE_READ, ROLE_PROBE}},
      {"ListJobsRequest", {ROLE_READ}},
      {"CancelJobsRequest", {ROLE_PROBE, ROLE_ADMIN}},
      {"ListWorkersRequest", {ROLE_READ}},
      // WorkerService
      {"AttendRequest", {ROLE_WORKER}},
      {"LeaseRequest", {ROLE_WORKER}},
      {"CompleteRequest", {ROLE_WORKER}},
      // AccessService
      {"CreateTokenRequest", {ROLE_ADMIN}},
      {"ListTokensRequest", {ROLE_ADMIN}},
      {"RevokeTokenRequest", {ROLE_ADMIN}},
  };
  return rules;
}

}  // namespace

absl::Status Authorize(const Caller& caller, const Message& request) {
  const std::string& name = request.GetDescriptor()->name();
  const std::vector<v1::Role>* roles = FindOrNull(Rules(), name);
  if (roles == nullptr) return Error(absl::StatusCode::kPermissionDenied, "no rule allows a {}", name);
  if (std::ranges::none_of(*roles, [&](v1::Role role) { return caller.Has(role); }))
    return RequireRole(caller, roles->front());
  const std::optional<std::string> project = RequestedProject(request);
  return project ? RequireProject(caller, *project) : absl::OkStatus();
}

absl::Status RequireRole(const Caller& caller, v1::Role role) {
  return caller.Has(role) ? absl::OkStatus() : caller.Deny("lacks the role " + RoleName(role));
}

absl::Status RequireProject(const Caller& caller, const std::string& requested) {
  KG_ASSIGN_OR_RETURN(const std::string project, ProjectName(requested));
  if (caller.Sees(project)) return absl::OkStatus();
  return caller.Deny(
      fmt::format("is only for the project {}, not for {}", Quoted(caller.token.project()), Quoted(project)));
}

absl::Status RequireHost(const Caller& caller, const std::string& host, std::string_view subject) {
  const std::string& own = caller.token.host();
  if (own.empty() || own == host) return absl::OkStatus();
  return caller.Deny(fmt::format("speaks only for the host {}, and {} {}", Quoted(own), subject,
                                 host.empty() ? "no particular host" : Quoted(host)));
}

std::optional<std::string> RequestedProject(const Message& request) {
  const google::protobuf::Descriptor& type = *request.GetDescriptor();
  if (const auto* project = type.FindFieldByName("project"))
    return request.GetReflection()->GetString(request, project);
  if (const auto* gate = type.FindFieldByName("gate"))
    return RequestedProject(request.GetReflection()->GetMessage(request, gate));
  return std::nullopt;
}

}  // namespace kernelgraph::server::access
