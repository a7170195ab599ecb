#include "ontology/verdicts/baseline/main_line.h"

#include <algorithm>
#include <ranges>

#include "kernels/manifest/baseline.h"
#include "ontology/declarations/hosts.h"
#include "ontology/declarations/owners.h"
#include "ontology/verdicts/gate_options.h"
#include "ontology/verdicts/launches.h"

namespace kernelgraph::ontology {
namespace {

using CaseKey = std::pair<std::string_view, std::string_view>;

CaseKey KeyOfPast(const std::shared_ptr<const PastCase>& past) { return {past->row_name, past->result.name}; }

bool AllPass(std::span<const Case> cases) {
  return !cases.empty() &&
         std::ranges::all_of(cases, [](const Case& each) { return each.Deciding().state() == State::kPass; });
}

// By host: a hash of all that the build's own files say of its tests. Most builds have the same as the last.
std::map<std::string, uint64_t> SourcesOfTests(const Build& build, const EvidenceIndex& index) {
  std::map<std::string, uint64_t> sources;
  std::set<RunId> runs;
  for (const FileEntry* file : index.FilesOf(build.name)) {
    if (!file->given_host || file->rows == 0) continue;
    // One run on two hosts is in doubt.
    if (!runs.insert(file->run).second) return {};
    for (const Site& site : file->sites)
      sources[site.host] += Combined(file->series, index.IsOlderThanItsCommit(*file, file->ran) ? 1 : 0);
  }
  for (auto& [host, source] : sources)
    source = Combined(source, StableHash(wire::Encode(TallyOf(index, build.name, host)))) | 1;
  return sources;
}

// Takes one build's tests and benchmarks into the line.
class CaseStep {
 public:
  CaseStep(const MainLine::Step& step, const Evidence& evidence, const MainLine& before,
           const CheckoutDiff& diff)
      : build_(step.build),
        index_(evidence.index()),
        before_(before),
        diff_(diff),
        declarations_(*step.declarations),
        owners_(declarations_),
        accepted_(declarations_.AcceptedSlowdowns()) {
    any_.results.tests = any_.results.benchmarks = {NamePattern("*")};
    any_.thresholds = declarations_.thresholds;
    if (step.lineage == nullptr) sources_ = SourcesOfTests(build_, index_);
    AddOwn(evidence);
    if (step.lineage != nullptr) AddReused(step.lineage, evidence);
  }

  void ApplyTo(std::map<std::pair<std::string, Check>, MainLine::CaseList>& all) {
    for (const auto& [row_name, rows] : rows_) {
      for (const auto& [host, counted] : rows.by_host) {
        for (const Check check : {Check::kParity, Check::kTiming}) all[{std::string(host), check}];
      }
    }
    for (auto& [place, list] : all) {
      const auto& [host, check] = place;
      if (check == Check::kParity && HasSameTests(host)) continue;
      may_yet_be_removed_ = false;
      PastCases merged = Merge(*list.cases, host, check);
      if (merged != *list.cases) list.cases = std::make_shared<PastCases>(std::move(merged));
      list.source =
          check == Check::kParity && !may_yet_be_removed_ && sources_.contains(host) ? sources_[host] : 0;
    }
    std::erase_if(all, [](const auto& entry) { return entry.second.cases->empty(); });
  }

 private:
  bool HasSameTests(const std::string& host) const {
    const uint64_t* source = FindOrNull(sources_, host);
    const MainLine::CaseList* list = FindOrNull(before_.cases, std::pair(host, Check::kParity));
    return source != nullptr && list != nullptr && list->source == *source;
  }

  void AddOwn(const Evidence& evidence) {
    FileEntries files = index_.FilesOf(build_.name);
    std::erase_if(files, [&](const FileEntry* file) {
      return !file->has_times &&
             (!file->given_host ||
              std::ranges::all_of(file->sites, [&](const Site& site) { return HasSameTests(site.host); }));
    });
    const Scope own{.kind = Scope::Kind::kBuild, .build = build_.name, .fresh = true};
    const RowFilter filter(declarations_, evidence, own);
    for (const EvidenceFile* file : evidence.Read(files)) {
      for (const Observation& row : file->observations().rows) {
        const RowRef ref{file, &row};
        if (row.test == nullptr && !IsBareTime(row)) continue;
        // A revision says nothing here: the rows are of the build's own checkout.
        const RowEligibility eligibility = filter.EligibilityOf(any_, ref);
        if (Counts(eligibility) || eligibility == RowEligibility::kOtherRevision)
          rows_[row.test == nullptr ? row.name : ""].by_host[ref.host()].push_back({ref});
      }
    }
  }

