#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/status.h"
#include "base/strings.h"
#include "kernels/manifest/baseline.h"
#include "ontology/declarations/owners.h"
#include "ontology/evidence/build_name.h"
#include "ontology/verdicts/baseline/case_comparison.h"
#include "ontology/verdicts/checks/checks.h"
#include "ontology/verdicts/launches.h"

namespace kernelgraph::ontology {
namespace {

constexpr std::string_view kProbeIt =
    "On each host that is missing, run `kernelgraph gate --probe --host NAME`.";
constexpr std::string_view kRunThem =
    "Run the missing tests and benchmarks on their hosts; `gate --list-missing --host NAME` prints them.";

// The kernel with a higher limit, if it has one against this former self.
std::optional<Kernel> WithAcceptedSlowdown(const Kernel& kernel, const std::optional<FormerSelf>& former) {
  if (!former || former->LimitFor(kernel) == kernel.thresholds.ratio) return std::nullopt;
  Kernel excused = kernel;
  excused.thresholds.ratio = former->LimitFor(kernel);
  return excused;
}

class CaseJudge {
 public:
  CaseJudge(const CheckContext& context, const Kernel& kernel, const KernelRows& rows, Check check,
            const std::string& host)
      : context_(context),
        kernel_(kernel),
        rows_(rows.On(host)),
        check_(check),
        host_(host),
        is_exempt_(check == Check::kTiming && kernel.exemption),
        has_former_self_(check == Check::kTiming && !is_exempt_ &&
                         context.options.ComparesToBaseline(kernel)),
        former_(has_former_self_ ? context.options.FormerSelfOf(kernel, host) : std::nullopt),
        former_self_(former_ ? former_->kernel.get() : nullptr),
        excused_(WithAcceptedSlowdown(kernel, former_)),
        options_{
            .compares_bare_times = context.baseline != nullptr && check == Check::kTiming &&
                                   kernel.probe == nullptr && !is_exempt_,
            .baseline_build = context.baseline == nullptr ? std::string_view() : context.baseline->build(),
            .timed_against = former_self_ == nullptr ? std::string_view() : former_self_->revision},
        cases_(CasesOf(excused_ ? *excused_ : kernel, rows, check, host, options_)) {
    if (context.baseline != nullptr) comparison_.emplace(*context.baseline, kernel, check, host, shortfalls_);
  }

  CheckResult Run() && {
    if (is_exempt_ &&
        (kernel_.exemption->hand_written_ptx || !std::ranges::all_of(rows_, &CountedRow::ambiguous)))
      return Exempted(*kernel_.exemption);
    const bool needs_names = !is_exempt_ && (!cases_.named.empty() || !PatternsFor(kernel_, check_).empty() ||
                                             (comparison_ && comparison_->had_cases()));
    // Tests do not stand in for a probe, or for a receipt that is there.
    const bool needs_numbers =
        !needs_names || HasNumbers() ||
        (kernel_.probe != nullptr && (check_ == Check::kParity || kernel_.probe->timing));
    if (needs_numbers) RequireNumbers();
    if (needs_names) {
      // A probe settles nothing else.
      result_.futile = result_.futile || shortfalls_.empty();
      RequireNames();
    }
    if (!needs_numbers && shortfalls_.empty() && check_ == Check::kParity) RequireLaunch();
    if (!needs_numbers && shortfalls_.empty()) RequireEntries(cases_.named);
    result_.attested = !needs_numbers && check_ == Check::kParity && shortfalls_.empty();
    Conclude();
    return std::move(result_);
  }

 private:
  bool HasNumbers() const {
    return std::ranges::any_of(rows_, [&](const CountedRow& ref) {
      const Observation& row = ref.row();
      return row.test == nullptr && (AspectsOf(row) & BitOf(AspectOf(check_))) != 0 &&
             !(options_.compares_bare_times && IsBareTime(row));
    });
  }

  // Takes note of the case, and returns the reading that decides it.
  const Reading& Decide(const Case& each) {
    result_.flaky = result_.flaky || each.IsFlaky();
    result_.reused = result_.reused || each.IsReused();
    return each.Deciding();
  }

