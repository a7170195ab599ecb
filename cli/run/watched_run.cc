#include "cli/run/watched_run.h"

#include "base/scratch.h"
#include "base/status.h"
#include "base/string_map.h"
#include "base/text.h"
#include "cli/run/result_collector.h"
#include "cli/run/secrets.h"
#include "kernels/launches/launches.h"

namespace kernelgraph::cli {
namespace {

ontology::Launches LaunchesIn(const std::optional<kernels::ObservedLaunches>& seen) {
  ontology::Launches launches;
  if (!seen) {
    for (const std::string& backend : kernels::BackendWords())
      launches.unobserved[backend] = "observation is off for benchmarks";
    return launches;
  }
  for (const auto& [function, backend, device, count] : seen->launches)
    launches.functions.push_back({function, std::string(NameOf(backend)), device, count});
  for (const kernels::Backend backend : seen->observed) launches.observed.emplace(NameOf(backend));
  for (const auto& [backend, why] : seen->why_not) launches.unobserved.emplace(NameOf(backend), why);
  return launches;
}

// Programs that may start the tests where the observers' variables or files do not reach. A launch shows that
// they did reach.
void DoubtSilenceBehind(const std::filesystem::path& program, ontology::Launches& launches) {
  static const StringSet programs = {"bazel",  "bazelisk", "docker", "kubectl", "nerdctl", "podman",
                                     "sbatch", "srun",     "ssh",    "sudo",    "tox"};
  if (!programs.contains(program.filename().native()) || !launches.functions.empty()) return;
  for (const std::string& backend : std::exchange(launches.observed, {}))
    launches.unobserved[backend] =
        fmt::format("the tests ran under {}; put `kernelgraph run` inside that", program.filename().native());
}

}  // namespace

absl::StatusOr<WatchedRun> WatchCommand(const std::vector<std::string>& command,
                                        const std::vector<std::string>& patterns, SourceWatch& sources) {
  KG_ASSIGN_OR_RETURN(const ScratchFolder scratch, ScratchFolder::Create());
  KG_ASSIGN_OR_RETURN(ResultCollector collector,
                      ResultCollector::Create(command, WithoutCredentials(VariablesOfThisProcess()),
                                              scratch.path(), patterns));
  Variables variables = collector.variables();
  std::optional<kernels::LaunchObserver> observer;
  if (!collector.OnlyTimes()) {
    KG_ASSIGN_OR_RETURN(observer, kernels::LaunchObserver::Create(scratch.path() / "launches"));
    for (const auto& [name, value] : observer->Variables()) variables[name] = value;
  }

  WatchedRun watched;
  const auto drain = [&] {
    collector.Drain();
    sources.Drain();
  };
  KG_ASSIGN_OR_RETURN(watched.process, RunProcess({.command = collector.command(),
                                                   .environment = Assignments(variables),
                                                   .while_waiting = drain,
                                                   .urgent = collector.urgent(),
                                                   .scratch = scratch.path()}));
  const ProcessEnd& end = watched.process;
  if (end.start_error != 0) return watched;
  watched.end = {.exit_code = end.exit_code, .signal = end.signal, .cancelled_by = end.cancelled_by};
  watched.files = collector.Collect(watched.end);
  const Secrets secrets(command, VariablesOfThisProcess());
  for (auto& [name, bytes] : watched.files) bytes = secrets.MaskedResults(std::move(bytes));
  const auto seen = observer ? std::optional(observer->Collect()) : std::nullopt;
  watched.launches = LaunchesIn(seen);
  DoubtSilenceBehind(command.front(), watched.launches);
  std::set<std::filesystem::path> programs = seen ? seen->programs : std::set<std::filesystem::path>();
  programs.insert(command.front());
  watched.end.outdated = AsUtf8(sources.FindOutdated(programs));
  return watched;
}

}  // namespace kernelgraph::cli
