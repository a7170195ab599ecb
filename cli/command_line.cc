#include "cli/command_line.h"

#include <csignal>
#include <functional>

#include "base/status.h"
#include "base/strings.h"
#include "cli/commands.h"
#include "cli/flags.h"
#include "cli/schemas.h"
#include "cli/terminal.h"

namespace kernelgraph::cli {
namespace {

constexpr const char* kExitCodes =
    "Exit codes: 0 proven or done, 1 something failed, 2 nothing failed but something is unproven,\n"
    "3 bad input or usage, 4 could not run.";

class CommandLine {
 public:
  CommandLine() {
    app_.set_version_flag("--version", "kernelgraph " KERNELGRAPH_VERSION);
    app_.footer(kExitCodes);
    app_.require_subcommand(0, 1);
    AddJudgingCommands();
    AddQuery();
    AddDiff();
    AddExport();
    AddValidate();
    AddRevision();
    AddWritingCommands();
    AddProbe();
    AddInit();
    AddServe();
    AddPoolCommands();
    AddEditorCommands();
  }

  Outcome Run(int count, const char* const* arguments) {
    try {
      RefuseBlankValues({arguments + 1, arguments + count});
      app_.parse(count, arguments);
    } catch (const CLI::Success& request) {
      app_.exit(request);
      return ExitCode::kOk;
    } catch (const CLI::ParseError& error) {
      return InvalidArgument(
          "{}\nSee `kernelgraph {}--help`.", error.what(),
          app_.get_subcommands().empty() ? "" : app_.get_subcommands().front()->get_name() + " ");
    }
    if (!run_) return InvalidArgument("name a command\n{}", app_.help());
    ReadEnvironment();
    return run_();
  }

 private:
  CLI::App& Command(const std::string& name, const std::string& summary, std::function<Outcome()> run) {
    return *app_.add_subcommand(name, summary)->callback([this, run = std::move(run)] { run_ = run; });
  }