  void Pass(std::string_view reason) { passes_.append(passes_.empty() ? "" : "; ").append(reason); }

  void Lack(const CheckResult& lack) {
    shortfalls_.push_back({lack.state, lack.reason, lack.remedy});
    result_.futile = result_.futile || lack.futile;
  }

  // A probe without a baseline of its own is timed against the kernel's former self, if that differs.
  void RequireNumbers() {
    if (has_former_self_ && (former_self_ == nullptr || former_self_->revision == kernel_.revision)) {
      const bool is_partly_known = former_self_ != nullptr && kernel_.has_outside_sources;
      Pass(fmt::format("{} since {}{}", former_self_ == nullptr ? "new" : "unchanged", SinceFormerSelf(),
                       is_partly_known ? ", but for files of the host's, which are not compared" : ""));
    } else if (has_former_self_ && (former_self_->probe == nullptr || cases_.unnamed.empty())) {
      Lack(NotTimedAgainstFormerSelf());
    } else if (cases_.unnamed.empty()) {
      Lack(context_.filter.Staleness(kernel_, host_, is_exempt_ ? Aspect::kAny : AspectOf(check_))
               .value_or(Unmeasured()));
    } else {
      JudgeUnnamed();
      if (shortfalls_.empty() && former_) RequireNoDrift();
      if (shortfalls_.empty()) RequireEntries(cases_.unnamed);
    }
  }

  std::string SinceFormerSelf() const {
    return former_ ? "build " + Abbreviated(former_->build) : comparison_->since();
  }

  void RequireNoDrift() {
    const double limit = former_->LimitFor(kernel_);
    for (const auto& [name, drift] : DriftOf(cases_.unnamed, *former_)) {
      if (drift <= limit) continue;
      shortfalls_.push_back(
          {.state = State::kFail,
           .reason =
               fmt::format("at {}, small slowdowns have added up to at least {:.2f}x its anchor (limit {}x)",
                           name, drift, limit),
           .remedy = kSpeedUp,
           .slowness = drift});
    }
  }

  void TakeNumbers(const Reading& reading) {
    const Observation& row = reading.ref().row();
    if (check_ == Check::kParity && row.maxdiff)
      result_.error = std::max(result_.error.value_or(0), std::abs(*row.maxdiff));
    if (!former_ || !(row.time_us > 0 && row.baseline_us > 0)) return;
    const Movement movement{NameOfCase(row), *row.baseline_us, *row.time_us};
    if (!result_.time || movement.size() > result_.time->size()) result_.time = movement;
  }

  // Each case, and what its probe found there.
  void AddFault(const Case& each, const Reading& deciding) {
    const Observation& row = deciding.ref().row();
    result_.faults.push_back(
        {fmt::format("{} {}", NameOfCase(row),
                     Join(row.detail().findings.value_or(std::vector<std::string>()), " ")),
         deciding.state(), check_ == Check::kTiming ? deciding.Severity() : 0, each.IsFlaky()});
  }

  // They cannot be listed, so the worst stands for all of its state.
  void JudgeUnnamed() {
    const Reading* worst = nullptr;
    size_t alike = 0;
    for (const Case& each : cases_.unnamed) {
      const Reading& deciding = Decide(each);
      if (comparison_ || context_.options.measures_errors) {
        for (const Reading& reading : each.readings()) TakeNumbers(reading);
      }
      if (deciding.state() != State::kPass) AddFault(each, deciding);
      if (worst != nullptr && deciding.status() < worst->status()) continue;
      alike = worst != nullptr && deciding.status() == worst->status() ? alike + 1 : 1;
      if (alike == 1 || deciding.Severity() > worst->Severity()) worst = &deciding;
    }
    const size_t cases = cases_.unnamed.size();
    if (worst->state() != State::kPass) {
      const std::string share = cases == 1 ? "" : fmt::format(" ({} of {})", alike, Counted(cases, "case"));
      Lack({worst->state(), worst->DescribeInFull() + share, worst->Remedy()});
      shortfalls_.back().flaky = std::ranges::all_of(result_.faults, &Fault::flaky);
      return;
    }
    const std::span<const Reading> first = cases_.unnamed.front().readings();
    const bool all_pass =
        cases == 1 && std::ranges::count(first, TestStatus::kPassed, &Reading::status) == std::ssize(first);
    Pass(worst->Describe());
    if (all_pass && first.size() > 1) Pass("the worst of " + Counted(first.size(), "row"));
  }