  // What the build's gate took from its ancestors.
  void AddReused(std::shared_ptr<const Lineage> lineage, const Evidence& evidence) {
    const Scope scope{.kind = Scope::Kind::kBuild, .build = build_.name, .lineage = std::move(lineage)};
    const RowFilter filter(declarations_, evidence, scope);
    const Evidence::Files files = filter.Files();
    for (const EvidenceFile* file : std::views::reverse(files)) {
      if (file->build == build_.name || !scope.lineage->Has(file->build)) continue;
      for (const Observation& row : file->observations().rows) {
        const RowRef ref{file, &row};
        const auto reuses = [&](size_t kernel) { return Counts(filter.EligibilityOfDeclared(kernel, ref)); };
        if ((row.test != nullptr || IsBareTime(row)) && std::ranges::any_of(owners_.Of(row), reuses))
          rows_[row.test == nullptr ? row.name : ""].by_host[ref.host()].push_back(
              {ref, /*ambiguous=*/false, /*reused=*/true});
      }
    }
  }

  PastCases Merge(const PastCases& before, const std::string& host, Check check) {
    PastCases merged;
    auto next = before.begin();
    const auto carry_while = [&](const auto& is_absent) {
      for (; next != before.end() && is_absent(*next); ++next) {
        if (auto kept = CarryOn(*next, host, check)) merged.push_back(std::move(kept));
      }
    };
    for (const auto& [row_name, rows] : rows_) {
      const Cases cases = CasesOf(any_, rows, check, host, {.compares_bare_times = check == Check::kTiming});
      for (const Case& each : cases.named) {
        const CaseKey key{row_name, each.name()};
        carry_while([&](const auto& past) { return KeyOfPast(past) < key; });
        merged.push_back(
            Update(next != before.end() && KeyOfPast(*next) == key ? *next++ : nullptr, each, host, check));
      }
    }
    carry_while([](const auto& /*past*/) { return true; });
    return merged;
  }

  // Of a case that the build lacks; null if it is forgotten. A benchmark keeps its times, or to leave it out
  // once would heal a regression.
  std::shared_ptr<const PastCase> CarryOn(std::shared_ptr<const PastCase> past, const std::string& host,
                                          Check check) {
    if (past->is_excused || (IsStillAskedFor(*past, host, check) && !WasRemoved(*past, host, check))) {
      may_yet_be_removed_ |= past->runs != nullptr;
      return past;
    }
    if (past->times.empty() || KernelsOf(*past, host, check).empty()) return nullptr;
    auto excused = std::make_shared<PastCase>(*past);
    excused->is_excused = true;
    excused->devices.clear();
    return excused;
  }

  // The kernels that have to have this case on the host.
  std::vector<const Kernel*> KernelsOf(const PastCase& past, const std::string& host, Check check) {
    if (attests_by_launches_ && check == Check::kParity && IsInventoryTest(past, declarations_, owners_))
      return {&unknown_};
    std::vector<const Kernel*> kernels;
    for (const size_t index :
         past.row_name.empty() ? owners_.Of(past.result) : declarations_.KernelsNamedByRow(past.row_name)) {
      const Kernel& kernel = declarations_.kernels[index];
      if ((!past.row_name.empty() || TakesResult(kernel, past.result, check)) &&
          declarations_.Requires(kernel, check, host))
        kernels.push_back(&kernel);
    }
    return kernels;
  }

  bool IsStillAskedFor(const PastCase& past, const std::string& host, Check check) {
    return !past.result.is_module &&
           std::ranges::any_of(KernelsOf(past, host, check), [&](const Kernel* kernel) {
             return !kernel->results.MaySkip(past.result, check, host);
           });
  }

  // As the build's own gate took it.
  bool WasRemoved(const PastCase& past, const std::string& host, Check check) {
    const Build* then = index_.BuildCalled(before_.LastRunOn(host));
    return past.runs != nullptr && then != nullptr && HasRunAgain(*past.runs, index_, build_.name, host) &&
           std::ranges::all_of(KernelsOf(past, host, check), [&](const Kernel* kernel) {
             return HasChangedBetween(*kernel, declarations_, diff_, *then, build_);
           });
  }

