// The API as the commands use it: of a server, or of one inside this process, on files or on a folder's log.
// Either way a command sees the same messages. Requests get their project and their writer here.
#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>
#include <grpcpp/channel.h>

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "base/status.h"
#include "cli/commands/target.h"
#include "kernelgraph/v1/ingest.grpc.pb.h"
#include "kernelgraph/v1/jobs.grpc.pb.h"
#include "kernelgraph/v1/query.grpc.pb.h"
#include "server/files/upload.h"
#include "server/server.h"

namespace kernelgraph::cli {

inline constexpr uint32_t kLargestPage = 100'000;

// Progress is shown with `verb`.
server::LocalFiles FilesOf(const Target& target, std::string verb);

// Says why a checkout is a scratch build, if it is one.
void TellOfScratch(const ontology::Checkout& checkout);

class Client {
 public:
  // A call of the API, such as &v1::QueryService::Stub::Gate.
  template <typename Stub, typename Request, typename Response>
  using Method = grpc::Status (Stub::*)(grpc::ClientContext*, const Request&, Response*);
  template <typename Stub, typename Request, typename Response>
  using StreamingMethod = std::unique_ptr<grpc::ClientReader<Response>> (Stub::*)(grpc::ClientContext*,
                                                                                  const Request&);

  // On the target's paths, or the current folder.
  static absl::StatusOr<Client> OnFiles(const Target& target,
                                        std::optional<server::LocalProbing> probing = {});
  // Of the target's server, or of its folder, which is made if need be.
  static absl::StatusOr<Client> OfStore(const Target& target);
  // For a command that only reads: paths mean files, even if there is a store by default.
  static absl::StatusOr<Client> ForReading(const Target& target);

  // The target's build or branch, if it has one. Else, on files: all rows, or with a baseline the checkout's
  // build; and of a store, the newest.
  v1::Scope ScopeOf(const Target& target, bool fresh) const;
  // The sha that git means by a name such as `main` or `HEAD~1`, unless a stored build has that very name.
  // Any other name stays as it is. Requests get this by themselves.
  std::string BuildCalled(const std::string& name) const;

  // From here on, calls wait for a server that is restarting, and may be made twice.
  void OutlastRestarts() { outlasts_restarts_ = true; }

  template <typename Stub, typename Request, typename Response>
  absl::StatusOr<Response> Call(Method<Stub, Request, Response> method, Request request) const {
    Complete(request);
    Stub stub(channel_);
    Response response;
    grpc::Status status = (stub.*method)(NewCall().get(), request, &response);
    if (outlasts_restarts_ && status.error_code() == grpc::UNAVAILABLE)
      status = (stub.*method)(NewCall().get(), request, &response);
    KG_RETURN_IF_ERROR(Explain(status));
    return response;
  }

  // The first page, whose `list` has the items of all pages, or at least as many as are `wanted`.
  template <typename Stub, typename Request, typename Response, typename List>
  absl::StatusOr<Response> CallForPages(Method<Stub, Request, Response> method, Request request,
                                        List* (Response::*list)(), size_t wanted = SIZE_MAX) const {
    request.set_page_size(static_cast<uint32_t>(std::min<size_t>(wanted, kLargestPage)));
    KG_ASSIGN_OR_RETURN(Response whole, Call(method, request));
    List& items = *(whole.*list)();
    while (!whole.next_page_token().empty() && static_cast<size_t>(items.size()) < wanted) {
      request.set_page_token(whole.next_page_token());
      KG_ASSIGN_OR_RETURN(Response page, Call(method, request));
      items.MergeFrom(*(page.*list)());
      whole.set_next_page_token(page.next_page_token());
    }
    return whole;
  }

  // `take` returns an absl::Status for each piece, and an error cancels the call.
  template <typename Stub, typename Request, typename Response>
  absl::Status Stream(StreamingMethod<Stub, Request, Response> method, Request request,
                      const auto& take) const {
    Complete(request);
    Stub stub(channel_);
    const auto call = NewCall();
    const auto stream = (stub.*method)(call.get(), request);
    absl::Status taken;
    for (Response piece; stream->Read(&piece);) {
      if (taken.ok()) taken = take(piece);
      if (!taken.ok()) call->TryCancel();
    }
    const grpc::Status ended = stream->Finish();
    // Before our own deadline, it is the server that gave up, and it has said why.
    const bool gave_up =
        ended.error_code() == grpc::DEADLINE_EXCEEDED && std::chrono::system_clock::now() < call->deadline();
    taken.Update(gave_up ? absl::DeadlineExceededError(ended.error_message()) : Explain(ended));
    return taken;
  }

  absl::StatusOr<v1::GateResponse> Gate(const v1::GateRequest& request) const {
    return CallForPages(&v1::QueryService::Stub::Gate, request, &v1::GateResponse::mutable_cells);
  }
  // With as much of the checkout's history as the store lacks.
  absl::StatusOr<v1::IngestResponse> Ingest(const server::Upload& upload, v1::IngestOptions options) const;
  // Only of a folder: probes on this machine what the gate lacks, and stores the receipts. The request learns
  // which manifests are at fault.
  absl::Status ProbeHere(const server::LocalProbing& probing, v1::GateRequest& gate) const;
  // Passes on each change until all jobs have ended or the deadline has come.
  absl::Status WatchJobs(v1::WatchJobsRequest request, absl::Time deadline,
                         const std::function<void(const v1::Job&)>& take) const;

  const std::string& project() const { return target_.project; }
  bool is_embedded() const { return embedded_ != nullptr; }
  bool is_on_files() const { return is_embedded() && target_.data.empty(); }

 private:
  // "user@machine", for the log.
  static std::string WriterName();

  void Complete(auto& request) const {
    if constexpr (requires { request.project(); }) request.set_project(project());
    if constexpr (requires { request.gate(); }) request.mutable_gate()->set_project(project());
    if constexpr (requires { request.writer(); }) request.set_writer(WriterName());
    ResolveBuilds(request);
  }
  void ResolveBuilds(auto& request) const {
    const auto resolve = [this](std::string* name) { *name = BuildCalled(*name); };
    if constexpr (requires { request.mutable_gate(); }) ResolveBuilds(*request.mutable_gate());
    if constexpr (requires { request.scope(); }) {
      if (request.scope().has_build()) resolve(request.mutable_scope()->mutable_build());
    }
    if constexpr (requires { request.build(); }) resolve(request.mutable_build());
    if constexpr (requires { request.set_baseline(""); }) resolve(request.mutable_baseline());
    if constexpr (requires { request.after(); }) {
      resolve(request.mutable_before());
      resolve(request.mutable_after());
    }
  }
  absl::StatusOr<v1::IngestResponse> SendStream(
      absl::FunctionRef<absl::Status(const server::Upload::Write&)> send) const;
  std::unique_ptr<grpc::ClientContext> NewCall() const;
  absl::Status Explain(const grpc::Status& status) const;

  std::unique_ptr<server::Server> embedded_;
  std::shared_ptr<grpc::Channel> channel_;
  Target target_;                 // of a store
  std::filesystem::path folder_;  // whose git names builds
  mutable std::map<std::string, std::string> builds_by_name_;
  std::string default_build_;
  bool outlasts_restarts_ = false;
};

// A date, a time of RFC 3339, or so long ago.
absl::Status ParseMoment(const std::string& text, google::protobuf::Timestamp& timestamp);

}  // namespace kernelgraph::cli