  CheckResult NotTimedAgainstFormerSelf() const {
    const absl::Status comparable =
        former_self_->probe == nullptr
            ? absl::FailedPreconditionError("it had no probe there")
            : kernels::WithBaselineFrom(*kernel_.probe, *former_self_->probe).status();
    if (comparable.ok())
      return {State::kMissing, "changed since " + SinceFormerSelf() + ", and not timed against it", kProbeIt};
    return {.reason = fmt::format("cannot be timed against {}: {}", SinceFormerSelf(), MessageOf(comparable)),
            .remedy =
                "For a kernel that cannot be compared with its former self, give a `timing.baseline` or a "
                "waiver.",
            .futile = true};
  }

  CheckResult Unmeasured() const {
    const std::string_view remedy = kernel_.probe == nullptr
                                        ? "Measure the missing cells on their hosts, and add the receipts."
                                        : kProbeIt;
    const auto any_receipt = [&](const auto& fits) {
      return std::ranges::any_of(
          rows_, [&](const RowRef& ref) { return ref.row().test == nullptr && fits(ref.row()); });
    };
    if (!any_receipt([](const Observation& /*row*/) { return true; }))
      return {State::kMissing, "no row from this host", remedy};
    if (kernel_.probe == nullptr || check_ != Check::kTiming)
      return {State::kMissing, fmt::format("no row from this host has {}", NameOf(check_)), remedy};
    if (!any_receipt([](const Observation& row) { return row.time_us.has_value(); })) {
      return {.reason = "not timed: a probe stops at a finding, and times only the sizes under `timing`",
              .futile = any_receipt([&](const Observation& row) { return IsOfProbe(kernel_, row); })};
    }
    return {
        .reason = "timed, but against no baseline",
        .remedy =
            "Give each probe that is timed a `timing.baseline`, or gate on a server with --baseline BUILD.",
        .futile = true};
  }

  // Tests may pass on a fallback. Only a run in which some of them passed can show that they did not.
  void RequireLaunch() {
    Evidence::Files runs;
    size_t passed = 0;
    for (const Case& each : cases_.named) {
      passed += each.Deciding().state() == State::kPass ? 1 : 0;
      for (const Reading& reading : each.readings()) {
        const EvidenceFile* file = reading.ref().file;
        if (file->record != nullptr && reading.state() == State::kPass && std::ranges::count(runs, file) == 0)
          runs.push_back(file);
      }
    }
    if (runs.empty() || kernel_.functions.empty()) return;
    // On a host of another back end, the kernel has other code. All that is known is that it launches
    // something.
    const HostClass* host = FindOrNull(context_.declarations.host_classes, host_);
    const std::vector<KernelFunction> any = {{.backend = host == nullptr ? "" : AsciiLower(host->backend)}};
    const bool has_other_code = std::ranges::all_of(kernel_.functions, [&](const KernelFunction& function) {
      return !any[0].backend.empty() && !function.RunsOn(any[0].backend);
    });
    const Sighting seen = Sighting::Of(has_other_code ? any : kernel_.functions, runs, context_.declarations);
    for (const FunctionLaunches* launch : seen.launches) launched_.insert(launch->name);
    if (seen.kind == Sighting::Kind::kNotObserved)
      Pass(fmt::format("launches were not observed ({})", seen.why_not_observed));
    if (seen.kind != Sighting::Kind::kNotLaunched) return;
    Lack({State::kMissing, fmt::format("its {} passed, but it was never launched", Counted(passed, "test")),
          "Have the tests reach each kernel on its host's device, and not a fallback; `kernelgraph coverage` "
          "shows what they launched."});
  }

