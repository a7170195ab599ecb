#include <algorithm>
#include <filesystem>

#include "base/status.h"
#include "base/strings.h"
#include "base/text.h"
#include "cli/commands/client.h"
#include "cli/commands/commands.h"
#include "cli/commands/gate_flags.h"
#include "cli/commands/target.h"
#include "cli/commands/unsent_runs.h"
#include "cli/reports/gate_report.h"
#include "cli/reports/names.h"
#include "cli/run/host_choice.h"
#include "kernels/machine.h"
#include "ontology/tree/tree.h"

namespace kernelgraph::cli {
namespace {

// Stores the checkout and binds its declarations to the build. The request learns what was rejected.
absl::Status SendCheckout(const Client& client, const server::Upload& upload, Target& target,
                          v1::GateRequest& request) {
  v1::IngestOptions options;
  options.set_build(upload.checkout().build);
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

absl::StatusOr<Client> ConnectGate(Target& target, v1::GateRequest& request) {
  if (!target.has_store()) return Client::OnFiles(target);
  if (target.paths.empty() && !(target.build.empty() && target.branch.empty()))
    return Client::ForReading(target);
  KG_ASSIGN_OR_RETURN(const server::Upload upload, server::Upload::Of(FilesOf(target, "sending")));
  // A path with nothing in it is a mistake, which other jobs' receipts must not cover up.
  if (!target.paths.empty() && upload.empty()) return Client::OnFiles(target);
  const ontology::Checkout& checkout = upload.checkout();
  if (checkout.build.empty()) return NoBuildIsNamed();
  TellOfScratch(checkout);
  KG_ASSIGN_OR_RETURN(Client client, Client::OfStore(target));
  target.build = checkout.build;
  if (!upload.empty()) KG_RETURN_IF_ERROR(SendCheckout(client, upload, target, request));
  return client;
}

// The one that `run` would pick, or else the machine's name. The gate itself reports what is wrong here.
std::string HostOfThisMachine(const Target& target) {
  std::string machine = kernels::MachineName();
  const auto upload = server::Upload::Of({.paths = {ProjectRoot(target.paths)}, .build = target.build});
  const auto hosts = upload.ok() ? DeclaredHosts(upload->checkout()) : upload.status();
  if (!hosts.ok() || hosts->empty() || hosts->contains(machine)) return machine;
  const auto devices = DevicesOfThisMachine();
  const auto chosen = devices.ok() ? ChooseHost(*hosts, "", *devices, machine) : devices.status();
  return chosen.ok() ? chosen->name : machine;
}

absl::StatusOr<v1::GateResponse> AskGate(GateFlags& flags, bool& could_not_run) {
  const bool probes_here = flags.probe && flags.target.server.empty();
  if (!probes_here && !(flags.out.empty() && flags.policy.empty())) {
    return InvalidArgument("--out and --policy are for probes on this machine, not for a server's workers");
  }
  if (probes_here && flags.target.host.empty()) flags.target.host = HostOfThisMachine(flags.target);
  KG_ASSIGN_OR_RETURN(v1::GateRequest request, GateRequestFor(flags));
  KG_ASSIGN_OR_RETURN(Client client, probes_here && !flags.target.has_store()
                                         ? ProbeAndConnect(flags, could_not_run)
                                         : ConnectGate(flags.target, request));
  if (!client.is_on_files()) KG_RETURN_IF_ERROR(SendUnsentRuns(flags.target, client));
  flags.target.project = client.project();
  request.set_record(!flags.list_missing);
  *request.mutable_scope() = client.ScopeOf(flags.target, flags.fresh);
  if (flags.probe && !client.is_embedded())
    KG_RETURN_IF_ERROR(ProbeOnWorkers(client, request, flags, could_not_run));
  if (probes_here && !client.is_on_files())
    KG_RETURN_IF_ERROR(ProbeForFolder(client, request, flags, could_not_run));
  const bool needs_passes = flags.format != "text" || !flags.reports.empty() || flags.list_missing;
  for (int state = v1::STATE_FAIL; !needs_passes && state < v1::STATE_PASS; ++state)
    request.add_list_states(static_cast<v1::State>(state));
  KG_ASSIGN_OR_RETURN(v1::GateResponse report, client.Gate(request));
  // An empty message would read as exit code 0.
  if (report.exit_code() == 0 && report.verdict() != v1::VERDICT_PROVEN)
    return absl::InternalError("the server gave no verdict");
  if (could_not_run && report.verdict() == v1::VERDICT_PROVEN) {
    report.set_verdict(v1::VERDICT_UNPROVEN);
    report.set_exit_code(static_cast<int>(ExitCode::kCouldNotRun));
    report.add_blockers("a probe that was asked for could not run");
  }
  return report;
}

absl::Status CheckOverwritesNoInput(std::span<const ReportFile> reports, const GateFlags& flags) {
  if (reports.empty()) return absl::OkStatus();
  std::vector<std::filesystem::path> inputs(flags.shapes.begin(), flags.shapes.end());
  // Each by itself, since a report is written even when one of them is wrong.
  for (const auto* paths : {&flags.target.paths, &flags.target.baseline_paths}) {
    for (const std::string& path : *paths) {
      const auto found = ontology::FindDocuments({&path, 1}).value_or(ontology::FoundDocuments());
      for (const ontology::DocumentFile& file : found.files) inputs.push_back(file.path);
    }
  }
  for (const ReportFile& report : reports) {
    std::error_code ignored;
    if (std::ranges::any_of(inputs,
                            [&](const auto& input) { return equivalent(input, report.path, ignored); }))
      return InvalidArgument("--report would overwrite {}, which the gate reads", Quoted(report.path));
  }
  return absl::OkStatus();
}

v1::GateResponse ReportOfError(const absl::Status& error) {
  v1::GateResponse report;
  report.set_verdict(v1::VERDICT_UNPROVEN);
  report.set_exit_code(static_cast<int>(ExitCode::kCouldNotRun));
  report.add_blockers(Printable(MessageOf(error)));
  return report;
}

std::vector<std::string> WhyArguments(const v1::GateResponse& report, const GateFlags& flags) {
  const Target& target = flags.target;
  std::vector<std::string> words;
  const auto add = [&](const char* flag, const std::string& value) {
    if (!value.empty()) words.insert(words.end(), {flag, value});
  };
  if (!target.has_store() || report.scope().all()) {
    words = target.paths;
    add("--assume-build", target.assume_build);
    for (const std::string& path : target.baseline_paths) add("--baseline-files", path);
  } else {
    add("--server", target.server);
    add("--data", target.data);
    add("--project", target.project);
  }
  add("--build", report.scope().build());
  add("--host", target.host);
  add("--baseline", target.baseline);
  for (const std::string& file : flags.shapes) add("--shapes", file);
  return words;
}

Outcome Gate(GateFlags flags) {
  KG_ASSIGN_OR_RETURN(const std::vector<ReportFile> files, ParseReportFiles(flags.reports));
  KG_RETURN_IF_ERROR(CheckOverwritesNoInput(files, flags));
  bool could_not_run = false;
  const absl::StatusOr<v1::GateResponse> report = AskGate(flags, could_not_run);
  if (!report.ok()) {
    // Or CI would publish what an earlier run left in them.
    WriteReportFiles(files, ReportOfError(report.status()), flags.all).IgnoreError();
    return report.status();
  }
  if (flags.list_missing) return PrintMissingTests(*report, flags.target.host, !flags.checks.empty());
  if (flags.format == "text") {
    TextOptions options = flags.text_options();
    // The receipts of probes on this machine need not have been kept.
    if (!flags.probe || flags.target.has_store()) options.why_arguments = WhyArguments(*report, flags);
    PrintGate(*report, options);
  } else {
    PrintProblems(report->refused());
    PrintRaw(FormatReport(flags.format, *report, flags.all));
  }
  KG_RETURN_IF_ERROR(WriteReportFiles(files, *report, flags.all));
  return could_not_run ? ExitCode::kCouldNotRun : static_cast<ExitCode>(report->exit_code());
}

}  // namespace

void AddGate(Command program) {
  const Command command = program.AddCommand(
      "gate", "Judge the build, and say what is not proven and why; the exit code is the verdict");
  GateFlags& flags = command.Runs(Gate);
  AddGateFlags(command, flags);
  AddSelectionFlags(command, flags);
  std::vector<std::string> formats = ReportFormats();
  formats.insert(formats.begin(), "text");
  const Flag format = command.Choice("--format", flags.format, formats);
  const Flag report =
      command.Text("--report", "FORMAT=FILE", flags.reports, "Write this format too; may be repeated");
  const Flag probe =
      command.Switch("--probe", flags.probe,
                     "First have whatever lacks evidence probed: by the server's workers, or else here");
  command
      .Switch("--list-missing", flags.list_missing,
              "Print the tests that still have to run on --host, and no verdict")
      .Needs(command.Find("--host"))
      .Excludes(format)
      .Excludes(report)
      .Excludes(probe);
  command.Switch("--only-new", flags.only_new,
                 "Fail only for faults that the baseline does not have; the verdict is then not recorded");
  command
      .Number("--seed", "N", flags.seed, 0, int64_t{1} << 53,
              "The seed from which the probes' cases are drawn")
      .Needs(probe);
  command.Text("--out", "DIR", flags.out, "Keep the probes' receipts here").Needs(probe);
  command.Text("--policy", "FILE", flags.policy, "Capabilities that this machine denies").Needs(probe);
  command.Span("--wait", flags.wait, "How long to wait for the workers").Needs(probe);
  command.Choice("--rerun", flags.rerun, {"failed"}, "Measure failed cells again").Needs(probe);
  AddBaselineFiles(command, flags.target);
}

}  // namespace kernelgraph::cli