  std::shared_ptr<const PastCase> Update(std::shared_ptr<const PastCase> before, const Case& each,
                                         const std::string& host, Check check) {
    const auto is_known = [&](const Reading& reading) {
      return std::ranges::any_of(before->times, [&](const auto& times) {
        return times.second.last.build == reading.ref().file->build;
      });
    };
    if (each.IsReused() && before != nullptr && std::ranges::any_of(each.readings(), is_known)) return before;
    const std::string& measured = each.IsReused() ? each.Deciding().ref().file->build : build_.name;
    PastCase now = PastCase::Of(each, {measured, {}, accepted_}, tallies_);
    for (auto& [device, times] : now.times) times.anchor = times.last;
    if (now.result.status != TestStatus::kPassed || check != Check::kTiming) now.times.clear();
    if (before == nullptr) return std::make_shared<PastCase>(std::move(now));

    for (const std::string& device : before->devices) {
      if (!now.devices.contains(device) && FitsHostClass(declarations_, host, {device}) &&
          IsStillAskedFor(now, host, check))
        now.devices.insert(device);
    }
    const bool has_same_runs = now.runs == before->runs ||
                               (now.runs != nullptr && before->runs != nullptr && *now.runs == *before->runs);
    if (check == Check::kParity && has_same_runs && now.result.status == before->result.status &&
        now.devices == before->devices)
      return before;
    const auto runs = each.RunsByDevice(/*as_baseline=*/false);
    for (const auto& [device, past] : before->times) {
      PastTimes* own = FindOrNull(now.times, device);
      if (own == nullptr || !Advance(runs.at(device), past, KernelsOf(now, host, check), now.result, *own))
        now.times[device] = past;
    }
    return std::make_shared<PastCase>(std::move(now));
  }

  // Whether the time has passed. If so, it gives `own` the anchor that holds from now on.
  bool Advance(std::span<const TimedRun> runs, const PastTimes& past,
               const std::vector<const Kernel*>& kernels, const TestResult& result, PastTimes& own) const {
    // While nobody asks for the time, it cannot fail.
    bool is_anchor = kernels.empty();
    for (const Kernel* kernel : kernels) {
      const TimeComparison comparison = CompareWithPast(runs, past, *kernel, result);
      if (comparison.state != State::kPass) return false;
      const double limit = kernel->thresholds.ratio;
      is_anchor = is_anchor || comparison.needs_acceptance ||
                  CompareRuns(past.anchor->runs, runs, {}, limit).state == State::kFail;
    }
    if (!is_anchor) own.anchor = past.anchor;
    return true;
  }

  const Build& build_;
  const EvidenceIndex& index_;
  const MainLine& before_;
  const CheckoutDiff& diff_;
  RunTallies tallies_{index_};
  const Declarations& declarations_;
  RowOwners owners_;
  const std::shared_ptr<const StringSet> accepted_;
  const bool attests_by_launches_ = AttestsByLaunches(declarations_);
  const Kernel unknown_ = UndeclaredKernel(declarations_, "");  // which depends on every file
  Kernel any_;                                                  // which takes every result
  std::map<std::string, KernelRows> rows_;                      // by PastCase::row_name
  std::map<std::string, uint64_t> sources_;
  bool may_yet_be_removed_ = false;  // some case of the list at hand, which the build lacks
};

// Takes one build's probes into the line.
class ProbeStep {
 public:
  ProbeStep(const Build& build, const Declarations& declarations, const Evidence& evidence, MainLine& line)
      : build_(build),
        declarations_(declarations),
        evidence_(evidence),
        set_(line.set),
        probes_(line.probes) {}

  void Run() && {
    std::erase_if(probes_, [&](const auto& entry) {
      const Kernel* kernel = declarations_.KernelWithId(entry.first.first);
      return kernel == nullptr || !IsTimedAgainstItself(*kernel);
    });
    std::map<std::string, const Kernel*> unsettled;  // by revision
    RevisionKeys revisions;
    for (const Kernel& kernel : declarations_.kernels) {
      if (!IsTimedAgainstItself(kernel) || IsSettled(kernel)) continue;
      unsettled[kernel.revision] = &kernel;
      revisions.insert(KeyOfRevision(kernel.revision));
    }
    std::map<const Kernel*, KernelRows> rows;
    FileEntries receipts = evidence_.ReceiptsAt(revisions);
    // What came later must not change what this build handed on.
    std::erase_if(receipts, [&](const FileEntry* file) { return file->address.sequence > build_.settled; });
    for (const EvidenceFile* file : evidence_.Read(receipts)) {
      for (const Observation& row : file->observations().rows) {
        const RowRef ref{file, &row};
        const Kernel* const* kernel = FindOrNull(unsettled, row.detail().revision);
        if (kernel != nullptr && ref.is_witness() &&
            FitsHostClass(declarations_, ref.host(), row.origin->environment))
          rows[*kernel].by_host[ref.host()].push_back({ref});
      }
    }
    for (const auto& [kernel, own] : rows) {
      for (const auto& [host, counted] : own.by_host) Advance(*kernel, own, std::string(host));
    }
  }

 private:
  bool IsSettled(const Kernel& kernel) const {
    const std::set<std::string>& hosts = declarations_.HostsOf(kernel);
    return !hosts.empty() && std::ranges::all_of(hosts, [&](const std::string& host) {
      const FormerSelf* former = FindOrNull(probes_, std::pair(kernel.id, host));
      return kernel.NotApplicableOn(host) != nullptr ||
             (former != nullptr && former->kernel->revision == kernel.revision);
    });
  }