  void RequireEntries(std::span<const Case> cases) {
    std::set<std::string> unmeasured = kernel_.entries;
    std::erase_if(unmeasured, [&](const std::string& entry) { return launched_.contains(entry); });
    for (const Case& each : cases) {
      for (const Reading& reading : each.readings()) {
        if (unmeasured.empty()) return;
        const Observation& row = reading.ref().row();
        for (const std::string& entry : row.detail().entries) unmeasured.erase(entry);
        // A receipt's row that names no entry can only be of the kernel's sole one.
        if (row.test == nullptr && row.detail().entries.empty() && kernel_.entries.size() == 1) return;
      }
    }
    if (unmeasured.empty()) return;
    Lack({State::kMissing,
          "no row measures the entry " + ListOf(std::vector(unmeasured.begin(), unmeasured.end())),
          R"(Measure every entry that kernel.json declares, and name it in the row's "entry".)"});
  }

  void RequireNames() {
    const size_t earlier = shortfalls_.size();
    size_t passed = 0;
    size_t allowed = 0;
    for (const Case& each : cases_.named) {
      const Reading& deciding = Decide(each);
      if (deciding.state() == State::kMissing && kernel_.results.MaySkip(*deciding.test(), check_, host_)) {
        ++allowed;
      } else if (deciding.state() != State::kPass) {
        shortfalls_.push_back({.state = deciding.state(),
                               .reason = deciding.DescribeInFull(),
                               .remedy = deciding.Remedy(),
                               .name = std::string(each.name()),
                               .test = deciding.test(),
                               .flaky = each.IsFlaky()});
      } else {
        ++passed;
        if (comparison_) comparison_->Compare(each);
      }
    }
    FindAbsent();
    if (!cases_.named.empty()) WaiveTests();
    if (cases_.named.empty() && shortfalls_.size() > earlier) ExplainByStaleness(shortfalls_[earlier].remedy);
    if (comparison_ && shortfalls_.size() == earlier) comparison_->FindHoles(cases_);
    if (shortfalls_.size() == earlier && (passed > 0 || waived_.empty())) SumUpNames(passed, allowed);
    if (!comparison_) return;
    result_.flaky = result_.flaky || comparison_->flaky;
    result_.removed_cases = std::move(comparison_->removed_cases);
    if (comparison_->largest_movement) result_.time = comparison_->largest_movement;
    if (comparison_->had_cases() || shortfalls_.size() == earlier)
      result_.new_cases = std::move(comparison_->new_cases);
  }

  void FindAbsent() {
    std::vector<const NamePattern*> barren;
    for (const NamePattern& pattern : PatternsFor(kernel_, check_)) {
      if (cases_.Has(pattern) || kernel_.results.MaySkip(pattern, check_, host_)) continue;
      barren.push_back(&pattern);
      shortfalls_.push_back(
          {State::kMissing,
           fmt::format("no {} from this host matches {}", NounOf(check_), Quoted(pattern.text())), kRunThem,
           pattern.text()});
    }
    if (comparison_) comparison_->FindAbsent(cases_, barren);
  }

  void WaiveTests() {
    for (const Waiver& waiver : context_.declarations.waivers) {
      if (waiver.tests.empty() || !waiver.Covers(kernel_.id, host_, check_)) continue;
      const std::string day = absl::FormatCivilTime(waiver.expires);
      std::erase_if(shortfalls_, [&](Shortfall& shortfall) {
        const auto covers = [&](const NamePattern& pattern) {
          return shortfall.test != nullptr ? pattern.Matches(*shortfall.test)
                                           : pattern.Covers(NamePattern(shortfall.name));
        };
        if (shortfall.name.empty() || std::ranges::none_of(waiver.tests, covers)) return false;
        if (waiver.expires < context_.options.today) {
          shortfall.reason += "; its waiver ended on " + day;
          return false;
        }
        waived_.push_back(fmt::format("until {}: {}; otherwise {}: {}", day, waiver.reason,
                                      NameOf(shortfall.state), shortfall.reason));
        return true;
      });
    }
  }

  void ExplainByStaleness(std::string_view remedy) {
    const std::optional<CheckResult> stale = context_.filter.Staleness(kernel_, host_, AspectOf(check_));
    if (stale && shortfalls_.front().state != State::kStale)
      shortfalls_.push_back({State::kStale, stale->reason, remedy});
  }

