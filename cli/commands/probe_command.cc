#include <algorithm>
#include <deque>

#include "base/files.h"
#include "base/status.h"
#include "base/strings.h"
#include "cli/commands/commands.h"
#include "cli/commands/target.h"
#include "cli/reports/probe_report.h"
#include "cli/reports/terminal.h"
#include "kernels/builtin/builtin.h"
#include "kernels/machine.h"
#include "kernels/probe/compile_check.h"
#include "kernels/probe/job.h"
#include "kernels/probe/receipt.h"
#include "server/worker/this_machine.h"

namespace kernelgraph::cli {
namespace {

// What probe runs, and where its receipts go. Empty text and a deadline of 0 stand for the defaults.
struct Probing {
  std::vector<std::string> manifests;  // with `builtin`: names of built-in kernels, or none for all
  bool builtin = false;
  std::string backend;
  int device = 0;
  int64_t seed = 1;
  double deadline_seconds = 0;
  double ratio = kernels::ProbeOptions().ratio_limit;
  bool bandwidth = false;
  bool compile_only = false;
  std::string architecture;
  std::string replay;
  std::string policy;
  std::string out;
  std::string build;
  std::string host;
  std::string format = "text";
};

ExitCode GraverOf(ExitCode one, ExitCode other) {
  constexpr std::array kGravestFirst = {ExitCode::kCouldNotRun, ExitCode::kBadInput, ExitCode::kFailed,
                                        ExitCode::kUnproven, ExitCode::kOk};
  return std::ranges::find(kGravestFirst, one) < std::ranges::find(kGravestFirst, other) ? one : other;
}

ExitCode ExitCodeOf(kernels::ProbeVerdict verdict) {
  if (verdict == kernels::ProbeVerdict::kProven) return ExitCode::kOk;
  return verdict == kernels::ProbeVerdict::kFailed ? ExitCode::kFailed : ExitCode::kUnproven;
}

// Fills in the defaults, and rejects what would only show after the probes have run.
absl::Status Complete(Probing& probing) {
  if (probing.builtin && probing.manifests.empty()) {
    probing.manifests.assign(kernels::kBuiltinKernels.begin(), kernels::kBuiltinKernels.end());
  }
  if (probing.manifests.empty()) return InvalidArgument("name a manifest, or pass --builtin");
  if (!probing.replay.empty() && probing.manifests.size() > 1)
    return InvalidArgument("--replay takes one manifest");
  if (!probing.architecture.empty() &&
      (!probing.compile_only || !(kernels::CudaArchitectureNumber(probing.architecture) ||
                                  MatchesGlob("gfx[0-9]*[0-9a-f]", probing.architecture))))
    return InvalidArgument("--arch goes with --compile-only, and takes an architecture such as sm_90");
  if (probing.compile_only && probing.format == "json")
    return InvalidArgument("--compile-only makes no receipt, so there is none for --format json");
  if (probing.host.empty()) probing.host = kernels::MachineName();
  if (probing.build.empty() && (!probing.out.empty() || probing.format == "json")) {
    const std::filesystem::path folder = std::filesystem::path(probing.manifests[0]).parent_path();
    const absl::StatusOr<std::string> build = CurrentBuild(folder.empty() ? "." : folder);
    // What is only printed may be of no build; a gate would reject it.
    if (!probing.out.empty()) KG_RETURN_IF_ERROR(build.status());
    probing.build = build.value_or("");
  }
  return probing.out.empty() ? absl::OkStatus() : MakeFolder(probing.out);
}

absl::StatusOr<kernels::ProbeOptions> ProbeOptionsOf(const Probing& probing) {
  KG_ASSIGN_OR_RETURN(kernels::ProbeOptions options, server::ProbeOptionsFor(probing.host, probing.policy));
  options.backend = kernels::ParseBackend(probing.backend);
  options.device_index = probing.device;
  options.seed = probing.seed;
  options.ratio_limit = probing.ratio;
  options.time_copy = probing.bandwidth;
  if (probing.deadline_seconds > 0) options.deadline = absl::Seconds(probing.deadline_seconds);
  if (!probing.replay.empty()) options.replay = probing.replay;
  return options;
}

struct FinishedProbe {
  kernels::Manifest manifest;
  kernels::ProbeResult result;
};

// An error that does not say so itself is told to be of the manifest.
absl::Status OfManifest(const absl::Status& status, const std::string& name) {
  return MessageOf(status).starts_with(name + ":") ? status
                                                   : Error(status.code(), "{}: {}", name, MessageOf(status));
}

Outcome CompileOne(const kernels::Manifest& manifest, const Probing& probing,
                   const kernels::ProbeOptions& options) {
  const auto check = CheckCompiles(manifest, options, probing.architecture);
  if (!check.ok()) return OfManifest(check.status(), manifest.name);
  PrintCompileCheck(manifest, *check);
  // What is wrong may be a stand-in.
  if (!check->findings.empty()) return manifest.todos.empty() ? ExitCode::kFailed : ExitCode::kBadInput;
  return check->unsupported.empty() ? ExitCode::kOk : ExitCode::kUnproven;
}

Outcome ProbeOne(const std::string& name, const Probing& probing, const kernels::ProbeOptions& options,
                 std::deque<FinishedProbe>& finished) {
  kernels::Job job{.options = options, .build = probing.build, .host = probing.host};
  KG_ASSIGN_OR_RETURN(job.manifest,
                      probing.builtin ? kernels::BuiltinManifest(name) : kernels::LoadManifest(name));
  if (probing.compile_only) return CompileOne(job.manifest, probing, options);
  const auto [run, note, receipt, receipt_name] = RunJob(job);
  if (!run.ok()) return OfManifest(run.status(), job.manifest.name);
  const auto& [manifest, result] = finished.emplace_back(FinishedProbe{std::move(job.manifest), *run});
  if (result.why_unsupported) {
    const std::string line = fmt::format("{} is unsupported: {}", manifest.kernel, *result.why_unsupported);
    probing.format == "text" ? PrintLine({{line, Tone::kDoubtful}}) : PrintError(line);
    return ExitCode::kUnproven;
  }
  if (probing.format == "text") PrintProbe(manifest, result);
  if (!probing.out.empty())
    KG_RETURN_IF_ERROR(ReplaceFile(std::filesystem::path(probing.out) / receipt_name, receipt));
  return ExitCodeOf(result.verdict());
}

Outcome Probe(Probing probing) {
  KG_RETURN_IF_ERROR(Complete(probing));
  KG_ASSIGN_OR_RETURN(const kernels::ProbeOptions options, ProbeOptionsOf(probing));
  ExitCode code = ExitCode::kOk;
  std::deque<FinishedProbe> finished;
  for (const std::string& name : probing.manifests) {
    const Outcome outcome = ProbeOne(name, probing, options, finished);
    KG_RETURN_IF_ERROR(FlushOutput());
    if (!outcome.ok()) PrintError(MessageOf(outcome.status()));
    const ExitCode error_code =
        absl::IsInvalidArgument(outcome.status()) ? ExitCode::kBadInput : ExitCode::kCouldNotRun;
    code = GraverOf(code, outcome.value_or(error_code));
  }
  if (probing.format == "json") {
    std::vector<kernels::Probed> probes;
    probes.reserve(finished.size());
    for (const auto& [manifest, result] : finished) probes.push_back({manifest, result});
    PrintRaw(kernels::WriteReceipt(probes, probing.build, probing.host));
  }
  return code;
}

}  // namespace

void AddProbe(Command program) {
  const Command command = program.AddCommand("probe", "Run kernels against their references on this machine");
  Probing& probing = command.Runs(Probe);
  command.Rest("manifests", "MANIFEST", probing.manifests, "NAME.probe.yaml files");
  command.Switch("--builtin", probing.builtin, "Probe the built-in kernels, or those that are named");
  command.Choice("--backend", probing.backend, kernels::BackendWords(),
                 "By default the first that has a device here");
  command.Number("--device", "N", probing.device, 0, 1023, "Which of the back end's devices").ShowDefault();
  command.Number("--seed", "N", probing.seed, 0, int64_t{1} << 53, "The seed from which the cases are drawn")
      .ShowDefault();
  command.Number("--deadline", "SECONDS", probing.deadline_seconds, 0.001, 86'400,
                 "For one launch; by default the manifest's");
  command.Number("--ratio", "LIMIT", probing.ratio, 0.001, 1000, "The most that time / baseline may be")
      .ShowDefault();
  command.Switch("--bandwidth", probing.bandwidth, "Set each timing against a copy on the device");
  const Flag replay = command.Text("--replay", "CASE", probing.replay, "Run only the case of a finding");
  command.Text("--policy", "FILE", probing.policy, "Capabilities that this machine denies");
  const Flag out =
      command.Text("--out", "DIR", probing.out, "Write a receipt for each probe").Excludes(replay);
  command
      .Switch("--compile-only", probing.compile_only,
              "Check the manifest, the signature and the reference; it needs no GPU")
      .Excludes(replay)
      .Excludes(out);
  command.Text("--arch", "sm_NN", probing.architecture,
               "With --compile-only: the architecture to compile for; Triton takes gfx942 too");
  command.Text("--build", "SHA", probing.build, "The build of the receipts; by default CI's or git's");
  command.Text("--host", "NAME", probing.host, "The host of the receipts; by default this machine");
  command.Choice("--format", probing.format, {"text", "json"}, "json prints the receipts");
}

}  // namespace kernelgraph::cli
