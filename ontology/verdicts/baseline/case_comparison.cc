#include "ontology/verdicts/baseline/case_comparison.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/strings.h"
#include "ontology/declarations/owners.h"
#include "ontology/evidence/build_name.h"

namespace kernelgraph::ontology {
namespace {

Shortfall OfBaseline(State state, std::string reason, std::string name = "") {
  return {.state = state,
          .reason = std::move(reason),
          .remedy =
              "Give the baseline its results, or name a --baseline that has them. If main has never had any, "
              "pass --accept-changes.",
          .name = std::move(name),
          .is_to_run = false};
}

std::string BuildWords(const std::string& build) { return "build " + Abbreviated(build); }

}  // namespace

CaseComparison::CaseComparison(const BaselineView& baseline, const Kernel& kernel, Check check,
                               const std::string& host, std::vector<Shortfall>& shortfalls)
    : baseline_(baseline),
      kernel_(kernel),
      check_(check),
      host_(host),
      shortfalls_(shortfalls),
      before_(baseline.CasesAt(kernel, check, host)),
      required_(baseline.RequiredAs(kernel, check, host)),
      since_(baseline.build().empty() ? "the start of main" : BuildWords(baseline.build())) {}

void CaseComparison::Compare(const Case& now) {
  const std::string& name = now.readings().front().test()->name;
  const auto found = std::ranges::lower_bound(
      before_, name, {}, [](const auto& past) -> const std::string& { return past->result.name; });
  const PastCase* before = found != before_.end() && (*found)->result.name == name ? found->get() : nullptr;
  // Main has had all its chances to time it, so nothing would ever make up for their lack.
  if (before == nullptr || (check_ == Check::kTiming && before->times.empty() &&
                            (baseline_.was_found() || WasExcused(before->result)))) {
    new_cases.push_back(name);
    return;
  }
  const size_t earlier_shortfalls = shortfalls_.size();
  if (check_ == Check::kTiming && !(now.IsReused() && baseline_.IsUnchanged(kernel_))) {
    for (const auto& [device, runs] : now.RunsByDevice(/*as_baseline=*/false))
      CompareTimes(now, device, runs, *before);
  }
  const TestResult& result = *now.Deciding().test();
  const std::set<std::string> devices =
      shortfalls_.size() > earlier_shortfalls ? before->devices : now.Devices();
  for (const std::string& device : before->devices) {
    if (devices.contains(device) || kernel_.results.MaySkip(result, check_, host_) ||
        !baseline_.FitsHost(host_, device))
      continue;
    shortfalls_.push_back({State::kMissing,
                           fmt::format("{} ran on {} in {}, and not here", name, Quoted(device),
                                       baseline_.was_found() ? "main" : since_),
                           "Run on each device model that the baseline has, or narrow the host's `device`.",
                           name});
  }
  for (Shortfall& shortfall : std::span(shortfalls_).subspan(earlier_shortfalls)) shortfall.test = &result;
}

// Whether the baseline skipped it, and was free to.
bool CaseComparison::WasExcused(const TestResult& then) const {
  return then.status == TestStatus::kSkipped &&
         (required_ == nullptr || !TakesResult(*required_, then, check_) ||
          required_->results.MaySkip(then, check_, host_));
}

void CaseComparison::CompareTimes(const Case& now, const std::string& device, std::span<const TimedRun> runs,
                                  const PastCase& before) {
  const std::string name(now.name());
  const PastTimes* past = FindOrNull(before.times, device);
  if (past == nullptr && baseline_.was_found() && baseline_.IsTimingNew(kernel_, host_))
    return new_cases.push_back(name);
  if (past == nullptr) {
    const TestResult& then = before.result;
    const std::string cause = then.status == TestStatus::kPassed
                                  ? "ran on another device, " + Quoted(then.device)
                                  : DescribeTest(then);
    shortfalls_.push_back(
        OfBaseline(State::kInconclusive,
                   fmt::format("{} cannot be compared with {}, where it {}", name, since_, cause), name));
    return;
  }
  const TimeComparison comparison = CompareWithPast(runs, *past, kernel_, *now.Deciding().test());
  const TimeRatio& ratio = comparison.ratio;
  const auto is_of_last = [&](const Reading& reading) {
    return reading.ref().file->build == past->last.build;
  };
  // A time that has passed on main is not in doubt against itself.
  const bool is_itself =
      baseline_.was_found() && now.IsReused() && std::ranges::any_of(now.readings(), is_of_last);
  if (is_itself && comparison.state != State::kFail) return;

  const std::string interval = comparison.state == State::kInconclusive
                                   ? ratio.DescribeInterval(comparison.limit) + " with the noise"
                                   : "";
  std::string reason = fmt::format("{} is {}", name, ratio.Describe(comparison.limit, interval));
  if (comparison.is_against_anchor) {
    reason += fmt::format(", which is its anchor at {}, so small slowdowns have added up",
                          BuildWords(comparison.against->build));
  } else if (baseline_.was_found()) {
    reason += " at " + BuildWords(comparison.against->build);
  }
  flaky = flaky || comparison.flaky;
  const Movement movement{name, CompareRuns(runs, past->last.runs, {}, 1).ratio.baseline_us, ratio.time_us};
  if (!largest_movement || movement.size() > largest_movement->size()) largest_movement = movement;
  if (comparison.state == State::kPass) {
    if (ratio.value() > slowest_ratio_) slowest = reason;
    slowest_ratio_ = std::max(slowest_ratio_, ratio.value());
    return;
  }
  const bool is_noise = comparison.state == State::kInconclusive;
  shortfalls_.push_back(
      {.state = comparison.state,
       .reason = is_noise ? "too noisy to tell: " + reason : reason,
       .remedy =
           is_noise ? "Time the noisy cases again, with more repetitions or on a quieter machine." : kSpeedUp,
       .name = name,
       .severity = ratio.value(),
       .slowness = ratio.time_us,
       .flaky = comparison.flaky});
}

void CaseComparison::FindAbsent(const Cases& now, std::span<const NamePattern* const> barren) {
  for (const auto& before : before_) {
    const TestResult& then = before->result;
    const auto stands_for_it = [&](const NamePattern* pattern) { return pattern->Matches(then); };
    // A module that was skipped as a whole is back as its tests.
    if (now.Find(then.name) != nullptr || then.is_module || before->is_excused ||
        kernel_.results.MaySkip(then, check_, host_) || std::ranges::any_of(barren, stands_for_it))
      continue;
    if (baseline_.WasRemoved(*before, kernel_, host_)) {
      removed_cases.push_back(then.name);
      continue;
    }
    shortfalls_.push_back(
        {State::kMissing, fmt::format("{} is in {}, and absent here", then.name, BuildWords(before->build)),
         "Add the results that the baseline has and this build lacks. What is gone for good "
         "goes under `allow_skip`, and what has a new name under `renamed`.",
         then.name});
    shortfalls_.back().test = &then;
  }
}

void CaseComparison::FindHoles(const Cases& now) {
  // RequireTimes() speaks of a baseline that has no times at all.
  if (required_ == nullptr || baseline_.was_found() || (!had_cases() && check_ == Check::kTiming)) return;
  const auto lacks = [&](const std::string& name, const std::string& what) {
    shortfalls_.push_back(OfBaseline(
        State::kMissing, fmt::format("{} has no {} from this host{}", since_, NounOf(check_), what), name));
    new_cases.clear();
  };
  const NamePatterns& patterns = PatternsFor(*required_, check_);
  if (!had_cases() && patterns.empty() && PatternsFor(kernel_, check_).empty() && required_->probe == nullptr)
    lacks(kernel_.id, "");
  for (const NamePattern& pattern : patterns) {
    const auto matches = [&](const auto& past) { return pattern.Matches(past->result); };
    if (now.Has(pattern) && std::ranges::none_of(before_, matches) &&
        !required_->results.MaySkip(pattern, check_, host_))
      lacks(pattern.text(), fmt::format(" that matches {}, though it required one", Quoted(pattern.text())));
  }
}

void CaseComparison::RequireTimes(size_t passed) {
  if (!before_.empty() || baseline_.IsTimingNew(kernel_, host_)) return;
  shortfalls_.push_back(OfBaseline(State::kMissing, fmt::format("{} timed, but {} has none from this host",
                                                                Counted(passed, NounOf(check_)), since_)));
}

}  // namespace kernelgraph::ontology