  void AddServerOptions(CLI::App& command) {
    Text(command, "--server", "HOST:PORT", target_.server,
         "The server to ask; by default $KERNELGRAPH_SERVER");
    Text(command, "--project", "NAME", target_.project,
         "The server's project; by default $KERNELGRAPH_PROJECT, or that of kernelgraph.yaml");
    command.add_option("--timeout", target_.timeout_seconds, "How long to wait for each answer of a server")
        ->type_name("SECONDS")
        ->check(CLI::Range(1, 86'400).description(""))
        ->capture_default_str();
  }

  // Not left to CLI11, where the commands that were not chosen would overwrite a flag with these.
  void ReadEnvironment() {
    const auto fill = [](std::string& value, const char* name) {
      const char* const setting = std::getenv(name);
      if (value.empty() && setting != nullptr) value = Trim(setting);
    };
    target_.server_was_named = !target_.server.empty();
    fill(target_.server, "KERNELGRAPH_SERVER");
    fill(target_.project, "KERNELGRAPH_PROJECT");
  }

  CLI::Option* AddPaths(CLI::App& command, const std::string& help) {
    Text(command, "--assume-build", "SHA", target_.assume_build, "The build of receipts that name none");
    return command.add_option("paths", target_.paths, help)->type_name("PATH");
  }

  void AddJudgingOptions(CLI::App& command) {
    AddPaths(command, "Trees, files and HOST=RESULTS; by default the server, or else the current folder");
    Text(command, "--build", "SHA", target_.build,
         "Judge this build: a full sha, or a prefix of a known one");
    Text(command, "--checks", "LIST", checks_,
         "Only these of parity,timing,reference,safety,provenance,claims,policy");
    Text(command, "--shapes", "FILE", judging_.shapes, "Keep these SHACL shapes too; may be repeated");
    Text(command, "--host", "NAME", target_.host,
         "The host of result files that name none, and the required host of kernels that declare none");
    Text(command, "--baseline", "SHA", target_.baseline,
         "Compare times, tests and the gate's own rules with this build's");
    command.add_flag("--fresh", judging_.fresh,
                     "Reuse no row of another build; with --probe, measure all again");
    command.add_flag("--all", judging_.all, "Cut no list short");
    AddServerOptions(command);
  }

  Judging TakeJudging() {
    if (target_.baseline.empty() && !target_.baseline_paths.empty()) target_.baseline = "baseline";
    judging_.target = target_;
    judging_.host = target_.host;
    for (const std::string& list : checks_) {
      for (const std::string_view name : Split(list, ',')) judging_.checks.emplace_back(Trim(name));
    }
    for (const std::string& list : families_) {
      for (const std::string_view name : Split(list, ',')) judging_.families.emplace_back(Trim(name));
    }
    return judging_;
  }

  void AddJudgingCommands() {
    CLI::App& gate = Command("gate", "Say what is not proven and why; the exit code is the verdict",
                             [this] { return Gate(TakeJudging()); });
    CLI::App& status =
        Command("status", "Show the table of kernels and hosts", [this] { return Status(TakeJudging()); });
    for (CLI::App* command : {&gate, &status}) {
      AddJudgingOptions(*command);
      Text(*command, "--kernel", "PATTERN", judging_.kernels,
           "Only kernels whose id or name fits; may be repeated");
      Text(*command, "--family", "LIST", families_,
           "Only kernels with any of these tags, back ends or states; A+B needs both");
      command->add_flag("--undeclared", judging_.undeclared, "Judge rows that name no declared kernel too");
      command->add_flag("--accept-changes", judging_.accept_changes,
                        "The gate may ask for less than at the baseline");
    }
    status.add_option("--format", judging_.format, "")
        ->check(CLI::IsMember({"text", "json", "csv"}))
        ->capture_default_str();
    CLI::Option* format = gate.add_option("--format", judging_.format, "")
                              ->check(CLI::IsMember({"text", "json", "junit", "markdown", "github", "csv"}))
                              ->capture_default_str();
    CLI::Option* report =
        Text(gate, "--report", "FORMAT=FILE", judging_.reports, "Write this format too; may be repeated");
    CLI::Option* probe =
        gate.add_flag("--probe", judging_.probe,
                      "First have whatever lacks evidence probed: by the server's workers, or else here");
    gate.add_flag("--list-missing", judging_.list_missing,
                  "Print the tests that still have to run on --host, and no verdict")
        ->needs("--host")
        ->excludes(format, report, probe);
    Number(gate, "--seed", "N", judging_.seed, int64_t{0}, int64_t{1} << 53, "Picks the probes' cases")
        ->needs(probe);
    Text(gate, "--out", "DIR", judging_.out, "Keep the probes' receipts here")->needs(probe);
    Text(gate, "--policy", "FILE", judging_.policy, "Capabilities that this machine denies")->needs(probe);
    Span(gate, "--wait", judging_.wait, "How long to wait for the workers")->needs(probe);
    gate.add_option("--rerun", judging_.rerun, "Measure failed cells again")
        ->check(CLI::IsMember({"failed"}))
        ->needs(probe);
    CLI::App& why = Command("why", "Show one kernel's evidence, and what to do next",
                            [this] { return Why(kernel_, TakeJudging()); });
    Text(why, "kernel", "KERNEL", kernel_, "Its id or name")->required();
    AddJudgingOptions(why);
    for (CLI::App* command : {&gate, &status, &why}) {
      Text(*command, "--baseline-files", "PATH", target_.baseline_paths,
           "Without a server: the baseline's checkout or results; may be repeated");
    }
  }

  void AddQuery() {
    CLI::App& command = Command("query", "Ask the graph a question in SPARQL", [this] {
      querying_.target = target_;
      return Query(querying_);
    });
    AddPaths(command, "Trees and files; by default the server, or else the current folder");
    Text(command, "-e", "TEXT", querying_.text, "The query");
    Text(command, "-f", "FILE", querying_.file, "A file with the query; - is the standard input");
    Text(command, "--build", "SHA", target_.build, "Ask only this build's graph, which has its cells");
    command.add_option("--format", querying_.format, "The last two are for CONSTRUCT and DESCRIBE")
        ->check(CLI::IsMember({"table", "tsv", "csv", "json", "xml", "turtle", "ntriples"}))
        ->capture_default_str();
    command.add_flag("--explain", querying_.explain, "Print the plan, with estimated and actual rows");
    AddServerOptions(command);
  }

  void AddDiff() {
    CLI::App& diff = Command("diff", "Show what differs between two builds",
                             [this] { return Diff(diffing_, TakeJudging()); });
    Text(diff, "before", "SHA", diffing_.before, "The earlier build: a full sha, or a prefix")->required();
    Text(diff, "after", "SHA", diffing_.after, "The later build")->required();
    AddJudgingOptions(diff);
    diff.remove_option(diff.get_option("--build"));
    Text(diff, "--kernel", "PATTERN", judging_.kernels,
         "Only kernels whose id or name fits; may be repeated");
    Text(diff, "--family", "LIST", families_,
         "Only kernels with any of these tags or back ends; A+B needs both");
    Number(diff, "--threshold", "PERCENT", diffing_.threshold_percent, 0.0, 1e6,
           "List times that moved by more than this")
        ->capture_default_str();
    diff.add_option("--format", judging_.format, "")
        ->check(CLI::IsMember({"text", "json"}))
        ->capture_default_str();
  }

  void AddExport() {
    CLI::App& command =
        Command("export", "Print the graph as RDF", [this] { return Export(target_, rdf_format_); });
    AddPaths(command, "Trees and files; by default the server, or else the current folder");
    Text(command, "--build", "SHA", target_.build, "Only this build, with its cells");
    Text(command, "--host", "NAME", target_.host, "The host of result files that name none");
    command.add_option("--format", rdf_format_, "")
        ->check(CLI::IsMember({"ntriples", "turtle"}))
        ->capture_default_str();
    AddServerOptions(command);
  }

  void AddValidate() {
    CLI::App& command =
        Command("validate", "Check the graph against SHACL shapes; the exit code is the verdict",
                [this] { return Validate(TakeJudging(), shipped_shapes_); });
    AddPaths(command,
             "Trees and files, or RDF files to take as they are; by default the server, or else the current "
             "folder");
    Text(command, "--shapes", "FILE", judging_.shapes,
         "May be repeated; by default those of kernelgraph.yaml, or else the shipped ones");
    command.add_flag("--shipped", shipped_shapes_, "The shapes that state the gate's own rules");
    Text(command, "--build", "SHA", target_.build, "The graph of this build");
    Text(command, "--host", "NAME", judging_.host, "The required host of kernels that declare none");
    command.add_flag("--fresh", judging_.fresh, "Reuse no row of another build");
    command.add_flag("--all", judging_.all, "Cut no list short");
    command.add_option("--format", judging_.format, "turtle prints the standard report")
        ->check(CLI::IsMember({"text", "json", "turtle"}))
        ->capture_default_str();
    AddServerOptions(command);
  }

  void AddRevision() {
    CLI::App& command = Command("revision", "Print the revisions of contracts and probe manifests",
                                [this] { return Revision(target_.paths); });
    command.add_option("paths", target_.paths, "*.fkc.md and *.probe.yaml files, or trees")
        ->type_name("PATH")
        ->required();
  }

  void AddWritingCommands() {
    CLI::App& ingest = Command("ingest", "Store documents on a server, all or none",
                               [this] { return Ingest(target_, replace_); });
    AddPaths(ingest, "Trees, files and HOST=RESULTS")->required();
    Text(ingest, "--build", "SHA", target_.build,
         "The build of result files; update its declarations, not the current ones");
    Text(ingest, "--host", "NAME", target_.host, "The host of result files that name none");
    ingest.add_flag("--replace-declarations", replace_,
                    "Drop the declarations that are not among these files");
    AddServerOptions(ingest);

    CLI::App& retract = Command("retract", "Withdraw receipts from a server",
                                [this] { return Retract(target_, retraction_); });
    retract.add_option("documents", retraction_.documents, "As reports name them: NAME or NAME@DIGEST")
        ->type_name("NAME")
        ->check(RequireText);
    Text(retract, "--build", "SHA", target_.build, "Only receipts of this build; without names, all of them");
    Text(retract, "--device", "PATTERN", retraction_.device,
         "Only receipts of this model, MACHINE or MACHINE:INDEX");
    Text(retract, "--since", "TIME", retraction_.since,
         "Only those stored from then on: 2027-01-31, 2027-01-31T14:00:00Z, or 36h ago as 36h");
    Text(retract, "--until", "TIME", retraction_.until, "Only those stored before then");
    Text(retract, "--reason", "TEXT", retraction_.reason, "Why, for the log")->required();
    AddServerOptions(retract);
  }

  void AddProbe() {
    CLI::App& command = Command("probe", "Run kernels against their references on this machine",
                                [this] { return Probe(probing_); });
    command.add_option("manifests", probing_.manifests, "NAME.probe.yaml files")->type_name("MANIFEST");
    command.add_flag("--builtin", probing_.builtin, "Probe the built-in kernels, or those that are named");
    command.add_option("--backend", probing_.backend, "By default the first that has a device here")
        ->check(CLI::IsMember({"cuda", "opencl", "cpu"}));
    Number(command, "--device", "N", probing_.device, 0, 1023, "Which of the back end's devices")
        ->capture_default_str();
    Number(command, "--seed", "N", probing_.seed, int64_t{0}, int64_t{1} << 53, "Picks the cases")
        ->capture_default_str();
    Number(command, "--deadline", "SECONDS", probing_.deadline_seconds, 0.001, 86'400.0,
           "For one launch; by default the manifest's");
    Number(command, "--ratio", "LIMIT", probing_.ratio, 0.001, 1000.0, "The most that time / baseline may be")
        ->capture_default_str();
    command.add_flag("--bandwidth", probing_.bandwidth, "Set each timing against a copy on the device");
    CLI::Option* replay =
        Text(command, "--replay", "CASE", probing_.replay, "Run only the case of a finding");
    Text(command, "--policy", "FILE", probing_.policy, "Capabilities that this machine denies");
    Text(command, "--out", "DIR", probing_.out, "Write a receipt for each probe")->excludes(replay);
    Text(command, "--build", "SHA", probing_.build, "The build of the receipts; by default CI's or git's");
    Text(command, "--host", "NAME", probing_.host, "The host of the receipts; by default this machine");
    command.add_option("--format", probing_.format, "json prints the receipts")
        ->check(CLI::IsMember({"text", "json"}))
        ->capture_default_str();
  }

  void AddInit() {
    CLI::App& command =
        Command("init", "Draft a probe from a kernel's source, or kernelgraph.yaml from result files",
                [this] { return Init(target_, kernel_, print_); });
    command
        .add_option("paths", target_.paths,
                    "KERNEL.cu or KERNEL.cl; or result files, each perhaps as HOST=PATH")
        ->type_name("PATH")
        ->check(RequireText)
        ->required();
    Text(command, "--host", "NAME", target_.host, "The host of result files that name none");
    command.add_flag("--print", print_, "Print the draft of kernelgraph.yaml, and write nothing");
    Text(command, "--entry", "NAME", kernel_, "Which kernel, if the source has several");
  }

  void AddServe() {
    CLI::App& command = Command("serve", "Run the server and its dashboard", [this] {
      serving_.files = {target_.paths, target_.assume_build, ProgressOf("reading")};
      serving_.data = data_;
      working_.max_devices = own_workers_;
      return Serve(serving_, working_);
    });
    CLI::Option* paths = AddPaths(command, "Show these trees and files as they change, and store nothing");
    command.get_option("--assume-build")->needs(paths);
    Text(command, "--listen", "HOST:PORT", serving_.listen,
         "For gRPC; by default 127.0.0.1:7433. Port 0 takes a free one");
    Text(command, "--http", "HOST:PORT", serving_.http,
         "For the dashboard; by default 127.0.0.1:7480, or else a free port");
    Text(command, "--data", "DIR", data_, "The folder of the log")->capture_default_str()->excludes(paths);
    command.add_flag("--insecure", serving_.insecure, "Listen beyond loopback, with no access control");
    Span(command, "--lease", serving_.lease_time, "How long a silent worker keeps its jobs");
    Span(command, "--query-time", serving_.query_limits.time, "How long a SPARQL query may run");
    Number(command, "--query-memory", "MIB", serving_.query_limits.memory_mib, int64_t{1}, int64_t{1} << 20,
           "How much memory one may take")
        ->capture_default_str();
    Number(command, "--workers", "N", own_workers_, 0, 1024,
           "Run probes on up to N of this machine's devices")
        ->excludes(paths);
    AddWorkerOptions(command);
  }

  void AddWorkerOptions(CLI::App& command) {
    Text(command, "--host", "NAME", working_.host,
         "The host that this machine stands for; by default its name");
    Text(command, "--backend", "NAME", working_.backends, "By default cuda, or else opencl; may be repeated")
        ->check(CLI::IsMember({"cuda", "opencl", "cpu"}));
    Text(command, "--policy", "FILE", working_.policy_file, "Capabilities that this machine denies");
    Text(command, "--lock", "FILE", working_.lock_file, "Hold this flock(2) lock while a device is in use");
  }

  void AddPoolCommands() {
    CLI::App& worker =
        Command("worker", "Run probes for a server", [this] { return Work(target_, working_); });
    Text(worker, "--server", "HOST:PORT", target_.server, "By default $KERNELGRAPH_SERVER");
    AddWorkerOptions(worker);

    CLI::App& jobs = Command("jobs", "List or cancel a server's jobs",
                             [this] { return Jobs(target_, job_ids_, cancel_, judging_.all); });
    CLI::Option* cancel =
        jobs.add_flag("--cancel", cancel_, "Cancel the jobs with these ids, or those of --build");
    jobs.add_option("ids", job_ids_, "")->type_name("ID")->needs(cancel);
    Text(jobs, "--build", "SHA", target_.build, "Only this build's");
    jobs.add_flag("--all", judging_.all, "Cut no list short");
    AddServerOptions(jobs);

    CLI::App& hosts = Command("hosts", "Show a server's workers, or else this machine's devices",
                              [this] { return Hosts(target_, working_.policy_file, explain_); });
    hosts.add_flag("--explain", explain_, "With each capability, and the evidence for it");
    Text(hosts, "--policy", "FILE", working_.policy_file, "Capabilities that this machine denies");
    AddServerOptions(hosts);
  }

  void AddEditorCommands() {
    const auto print = [](std::string_view text) {
      PrintRaw(text);
      return ExitCode::kOk;
    };
    Command("completion", "Print a script that completes commands and flags",
            [this, print] { return print(CompletionScript(topic_, OutlineOf(app_))); })
        .add_option("shell", topic_, "")
        ->check(CLI::IsMember({"bash", "zsh", "fish"}))
        ->required();
    Command("schema", "Print the JSON Schema of kernelgraph.yaml or of probe manifests",
            [this, print] { return print(SchemaOf(topic_)); })
        .add_option("format", topic_, "")
        ->check(CLI::IsMember({"settings", "probe"}))
        ->required();
  }

  CLI::App app_{"Is every GPU kernel in this build proven right, and fast enough, on every host it ships to?",
                "kernelgraph"};
  std::function<Outcome()> run_;
  Target target_;
  Judging judging_;
  std::vector<std::string> checks_;
  std::vector<std::string> families_;
  bool shipped_shapes_ = false;
  std::string kernel_;
  std::string rdf_format_ = "ntriples";
  bool replace_ = false;
  Querying querying_;
  Diffing diffing_;
  Retraction retraction_;
  server::WorkerOptions working_;
  int own_workers_ = 0;
  std::vector<uint64_t> job_ids_;
  bool cancel_ = false;
  bool explain_ = false;
  Probing probing_;
  bool print_ = false;
  std::string topic_;
  server::ServerOptions serving_;
  std::string data_ = serving_.data.string();
};

}  // namespace

int RunCommandLine(int count, const char* const* arguments) {
  // A file that may not grow is then an error like a full disk, and does not end the process.
  std::signal(SIGXFSZ, SIG_IGN);
  Outcome outcome = CommandLine().Run(count, arguments);
  if (const absl::Status flushed = FlushOutput(); !flushed.ok()) outcome = flushed;
  if (outcome.ok()) return static_cast<int>(*outcome);
  PrintError(MessageOf(outcome.status()));
  const bool callers_fault = absl::IsInvalidArgument(outcome.status()) || absl::IsNotFound(outcome.status());
  return static_cast<int>(callers_fault ? ExitCode::kBadInput : ExitCode::kCouldNotRun);
}

}  // namespace kernelgraph::cli