  void Advance(const Kernel& kernel, const KernelRows& rows, const std::string& host) {
    const FormerSelf* former = FindOrNull(probes_, std::pair(kernel.id, host));
    if ((former != nullptr && former->kernel->revision == kernel.revision) ||
        !AllPass(CasesOf(kernel, rows, Check::kParity, host, {}).unnamed))
      return;
    FormerSelf next{build_.name, std::make_shared<Kernel>(kernel), {}, FormerSelf::AcceptedBy(kernel), set_};
    if (former != nullptr && kernels::WithBaselineFrom(*kernel.probe, *former->kernel->probe).ok() &&
        !Passes(rows, host, *former, next))
      return;
    probes_[{kernel.id, host}] = std::move(next);
  }

  // If it does, `next` has its drift.
  bool Passes(const KernelRows& rows, const std::string& host, const FormerSelf& former,
              FormerSelf& next) const {
    Kernel judged = *next.kernel;
    const double usual = std::exchange(judged.thresholds.ratio, former.LimitFor(judged));
    const Cases timed =
        CasesOf(judged, rows, Check::kTiming, host, {.timed_against = former.kernel->revision});
    // Where the older source no longer runs, a waiver is the only way on.
    if (timed.unnamed.empty())
      return std::ranges::any_of(declarations_.waivers, [&](const Waiver& waiver) {
        return waiver.Covers(judged.id, host, Check::kTiming);
      });
    if (!AllPass(timed.unnamed)) return false;
    next.drift = DriftOf(timed.unnamed, former);
    if (std::ranges::any_of(next.drift,
                            [&](const auto& entry) { return entry.second > judged.thresholds.ratio; }))
      return false;
    // Where a slowdown was accepted, or the anchor was beaten, this source is the new anchor.
    std::erase_if(next.drift,
                  [&](const auto& entry) { return entry.second > usual || entry.second < 1 / usual; });
    return true;
  }

  const Build& build_;
  const Declarations& declarations_;
  const Evidence& evidence_;
  const std::string& set_;
  std::map<std::pair<std::string, std::string>, FormerSelf>& probes_;
};

}  // namespace

MainLine MainLine::After(const Step& step, const Evidence& evidence, const CheckoutDiff& diff) const {
  // Broken declarations ask for nothing, and would let all be forgotten.
  if (!step.declarations->rejected.empty()) return *this;
  const Build& build = step.build;
  MainLine next = WithRenames(step.declarations->RenamedSince(declarations.get()));
  next.declarations = step.declarations;
  next.set = step.set;
  next.rules = build.declarations.rules;
  CaseStep(step, evidence, *this, diff).ApplyTo(next.cases);
  for (const FileEntry* file : evidence.index().FilesOf(build.name)) {
    if (file->record != nullptr) next.last_runs[file->record->host] = build.name;
  }
  ProbeStep(build, *next.declarations, evidence, next).Run();
  if (undeclared == nullptr && next.declarations->undeclared) {
    next.undeclared = std::make_shared<std::vector<Kernel>>(*next.declarations->undeclared);
    next.set_of_undeclared = step.set;
  }
  next.has_results = has_results || build.contents.files > 0 || !next.cases.empty();
  return next;
}

std::string MainLine::LastRunOn(const std::string& host) const {
  const std::string* build = FindOrNull(last_runs, host);
  return build == nullptr ? "" : *build;
}

MainLine MainLine::WithRenames(const Renames& renames) const {
  MainLine next = *this;
  if (renames.empty()) return next;
  for (auto& [place, own] : next.cases) {
    const PastCases& list = *own.cases;
    // A new name may have run already. The old one's times are those to keep.
    PastCases renamed;
    for (const auto& past : list) {
      auto now = std::make_shared<const PastCase>(past->WithRenames(renames));
      if (KeyOfPast(now) != KeyOfPast(past)) renamed.push_back(std::move(now));
    }
    std::ranges::copy_if(list, std::back_inserter(renamed), [&](const auto& past) {
      const std::string& name = past->row_name.empty() ? past->result.name : past->row_name;
      return Renamed(renames, name) == name;
    });
    std::ranges::stable_sort(renamed, {}, KeyOfPast);
    renamed.erase(std::ranges::unique(renamed, {}, KeyOfPast).begin(), renamed.end());
    own = {std::make_shared<PastCases>(std::move(renamed))};
  }
  for (const auto& [place, former] : probes) {
    if (const std::string* id = FindOrNull(renames, place.first)) next.probes[{*id, place.second}] = former;
  }
  return next;
}

}  // namespace kernelgraph::ontology
