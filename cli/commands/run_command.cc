#include <absl/time/clock.h>

#include <algorithm>
#include <cstring>

#include "base/files.h"
#include "base/quoting.h"
#include "base/status.h"
#include "base/strings.h"
#include "base/text.h"
#include "cli/commands/client.h"
#include "cli/commands/commands.h"
#include "cli/commands/unsent_runs.h"
#include "cli/reports/names.h"
#include "cli/run/host_choice.h"
#include "cli/run/secrets.h"
#include "cli/run/variables.h"
#include "cli/run/watched_run.h"
#include "kernels/machine.h"
#include "ontology/evidence/build_name.h"
#include "ontology/formats/run_record.h"

namespace kernelgraph::cli {
namespace {

struct RunFlags {
  Target target;
  std::string name;
  std::vector<std::string> results;
  std::string out;
  std::vector<std::string> command;
};

absl::StatusOr<server::Upload> ReadCheckoutOfRun(const Target& target) {
  return server::Upload::Of({.paths = target.paths, .build = target.build, .branch = target.branch});
}

bool HaveSameSources(const ontology::Checkout& one, const ontology::Checkout& other) {
  const auto head = [](const ontology::Checkout& checkout) {
    return checkout.git ? checkout.git->head() : "";
  };
  return one.build == other.build && head(one) == head(other) && one.changed == other.changed &&
         NameBySources(one) == NameBySources(other);
}

absl::Status SendRun(const Target& target, server::Upload upload, const ontology::Document& record,
                     const std::string& build) {
  KG_ASSIGN_OR_RETURN(const Client client, Client::OfStore(target));
  v1::IngestOptions options;
  options.set_build(build);
  // A broken declaration is for the gate to report.
  options.set_keep_going(true);
  options.set_replace_declarations(upload.has_whole_set());
  upload.ReplaceEvidence(record);
  absl::StatusOr<v1::IngestResponse> stored = client.Ingest(upload, options);
  // A token that is bound to a host may send its results, and leaves the checkout to the gate's job.
  if (absl::IsPermissionDenied(stored.status()) && upload.has_declarations()) {
    upload.DropCheckout();
    options.clear_replace_declarations();
    stored = client.Ingest(upload, options);
  }
  KG_RETURN_IF_ERROR(stored.status());
  if (!stored->receipts().empty()) return absl::OkStatus();
  return absl::InternalError(stored->refused().empty() ? "it was not taken" : Describe(stored->refused(0)));
}

void TellOfRun(const ontology::Document& document, const std::string& place) {
  const absl::StatusOr<ontology::RunRecord> record = ReadRunRecord(document);
  if (!record.ok()) return PrintError(Printable(MessageOf(record.status())));
  const auto& [run, launches, file] = *record;
  const std::string launched =
      launches.functions.empty() ? "" : " and launches of " + Counted(launches.functions.size(), "function");
  PrintError(Printable(fmt::format("stored a run of build {} on {} with {}{}, in {}",
                                   ontology::Abbreviated(run.build), run.host,
                                   Counted(file.results.size(), "result"), launched, place)));
  if (!run.flaw.reason.empty()) PrintError(Printable("its passes do not count, since it " + run.flaw.reason));
  if (!run.has_results)
    PrintError("a run with no results proves nothing; --results GLOB names the files of other runners");
}

// Keeps what could not be stored, since it may hold a failure.
void TellOfUnstoredRun(const RunFlags& flags, const ontology::Document& record, const absl::Status& error) {
  PrintError("the run was not stored: " + MessageOf(error));
  const absl::StatusOr<std::filesystem::path> kept = KeepUnsent(flags.target, record);
  PrintError(Printable(
      kept.ok() ? fmt::format("it is kept in {}, and the next `gate` or `ingest` for that store sends it",
                              ShellWord(kept->string()))
                : "and it is lost: " + MessageOf(kept.status())));
}

absl::Status StoreRun(const RunFlags& flags, server::Upload upload, const ontology::Document& record,
                      const std::string& build) {
  const Target& target = flags.target;
  std::string place = target.server.empty() ? target.data : target.server;
  if (flags.out.empty()) {
    KG_RETURN_IF_ERROR(SendRun(target, std::move(upload), record, build));
  } else {
    KG_ASSIGN_OR_RETURN(place, WriteRunFolder(record, flags.out));
  }
  TellOfRun(record, place);
  return absl::OkStatus();
}

// So that a mistake shows before the tests have taken an hour.
absl::Status PrepareDestination(RunFlags& flags) {
  Target& target = flags.target;
  if (!flags.out.empty()) return MakeFolder(flags.out);
  if (!target.server.empty()) return absl::OkStatus();
  if (target.store_was_named) return MakeFolder(target.data);
  target.data = std::filesystem::path(target.paths.front()) / kDefaultDataFolder;
  return MakeIgnoredFolder(target.data);
}

// All that is known of it beforehand.
ontology::Run BeginRun(const RunFlags& flags, const ontology::Checkout& checkout, ChosenHost host) {
  const Variables variables = VariablesOfThisProcess();
  ontology::Run run{
      .name = std::string(Trim(flags.name)),
      .command = Secrets(flags.command, variables).Masked(flags.command),
      .variables = ChoosingTests(variables),
      .build = checkout.build.empty() ? NameBySources(checkout) : ontology::NormalBuild(checkout.build),
      .host = std::move(host.name),
      .machine = kernels::MachineName(),
      .devices = std::move(host.devices),
      .started = absl::Now()};
  std::error_code ignored;
  if (const auto folder = std::filesystem::relative(".", flags.target.paths.front(), ignored); folder != ".")
    run.variables["PWD"] = folder;
  return run;
}

Outcome RunAndStore(RunFlags flags) {
  Target& target = flags.target;
  target.paths = {ProjectRoot({})};
  KG_ASSIGN_OR_RETURN(server::Upload upload, ReadCheckoutOfRun(target));
  const ontology::Checkout& checkout = upload.checkout();
  KG_ASSIGN_OR_RETURN(const auto hosts, DeclaredHosts(checkout));
  KG_ASSIGN_OR_RETURN(const std::vector<ontology::Environment> devices, DevicesOfThisMachine());
  KG_ASSIGN_OR_RETURN(ChosenHost host, ChooseHost(hosts, target.host, devices, kernels::MachineName()));
  KG_RETURN_IF_ERROR(PrepareDestination(flags));

  ontology::Run run = BeginRun(flags, checkout, std::move(host));
  const StartedRun started(run, target, flags.out);
  SourceWatch sources(checkout);
  KG_ASSIGN_OR_RETURN(WatchedRun watched, WatchCommand(flags.command, flags.results, sources));
  const auto code = static_cast<ExitCode>(watched.process.AsShellCode());
  if (const int error = watched.process.start_error; error != 0) {
    PrintError(
        fmt::format("cannot run {}: {}", Quoted(Printable(flags.command.front())), std::strerror(error)));
    return code;
  }
  if (const int leftovers = watched.process.leftovers; leftovers > 0)
    PrintError(
        fmt::format("ended {} process{} that the command left", leftovers, leftovers == 1 ? "" : "es"));

  run.ended = absl::Now();
  run.end = std::move(watched.end);
  const std::vector<std::string> rewritten = sources.Rewritten();
  if (!rewritten.empty())
    PrintError(Printable("these were edited while the command ran: " + ListOf(rewritten)));
  const absl::StatusOr<server::Upload> after = ReadCheckoutOfRun(target);
  run.end.sources_changed =
      !rewritten.empty() || !after.ok() || !HaveSameSources(checkout, after->checkout());
  TellOfScratch(checkout);
  if (checkout.build.empty() && flags.out.empty())
    PrintError("neither git nor CI says which build this is, so give the gate --build " + run.build);

  const ontology::Document record = WriteRunRecord(run, watched.launches, std::move(watched.files));
  const absl::Status stored = StoreRun(flags, std::move(upload), record, run.build);
  if (stored.ok()) return code;
  TellOfUnstoredRun(flags, record, stored);
  return code == ExitCode::kOk ? ExitCode::kCouldNotRun : code;
}

}  // namespace

void AddRun(Command program) {
  const Command command = program.AddCommand(
      "run", "Run tests or benchmarks, and store their results with how they ended and what they launched");
  auto& [target, name, results, out, words] = command.Runs(RunAndStore);
  command.AfterDashes("command", words, "After --: the program and its arguments, which run unchanged");
  command.Text("--host", "NAME", target.host,
               "The host that this machine stands for; by default the one that fits");
  command.Text("--name", "TEXT", name, "A name for this run, to tell it from others; by default its command");
  command.Text("--results", "GLOB", results,
               "Result files that the command writes by itself; may be repeated");
  command.Text("--build", "SHA", target.build,
               "The build that this is of; in a git checkout, by default HEAD");
  command.Text("--branch", "NAME", target.branch, "The branch that this checkout is of");
  AddStoreFlags(command, target);
  command.Text("--out", "DIR", out, "Write the run into a new folder in this one, and store it nowhere else")
      .Excludes(command.Find("--server"))
      .Excludes(command.Find("--data"));
}

}  // namespace kernelgraph::cli
