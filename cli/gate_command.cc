#include "base/files.h"
#include "base/status.h"
#include "base/text.h"
#include "cli/client.h"
#include "cli/current_build.h"
#include "cli/gate_probing.h"
#include "cli/gate_report.h"
#include "cli/names.h"
#include "kernels/probe/probe.h"
#include "server/rpc/convert.h"

namespace kernelgraph::cli {
namespace {

// Stores the checkout and binds its declarations to the build. The request learns what was refused.
absl::Status SendCheckout(Client& client, const server::Upload& upload, Target& target,
                          v1::GateRequest& request) {
  v1::IngestOptions options;
  options.set_build(target.build);
  options.set_keep_going(true);
  // Receipts and single files must not shrink what the build requires.
  options.set_replace_declarations(upload.has_whole_set());
  KG_ASSIGN_OR_RETURN(const v1::IngestResponse stored, client.Ingest(upload, options));
  for (const v1::StoredReceipts& receipts : stored.receipts()) {
    if (receipts.outcome() == v1::StoredReceipts::OUTCOME_RETRACTED) {
      PrintError(fmt::format("warning: {} was retracted earlier, and does not count",
                             Printable(receipts.document())));
    }
  }
  target.build = stored.build();
  request.set_declaration_set(stored.declaration_set());
  *request.mutable_refused() = stored.refused();
  return absl::OkStatus();
}

absl::StatusOr<std::unique_ptr<Client>> ConnectGate(Target& target, v1::GateRequest& request) {
  if (target.server.empty()) return Client::OnFiles(target);
  KG_ASSIGN_OR_RETURN(const server::Upload upload,
                      server::Upload::Of({target.paths, target.assume_build, ProgressOf("sending")}));
  // A path with nothing in it is a mistake, which other jobs' receipts must not cover up.
  if (!target.paths.empty() && upload.empty()) return Client::OnFiles(target);
  if (target.build.empty()) {
    KG_ASSIGN_OR_RETURN(target.build, CurrentBuild(FolderOf(target.paths)));
  }
  KG_ASSIGN_OR_RETURN(std::unique_ptr<Client> client, Client::OfServer(target));
  if (!upload.empty()) KG_RETURN_IF_ERROR(SendCheckout(*client, upload, target, request));
  return client;
}

}  // namespace

absl::Status LoadRdfFiles(const std::vector<std::string>& paths,
                          google::protobuf::RepeatedPtrField<v1::RdfFile>& files) {
  for (const std::string& path : paths) {
    absl::StatusOr<std::string> bytes = ReadFile(path, ontology::kMaxDocumentBytes);
    if (!bytes.ok()) return InputError(path, {}, MessageOf(bytes.status()));
    v1::RdfFile& file = *files.Add();
    file.set_name(Printable(path));
    file.set_content(*std::move(bytes));
  }
  return absl::OkStatus();
}

absl::StatusOr<v1::GateRequest> GateRequestFor(const Judging& judging) {
  v1::GateRequest request;
  request.mutable_kernels()->Add(judging.kernels.begin(), judging.kernels.end());
  for (const std::string& name : judging.checks) {
    KG_ASSIGN_OR_RETURN(const ontology::Check check, ontology::ParseCheck(name));
    request.add_checks(server::ToProto(check));
  }
  request.mutable_families()->Add(judging.families.begin(), judging.families.end());
  KG_RETURN_IF_ERROR(LoadRdfFiles(judging.shapes, *request.mutable_shapes()));
  request.set_default_host(judging.host);
  if (!judging.baseline.empty() && judging.target.server.empty())
    return InvalidArgument("--baseline needs a server, which keeps each build's sources");
  request.set_baseline(judging.baseline);
  request.set_undeclared(judging.undeclared);
  return request;
}

Outcome Gate(Judging judging) {
  const bool probes_here = judging.probe && judging.target.server.empty();
  if (!probes_here && !(judging.out.empty() && judging.policy.empty())) {
    return InvalidArgument("--out and --policy are for probes on this machine, not for a server's workers");
  }
  if (probes_here && judging.host.empty()) judging.host = kernels::MachineName();
  KG_ASSIGN_OR_RETURN(v1::GateRequest request, GateRequestFor(judging));
  bool could_not_run = false;
  KG_ASSIGN_OR_RETURN(const std::unique_ptr<Client> client, probes_here
                                                                ? ProbeAndConnect(judging, could_not_run)
                                                                : ConnectGate(judging.target, request));
  judging.target.project = client->project();
  *request.mutable_scope() = client->ScopeOf(judging.target.build, judging.fresh);
  if (judging.probe && !client->is_embedded())
    KG_RETURN_IF_ERROR(ProbeOnWorkers(*client, request, judging, could_not_run));
  const bool json = judging.format == "json";
  for (int state = v1::STATE_FAIL; !json && state < v1::STATE_PASS; ++state)
    request.add_list_states(static_cast<v1::State>(state));
  KG_ASSIGN_OR_RETURN(const v1::GateResponse report, client->Gate(request));
  if (json) {
    PrintProblems(report.refused());
    PrintRaw(GateJson(report));
  } else {
    PrintGate(report, judging);
  }
  if (could_not_run) return ExitCode::kCouldNotRun;
  // An empty message would read as exit code 0.
  if (report.exit_code() == 0 && report.verdict() != v1::VERDICT_PROVEN)
    return absl::InternalError("the server gave no verdict");
  return static_cast<ExitCode>(report.exit_code());
}

}  // namespace kernelgraph::cli
