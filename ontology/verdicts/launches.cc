#include "ontology/verdicts/launches.h"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/files.h"
#include "base/strings.h"
#include "kernels/manifest/manifest.h"
#include "kernels/signature/symbol.h"
#include "ontology/declarations/owners.h"
#include "ontology/verdicts/measurement.h"
#include "ontology/verdicts/reading.h"

namespace kernelgraph::ontology {
namespace {

bool HasCuda(const Run& run) { return std::ranges::count(run.devices, "cuda", &Environment::backend) > 0; }

std::string BackendIn(const Run& run, const KernelFunction& function) {
  if (function.backend != KernelFunction::kTriton) return function.backend;
  return HasCuda(run) ? "cuda" : "interpreter";
}

// Python names a function with its module, as in ops::norm::forward, and a driver does not.
bool MayBeOfFile(const KernelFunction& function, const FunctionLaunches& launch) {
  const size_t end = launch.function.rfind("::");
  if (!function.file.ends_with(".py") || end == std::string::npos) return true;
  const std::string module = "/" + absl::StrReplaceAll(launch.function.substr(0, end), {{"::", "/"}});
  const std::string file = "/" + function.file;
  return file.ends_with(module + ".py") || file.ends_with(module + "/__init__.py");
}

// The interpreter stands in for no GPU.
bool CountsFor(const KernelFunction& function, const FunctionLaunches& launch, const Run& run) {
  return function.RunsOn(launch.backend) && MayBeOfFile(function, launch) &&
         (launch.backend != "interpreter" || !HasCuda(run));
}

// Then it is not one of those that a macro makes in this function's file.
bool IsDefinedElsewhere(const std::string& name, const KernelFunction& function,
                        const Declarations& declarations) {
  const auto defines_it = [&](const Kernel& kernel) {
    return std::ranges::any_of(kernel.functions, [&](const KernelFunction& other) {
      return other.name == name && other.file != function.file;
    });
  };
  return std::ranges::any_of(declarations.KernelsWithFunction(name),
                             [&](size_t index) { return defines_it(declarations.kernels[index]); }) ||
         (declarations.undeclared && std::ranges::any_of(*declarations.undeclared, defines_it));
}

// The back ends on which the functions could have been launched in this run.
std::set<std::string> BackendsToWatch(std::span<const KernelFunction> functions, const Run& run) {
  std::set<std::string> of_host;
  for (const Environment& device : run.devices) of_host.insert(device.backend);
  std::set<std::string> own;
  std::set<std::string> both;
  for (const KernelFunction& function : functions) {
    if (function.backend.empty()) return of_host;
    const std::string& backend = *own.insert(BackendIn(run, function)).first;
    if (of_host.contains(backend)) both.insert(backend);
  }
  return both.empty() ? own : both;
}

// Empty if a launch would have shown.
std::string WhyNotObserved(std::span<const KernelFunction> functions, const EvidenceFile& file) {
  const Launches& launches = file.observations().launches;
  const std::set<std::string> backends = BackendsToWatch(functions, *file.record);
  for (const std::string& backend : backends) {
    if (launches.observed.contains(backend)) continue;
    const std::string* why = FindOrNull(launches.unobserved, backend);
    return fmt::format("{}: {}", backend, why == nullptr ? "kernelgraph has no observer for it" : *why);
  }
  return backends.empty() ? "the run names no device" : "";
}

// Whether it keeps a run from vouching for what it launched.
bool SpoilsRun(const TestResult& test, const std::string& host, const Declarations& declarations,
               RowOwners& owners) {
  if (!test.is_test || test.status == TestStatus::kPassed) return false;
  if (test.status == TestStatus::kDoubtful)
    return !test.is_vacuous || !AnyMatches(declarations.unrelated_tests, test);
  const bool may_be_allowed = test.status < TestStatus::kRetried;
  return !AnyMatches(declarations.unrelated_tests, test) &&
         !(may_be_allowed && std::ranges::any_of(owners.Of(test), [&](size_t index) {
             return declarations.kernels[index].results.MaySkip(test, Check::kParity, host);
           }));
}

CheckResult SpoiledBy(const TestResult& test, const EvidenceFile& file, State state) {
  return {state, fmt::format("launched, but {} {}, in {}", test.Shown(), DescribeTest(test), file.id),
          "A launch proves a kernel only if all tests of its run pass. Mend those that did not; only a test "
          "of no "
          "kernel belongs under `unrelated`."};
}

// A failure is `inconclusive`: nobody knows whose it is.
Vouching VouchingOf(const EvidenceFile& file, const Declarations& declarations) {
  RowOwners owners(declarations);
  Vouching vouching;
  const TestResult* worst = nullptr;
  for (const Observation& row : file.observations().rows) {
    const TestResult& test = *row.test;
    if (test.is_test && test.status == TestStatus::kPassed) vouching.passes.insert(test.name);
    if (!SpoilsRun(test, file.record->host, declarations, owners)) continue;
    if (test.status < TestStatus::kRetried && test.status != TestStatus::kDoubtful) {
      vouching.skips.push_back(&test);
    } else if (worst == nullptr || test.status > worst->status) {
      worst = &test;
    }
  }
  if (worst != nullptr) {
    vouching.result = SpoiledBy(*worst, file, State::kInconclusive);
    vouching.has_failure = worst->status >= TestStatus::kRetried;
  } else if (vouching.passes.empty()) {
    vouching.result = {State::kMissing, "launched only in a run with no passing test, " + file.id};
  } else {
    vouching.result = {.state = State::kPass,
                       .reason = fmt::format("attested by its launch in a run of {}",
                                             Counted(vouching.passes.size(), "passing test")),
                       .attested = true};
  }
  return vouching;
}

const Vouching& VouchingIn(const Selection& selection, const EvidenceFile& file,
                           const Declarations& declarations) {
  const absl::MutexLock lock(&selection.vouchings->mutex);
  const auto [known, fresh] = selection.vouchings->by_run.try_emplace(&file);
  if (fresh) known->second = VouchingOf(file, declarations);
  return known->second;
}

// A test that was skipped launched nothing, so it may be the function's own in whichever run it is.
std::optional<CheckResult> OpenSkip(std::span<const CountedRow> runs, bool among_reused,
                                    const Selection& selection, const Declarations& declarations) {
  for (const CountedRow& run : runs) {
    if (run.reused && !among_reused) continue;
    for (const TestResult* skip : VouchingIn(selection, *run.file, declarations).skips) {
      const auto passes_it = [&](const CountedRow& other) {
        return (run.reused || !other.reused) &&
               VouchingIn(selection, *other.file, declarations).passes.contains(skip->name);
      };
      if (std::ranges::none_of(runs, passes_it)) return SpoiledBy(*skip, *run.file, State::kMissing);
    }
  }
  return std::nullopt;
}

// Null if the launch of a function of this name can only be of this one.
const KernelFunction* NamesakeOf(const KernelFunction& function, const Declarations& declarations) {
  for (const size_t index : declarations.KernelsWithFunction(function.name)) {
    for (const KernelFunction& other : declarations.kernels[index].functions) {
      if (other.name == function.name && other.backend == function.backend && other.file != function.file)
        return &other;
    }
  }
  return nullptr;
}

// Absent if these launches can only be of this function, and are of all its overloads.
std::optional<CheckResult> DoubtOfName(const KernelFunction& function, const std::set<std::string>& launched,
                                       const Declarations& declarations) {
  if (const KernelFunction* namesake = NamesakeOf(function, declarations)) {
    return CheckResult{
        State::kInconclusive,
        fmt::format("a function of this name was launched, but {} defines one too", namesake->file),
        "Give kernel functions names of their own, or declare them with their `tests` and `sources`."};
  }
  const size_t shown = kernels::FewestDefinitionsOf(launched);
  if (shown >= function.overloads) return std::nullopt;
  return CheckResult{
      State::kInconclusive,
      fmt::format("{} defines {} functions of this name, and the launches are known to be of only {}",
                  function.file, function.overloads, shown),
      "Launch all overloads of a kernel function in one run. If they are templates with equally many "
      "parameters, give them names of their own, or declare the kernel with its `tests`."};
}

CheckResult NotLaunched(const Kernel& kernel, const Sighting& sighting) {
  const std::string lead = "no declaration covers it, in " + kernel.forgotten_in;
  if (sighting.kind == Sighting::Kind::kNotLaunched) {
    return {State::kMissing, "it was never launched, and " + lead,
            "Add a test that launches each such function, or list it under `waivers` in kernelgraph.yaml. "
            "`kernelgraph coverage` shows what was launched."};
  }
  return {
      State::kMissing,
      sighting.kind == Sighting::Kind::kNoRun
          ? lead
          : fmt::format("{}, and launches were not observed ({})", lead, sighting.why_not_observed),
      "Have each kernel function launched by tests under `kernelgraph run`, give it a probe, name it under a "
      "probe's `covers`, declare it in kernelgraph.yaml, or list it under `waivers` there."};
}

// Those without results too, which may have crashed after a launch.
Evidence::Files RunsToList(const Kernel& kernel, const std::string& host, const Selection& selection,
                           const RowFilter& filter) {
  Evidence::Files runs;
  std::ranges::copy_if(selection.runs, std::back_inserter(runs), [&](const EvidenceFile* file) {
    return file->record->host == host && Counts(filter.EligibilityOfRun(kernel, *file));
  });
  return runs;
}

// Those of functions that are not `known`, in some runs of one host.
void AddOtherLaunches(const Evidence::Files& runs, const StringSet& known, const Declarations& declarations,
                      std::vector<FunctionCoverage>& all) {
  std::set<std::string> others;
  for (const EvidenceFile* file : runs) {
    for (const FunctionLaunches& launch : file->observations().launches.functions) {
      if (!known.contains(launch.name)) others.insert(launch.name);
    }
  }
  for (const std::string& name : others) {
    const KernelFunction function{.name = name};
    Sighting sighting = Sighting::Of({&function, 1}, runs, declarations);
    if (!sighting.launches.empty())
      all.push_back({"", function, runs.front()->record->host, std::move(sighting)});
  }
}

}  // namespace

Sighting Sighting::Of(std::span<const KernelFunction> functions, const Evidence::Files& runs,
                      const Declarations& declarations) {
  Sighting sighting;
  for (const EvidenceFile* file : runs) {
    const Launches& launches = file->observations().launches;
    for (const KernelFunction& function : functions) {
      for (const FunctionLaunches& launch :
           function.name.empty() ? launches.functions : launches.Of(function.name)) {
        if (function.name.empty() && !function.file.empty() &&
            IsDefinedElsewhere(launch.name, function, declarations))
          continue;
        if (CountsFor(function, launch, *file->record) &&
            FitsHostClass(declarations, file->record->host, {launch.device, launch.backend}))
          sighting.launches.push_back(&launch);
      }
    }
    std::string why = WhyNotObserved(functions, *file);
    sighting.kind = std::max(sighting.kind, why.empty() ? Kind::kNotLaunched : Kind::kNotObserved);
    if (!why.empty()) sighting.why_not_observed = std::move(why);
  }
  if (!sighting.launches.empty()) sighting.kind = Kind::kLaunched;
  return sighting;
}

std::vector<CountedRow> RunsFor(const Kernel& kernel, const std::string& host, const Selection& selection,
                                const RowFilter& filter) {
  std::vector<CountedRow> runs;
  for (const EvidenceFile* file : RunsToList(kernel, host, selection, filter)) {
    if (file->observations().rows.empty()) continue;
    runs.push_back({{file, &file->observations().rows.front()}});
    runs.back().reused = filter.EligibilityOfRun(kernel, *file) == RowEligibility::kReused;
  }
  return runs;
}

CheckResult JudgeByLaunches(const Kernel& kernel, const std::string& host, const Declarations& declarations,
                            const Selection& selection, const RowFilter& filter) {
  Evidence::Files runs;
  std::optional<CheckResult> best;
  // A failure stands; else the build's own word goes before a reused one, and a pass before a doubt.
  std::tuple<bool, bool, State> best_rank;
  std::set<std::string> attested;
  const std::vector<CountedRow> counted = RunsFor(kernel, host, selection, filter);
  for (const CountedRow& run : counted) {
    runs.push_back(run.file);
    const Sighting sighting = Sighting::Of(kernel.functions, {run.file}, declarations);
    if (sighting.launches.empty()) continue;
    const Vouching& vouching = VouchingIn(selection, *run.file, declarations);
    for (const FunctionLaunches* launch : sighting.launches) {
      if (vouching.result.state == State::kPass) attested.insert(launch->function);
    }
    const std::tuple rank(vouching.has_failure, !run.reused, vouching.result.state);
    if (best && rank <= best_rank) continue;
    best = vouching.result;
    best->reused = run.reused;
    best_rank = rank;
  }
  if (!best) {
    const std::optional<CheckResult> stale =
        runs.empty() ? filter.StalenessOfRuns(kernel, host) : std::nullopt;
    return stale.value_or(NotLaunched(kernel, Sighting::Of(kernel.functions, runs, declarations)));
  }
  if (best->state != State::kPass) return *std::move(best);
  if (std::optional<CheckResult> skip = OpenSkip(counted, best->reused, selection, declarations))
    return *std::move(skip);
  return DoubtOfName(kernel.functions.front(), attested, declarations).value_or(*std::move(best));
}

std::optional<CheckResult> JudgeByProbes(const Kernel& kernel, const std::string& host,
                                         const Declarations& declarations, const Selection& selection) {
  const KernelFunction& function = kernel.functions.front();
  if (!function.file.ends_with(".py")) return std::nullopt;
  std::optional<CheckResult> doubt;
  for (size_t index = 0; index < declarations.kernels.size(); ++index) {
    const Kernel& probed = declarations.kernels[index];
    if (probed.probe == nullptr || !probed.probe->is_python()) continue;
    const auto is_it = [&](const std::string& launched) {
      return Beside(probed.probe->name, launched) == function.file + "::" + function.name;
    };
    bool has_launch = false;
    bool is_clean = true;
    for (const CountedRow& ref : selection.declared[index].On(host)) {
      const ObservationDetail& detail = ref.row().detail();
      if (!detail.findings || !IsOfProbe(probed, ref.row())) continue;
      has_launch |= std::ranges::any_of(detail.launched, is_it);
      is_clean &= detail.findings->empty() && !ref.ambiguous && !detail.tree_dirty;
    }
    if (has_launch && is_clean) return CheckResult{State::kPass, "launched by the probe of " + probed.id};
    if (has_launch)
      doubt = {State::kInconclusive,
               fmt::format("launched by the probe of {}, which did not pass", probed.id),
               "A probe covers the Triton kernels that it launches only if it passes."};
  }
  return doubt;
}

bool AttestsByLaunches(const Declarations& declarations) {
  return !declarations.inventory.empty() &&
         std::ranges::any_of(declarations.kernels,
                             [](const Kernel& kernel) { return !kernel.forgotten_in.empty(); });
}

bool IsInventoryTest(const PastCase& past, const Declarations& declarations, RowOwners& owners) {
  const TestResult& test = past.result;
  return past.runs != nullptr && test.is_test && !test.is_module && owners.Of(test).empty() &&
         !AnyMatches(declarations.unrelated_tests, test);
}

std::vector<FunctionCoverage> CoverageOf(const Declarations& declarations, const Selection& selection,
                                         const RowFilter& filter) {
  std::set<std::string> hosts_with_runs;
  for (const EvidenceFile* file : selection.runs) hosts_with_runs.insert(file->record->host);
  std::vector<FunctionCoverage> all;
  StringSet known;
  std::set<std::pair<std::string_view, std::string_view>> listed;  // files and names
  const auto add = [&](const Kernel& kernel) {
    const std::set<std::string>& required = declarations.HostsOf(kernel);
    const std::set<std::string>& hosts = required.empty() ? hosts_with_runs : required;
    for (const KernelFunction& function : kernel.functions) {
      const bool is_new = listed.emplace(function.file, function.name).second;
      if (function.name.empty() || (!is_new && !kernel.forgotten_in.empty())) continue;
      known.insert(function.name);
      for (const std::string& host : hosts.empty() ? std::set<std::string>{""} : hosts) {
        all.push_back(
            {kernel.id, function, host,
             Sighting::Of({&function, 1}, RunsToList(kernel, host, selection, filter), declarations)});
      }
    }
  };
  for (const bool is_forgotten : {false, true}) {
    for (const Kernel& kernel : declarations.kernels) {
      if (kernel.forgotten_in.empty() != is_forgotten) add(kernel);
    }
  }
  if (declarations.undeclared) std::ranges::for_each(*declarations.undeclared, add);

  for (const std::string& host : hosts_with_runs) {
    AddOtherLaunches(RunsToList(UndeclaredKernel(declarations, ""), host, selection, filter), known,
                     declarations, all);
  }
  std::ranges::stable_sort(all, {}, [](const FunctionCoverage& each) {
    return std::tuple(each.kernel.empty(), std::tie(each.function.file, each.function.name, each.host));
  });
  return all;
}

}  // namespace kernelgraph::ontology
