#include "cli/commands/client.h"

#include <absl/time/clock.h>
#include <pwd.h>
#include <unistd.h>

#include "base/files.h"
#include "base/problem.h"
#include "base/strings.h"
#include "base/text.h"
#include "cli/reports/terminal.h"
#include "kernels/machine.h"
#include "ontology/evidence/build_name.h"
#include "ontology/evidence/history.h"
#include "server/access/dial.h"
#include "server/files/local_project.h"
#include "server/log/timestamps.h"
#include "server/queries/query_context.h"

namespace kernelgraph::cli {
namespace {

// As a proxy ends a stream that is too large or silent, and as it answers before that with an error of HTTP.
bool WasReset(const grpc::Status& status) {
  const std::string message = status.error_message();
  return message.starts_with("Received RST_STREAM") ||
         message.starts_with("Received http2 header with status: 413");
}

}  // namespace

server::LocalFiles FilesOf(const Target& target, std::string verb) {
  return {.paths = target.paths,
          .assumed_build = target.assume_build,
          .progress = ProgressOf(std::move(verb)),
          .host = target.host,
          .build = target.build,
          .branch = target.branch,
          .baseline = target.baseline,
          .baseline_paths = target.baseline_paths};
}

void TellOfScratch(const ontology::Checkout& checkout) {
  if (!ontology::IsScratch(checkout.build)) return;
  PrintError(Printable(fmt::format(
      "this is the scratch build {}, which does not speak for its commit, since {} not committed: {}",
      ontology::Abbreviated(checkout.build), checkout.changed.size() == 1 ? "a change is" : "changes are",
      ListOf(checkout.changed))));
}

absl::StatusOr<Client> Client::OnFiles(const Target& target, std::optional<server::LocalProbing> probing) {
  Client client;
  server::LocalFiles files = FilesOf(target, "reading");
  files.probing = std::move(probing);
  if (files.paths.empty()) files.paths = {"."};
  client.folder_ = ontology::FolderOf(files.paths);
  files.build = client.BuildCalled(files.build);
  files.baseline = files.baseline == server::kNoBaseline ? "" : client.BuildCalled(files.baseline);
  // All rows would be the baseline's too.
  if (files.build.empty() && !files.baseline.empty())
    client.default_build_ = files.build =
        CurrentBuild(ontology::FolderOf(target.paths)).value_or(std::string(server::kLocalBuild));
  KG_ASSIGN_OR_RETURN(client.embedded_, server::Server::Embed(files));
  client.channel_ = client.embedded_->Channel();
  return client;
}

absl::StatusOr<Client> Client::OfStore(const Target& target) {
  if (!target.baseline_paths.empty())
    return InvalidArgument(
        "--baseline-files is for a gate on files; on a server, name the build with --baseline");
  Client client;
  client.target_ = target;
  client.folder_ = ontology::FolderOf(target.paths);
  if (target.project.empty()) {
    // Receipts from a folder of artifacts belong to the project of the checkout that the job runs in.
    std::vector<std::string> paths = target.paths;
    paths.emplace_back(".");
    KG_ASSIGN_OR_RETURN(client.target_.project, server::ProjectOf(paths));
  }
  if (!target.data.empty()) {
    if (!Exists(target.data)) KG_RETURN_IF_ERROR(MakeIgnoredFolder(target.data));
    KG_ASSIGN_OR_RETURN(client.embedded_, server::Server::EmbedLog(target.data));
    client.channel_ = client.embedded_->Channel();
    return client;
  }
  KG_ASSIGN_OR_RETURN(client.channel_, server::access::Dial(target.server, target.dial));
  return client;
}

absl::StatusOr<Client> Client::ForReading(const Target& target) {
  if (!target.has_store()) return OnFiles(target);
  if (!target.data.empty() && !Exists(server::LogFileIn(target.data)))
    return InputError(target.data, {}, "has no log; `kernelgraph gate . --data DIR` makes one");
  if (target.paths.empty()) return OfStore(target);
  if (!target.store_was_named) return OnFiles(target);
  return InvalidArgument(
      "this command reads either paths or a server; to store the files there, use `kernelgraph ingest`");
}

std::string Client::BuildCalled(const std::string& name) const {
  const std::string normal = ontology::NormalBuild(name);
  if (normal.empty() || ontology::IsFullSha(normal) || ontology::IsScratch(normal) ||
      name == server::kNoBaseline)
    return name;
  const auto [entry, fresh] = builds_by_name_.try_emplace(name, name);
  // On files a prefix is of the receipts' builds, which need not be written out in full.
  if (!fresh || (!target_.has_store() && ontology::IsHex(normal))) return entry->second;
  const std::optional<ontology::Git> git = ontology::Git::Open(folder_).value_or(std::nullopt);
  const std::optional<std::string> commit = git ? git->Resolve(std::string(Trim(name))) : std::nullopt;
  if (!commit) return name;
  v1::ListBuildsRequest request;
  request.set_name(name);
  const bool is_stored =
      target_.has_store() &&
      !Call(&v1::QueryService::Stub::ListBuilds, request).value_or(v1::ListBuildsResponse()).builds().empty();
  return entry->second = is_stored ? name : *commit;
}

v1::Scope Client::ScopeOf(const Target& target, bool fresh) const {
  const std::string& build = target.build;
  v1::Scope scope;
  scope.set_fresh(fresh);
  if (!build.empty() || !default_build_.empty()) {
    scope.set_build(build.empty() ? default_build_ : build);
  } else if (!target.branch.empty() && !is_on_files()) {
    scope.set_branch(target.branch);
  } else if (is_on_files()) {
    scope.set_all(true);
  } else {
    scope.set_newest(true);
  }
  return scope;
}

absl::StatusOr<v1::IngestResponse> Client::Ingest(const server::Upload& upload,
                                                  v1::IngestOptions options) const {
  options.set_project(project());
  options.set_writer(WriterName());
  absl::StatusOr<v1::IngestResponse> stored =
      SendStream([&](const auto& write) { return upload.Send(options, write); });
  if (absl::IsUnavailable(stored.status()) &&
      channel_->GetState(/*try_to_connect=*/false) == GRPC_CHANNEL_READY) {
    // A proxy may have kept all of it from the server, which then learns from its first message what is lost.
    SendStream([&](const auto& write) {
      return upload.Send(options, [&](const v1::IngestRequest& first) {
        write(first);
        return false;
      });
    }).IgnoreError();
  }
  KG_ASSIGN_OR_RETURN(v1::IngestResponse response, std::move(stored));

  constexpr size_t kCommitsAtOnce = 2000;
  options.clear_build();
  options.clear_replace_declarations();
  std::vector<std::string> lacking(response.lacking_commits().begin(), response.lacking_commits().end());
  for (size_t sent = 0; !lacking.empty() && sent < ontology::kMaxCommitsBetweenBuilds;
       sent += kCommitsAtOnce) {
    v1::IngestRequest history;
    *history.mutable_options() = options;
    upload.AddAncestry(lacking, kCommitsAtOnce, *history.mutable_options());
    // A shallow clone has no more.
    if (history.options().commits().empty()) break;
    KG_ASSIGN_OR_RETURN(const v1::IngestResponse answer, SendStream([&](const auto& write) {
                          write(history);
                          history.mutable_commit();
                          write(history);
                          return absl::OkStatus();
                        }));
    lacking.assign(answer.lacking_commits().begin(), answer.lacking_commits().end());
  }
  return response;
}

absl::StatusOr<v1::IngestResponse> Client::SendStream(
    absl::FunctionRef<absl::Status(const server::Upload::Write&)> send) const {
  v1::IngestResponse response;
  const auto call = NewCall();
  const auto stream = v1::IngestService::NewStub(channel_)->Ingest(call.get(), &response);
  const absl::Status sent = send([&](const v1::IngestRequest& request) { return stream->Write(request); });
  // After an error here the stream lacks its commit, so the server stores nothing.
  stream->WritesDone();
  const grpc::Status status = stream->Finish();
  KG_RETURN_IF_ERROR(sent);
  KG_RETURN_IF_ERROR(Explain(status));
  return response;
}

absl::Status Client::ProbeHere(const server::LocalProbing& probing, v1::GateRequest& gate) const {
  Complete(gate);
  return embedded_->ProbeHere(probing, ProjectRoot({folder_}), gate);
}

absl::Status Client::WatchJobs(v1::WatchJobsRequest request, absl::Time deadline,
                               const std::function<void(const v1::Job&)>& take) const {
  Complete(request);
  for (; absl::Now() < deadline; absl::SleepFor(absl::Milliseconds(100))) {
    const auto call = NewCall();
    call->set_deadline(absl::ToChronoTime(deadline));
    const auto stream = v1::JobService::NewStub(channel_)->WatchJobs(call.get(), request);
    for (v1::WatchJobsResponse changes; stream->Read(&changes);) std::ranges::for_each(changes.jobs(), take);
    const grpc::Status status = stream->Finish();
    if (status.error_code() != grpc::UNAVAILABLE && status.error_code() != grpc::DEADLINE_EXCEEDED &&
        status.error_code() != grpc::CANCELLED && !WasReset(status)) {
      return Explain(status);
    }
  }
  return absl::OkStatus();
}

std::string Client::WriterName() {
  const passwd* user = getpwuid(getuid());
  return Printable(fmt::format("{}@{}", user == nullptr ? std::to_string(getuid()) : user->pw_name,
                               kernels::MachineName()));
}

std::unique_ptr<grpc::ClientContext> Client::NewCall() const {
  auto call = std::make_unique<grpc::ClientContext>();
  if (!is_embedded())
    call->set_deadline(std::chrono::system_clock::now() + std::chrono::seconds(target_.timeout_seconds));
  call->set_wait_for_ready(outlasts_restarts_);
  return call;
}

absl::Status Client::Explain(const grpc::Status& status) const {
  const auto code = static_cast<absl::StatusCode>(status.error_code());
  const std::string& address = target_.server;
  if (code == absl::StatusCode::kUnavailable) {
    if (channel_->GetState(/*try_to_connect=*/false) == GRPC_CHANNEL_READY)
      return Error(code, "the server at {} cannot answer now: {}", address, status.error_message());
    if (const std::optional<std::string> cause = server::access::DiagnoseTls(address, target_.dial))
      return Error(code, "cannot connect to the server at {}: {}", address, *cause);
    return Error(code, "the server at {} is not available ({}); is `kernelgraph serve` running there?",
                 address, status.error_message());
  }
  if (WasReset(status)) {
    return Error(absl::StatusCode::kUnavailable,
                 "the call to {} was cut off ({}); a proxy on the way may limit its size or time, as nginx's "
                 "client_max_body_size does",
                 address, status.error_message());
  }
  if (code == absl::StatusCode::kDeadlineExceeded) {
    return Error(code, "the server at {} did not answer within {}; see --timeout", address,
                 Counted(target_.timeout_seconds, "second"));
  }
  if (code == absl::StatusCode::kUnimplemented && status.error_message().empty()) {
    return Error(code, "the server at {} does not offer this; it only shows files, or is of an older version",
                 address);
  }
  return {code, status.error_message()};
}

absl::Status ParseMoment(const std::string& text, google::protobuf::Timestamp& timestamp) {
  absl::Time time;
  absl::Duration ago;
  if (absl::ParseDuration(text, &ago)) {
    time = absl::Now() - ago;
  } else if (!absl::ParseTime(absl::RFC3339_full, text, &time, nullptr) &&
             !absl::ParseTime("%Y-%m-%d", text, &time, nullptr)) {
    return InvalidArgument("expected a time such as 2027-01-31, 2027-01-31T14:00:00Z or 36h, found {}",
                           Quoted(text));
  }
  timestamp = server::ToProto(time);
  return absl::OkStatus();
}

}  // namespace kernelgraph::cli