  void SumUpNames(size_t passed, size_t allowed) {
    const std::string skips = allowed == 0 ? "" : fmt::format("; {} allowed", Counted(allowed, "skip"));
    const std::string counted = Counted(passed, NounOf(check_));
    if (passed == 0) {
      return Lack({State::kMissing, fmt::format("no {} ran{}", NounOf(check_), skips),
                   "Where a kernel cannot run at all, declare it `not_applicable` there."});
    }
    if (check_ == Check::kParity) {
      Pass(fmt::format("attested by {}{}", Counted(passed, "passing test"), skips));
    } else if (!comparison_) {
      return Lack({State::kMissing, counted + " timed, but against no baseline",
                   "Gate main with a server or --data, where the baseline is then found; --accept-changes "
                   "lets the first times pass. Or name one with --baseline or --baseline-files."});
    } else if (!comparison_->slowest.empty()) {
      Pass(fmt::format("{}; at worst, {}{}", counted, comparison_->slowest, skips));
    } else {
      comparison_->RequireTimes(passed);
      Pass(counted +
           (comparison_->new_cases.size() < passed ? ", unchanged since " + comparison_->since() : "") +
           skips);
    }
    if (comparison_ && !comparison_->new_cases.empty())
      Pass(fmt::format("new since {}: {}", comparison_->since(), ListOf(comparison_->new_cases, 3)));
  }

  // Of the worst state, it spells out each shortfall without a name, and the worst with one.
  void Conclude() {
    std::ranges::stable_sort(shortfalls_, {}, [](const Shortfall& shortfall) {
      return std::tuple(shortfall.state, !shortfall.name.empty(), -shortfall.severity);
    });
    result_.state = shortfalls_.empty() ? State::kPass : shortfalls_.front().state;
    if (shortfalls_.empty()) result_.reason = std::move(passes_);
    if (shortfalls_.empty() && !waived_.empty()) {
      result_.state = State::kWaived;
      result_.reason = ListOf(waived_, 1) + (result_.reason.empty() ? "" : "; else " + result_.reason);
    }
    for (const Shortfall& each : shortfalls_)
      result_.faults.push_back({each.name, each.state, each.slowness, each.flaky});
    const Shortfall* worst_named = nullptr;
    std::vector<std::string> likewise;
    for (const Shortfall& shortfall : shortfalls_) {
      const bool is_spelt_out = worst_named == nullptr;
      if (worst_named == nullptr && !shortfall.name.empty()) worst_named = &shortfall;
      if (!shortfall.name.empty() && shortfall.is_to_run && worst_named->state != State::kFail)
        result_.to_run.push_back(shortfall.name);
      if (shortfall.state != result_.state) continue;
      if (is_spelt_out) {
        result_.reason += (result_.reason.empty() ? "" : "; ") + shortfall.reason;
        result_.remedy = shortfall.remedy;
      } else if (shortfall.name != worst_named->name) {
        likewise.push_back(shortfall.name);
      }
    }
    if (!likewise.empty()) result_.reason += "; likewise " + ListOf(likewise, 3);
    if (result_.flaky) result_.reason += "; flaky: one case has both passed and failed";
  }

  const CheckContext& context_;
  const Kernel& kernel_;
  const std::span<const CountedRow> rows_;
  const Check check_;
  const std::string& host_;
  const bool is_exempt_;
  const bool has_former_self_;              // whether the baseline's sources decide its timing
  const std::optional<FormerSelf> former_;  // absent if it is new
  const Kernel* former_self_;
  const std::optional<Kernel> excused_;
  const CaseOptions options_;
  const Cases cases_;
  std::vector<Shortfall> shortfalls_;
  std::optional<CaseComparison> comparison_;
  StringSet launched_;  // the names of its functions that its tests have launched
  std::string passes_;
  std::vector<std::string> waived_;  // what is said of each test that a waiver covers
  CheckResult result_;
};

}  // namespace

CheckResult JudgeCases(const CheckContext& context, const Kernel& kernel, const KernelRows& rows, Check check,
                       const std::string& host) {
  return CaseJudge(context, kernel, rows, check, host).Run();
}

}  // namespace kernelgraph::ontology
