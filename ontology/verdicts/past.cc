#include "ontology/verdicts/past.h"

#include <algorithm>

#include "ontology/declarations/owners.h"

namespace kernelgraph::ontology {
namespace {

TimeComparison CompareWithTime(std::span<const TimedRun> runs, const PastTime& then,
                               std::span<const TimedRun> peers, const Kernel& kernel,
                               const TestResult& result) {
  const double usual = kernel.thresholds.ratio;
  TimeComparison comparison{CompareRuns(runs, then.runs, peers, usual), usual, &then};
  if (comparison.state == State::kPass) return comparison;
  for (const AcceptedSlowdown& slowdown : kernel.results.accepted_slowdowns) {
    const bool is_new = then.accepted == nullptr || !then.accepted->contains(slowdown.Key());
    if (is_new && AnyMatches(slowdown.benchmarks, result))
      comparison.limit = std::max(comparison.limit, slowdown.ratio);
  }
  if (comparison.limit == usual) return comparison;
  return {CompareRuns(runs, then.runs, peers, comparison.limit), comparison.limit, &then, false, true};
}

}  // namespace

PastCase PastCase::Of(const Case& each, const PastTime& time, RunTallies& tallies) {
  const Reading& deciding = each.Deciding();
  const Observation& row = deciding.ref().row();
  PastCase past{row.test == nullptr ? row.name : "", *deciding.test(), time.build, each.Devices()};
  for (auto& [device, runs] : each.RunsByDevice(/*as_baseline=*/true))
    past.times[device].last = {time.build, std::move(runs), time.accepted};
  past.runs = tallies.Behind(each);
  return past;
}

TestResult Renamed(const Renames& renames, const TestResult& result) {
  TestResult now = result;
  now.name = Renamed(renames, result.name);
  now.spelling = Renamed(renames, result.spelling);
  now.family = Renamed(renames, result.family);
  // An entry for one test may move it to another suite.
  if (result.name.starts_with(result.family) && !now.name.starts_with(now.family))
    now.family = now.name.substr(0, result.is_benchmark ? now.name.find('/') : now.name.rfind('.'));
  return now;
}

PastCase PastCase::WithRenames(const Renames& renames) const {
  PastCase now = *this;
  if (row_name.empty()) {
    now.result = Renamed(renames, result);
  } else {
    now.row_name = Renamed(renames, row_name);
  }
  return now;
}

TimeComparison CompareWithPast(std::span<const TimedRun> runs, const PastTimes& past, const Kernel& kernel,
                               const TestResult& result) {
  TimeComparison last = CompareWithTime(runs, past.last, past.peers, kernel, result);
  if (!past.anchor || past.anchor->build == past.last.build) return last;
  TimeComparison anchor = CompareWithTime(runs, *past.anchor, {}, kernel, result);
  anchor.is_against_anchor = true;
  last.needs_acceptance = anchor.needs_acceptance = last.needs_acceptance || anchor.needs_acceptance;
  return anchor.state < last.state ? anchor : last;
}

std::shared_ptr<const StringSet> FormerSelf::AcceptedBy(const Kernel& kernel) {
  auto keys = std::make_shared<StringSet>();
  for (const AcceptedSlowdown& slowdown : kernel.results.accepted_slowdowns) keys->insert(slowdown.Key());
  return keys;
}

double FormerSelf::LimitFor(const Kernel& now) const {
  double limit = now.thresholds.ratio;
  for (const AcceptedSlowdown& slowdown : now.results.accepted_slowdowns) {
    const bool is_new = !accepted->contains(slowdown.Key());
    if (is_new && AnyMatches(slowdown.benchmarks, {.name = now.id})) limit = std::max(limit, slowdown.ratio);
  }
  return limit;
}

std::map<std::string, double> DriftOf(std::span<const Case> timed, const FormerSelf& former) {
  std::map<std::string, std::vector<double>> ratios;
  for (const Case& each : timed) {
    for (const Reading& reading : each.readings()) {
      const Observation& row = reading.ref().row();
      if (!row.time_us || !(row.baseline_us > 0) || reading.state() != State::kPass) continue;
      // Only what noise cannot explain, or that of many changes would add up too.
      const double ratio = *row.time_us / *row.baseline_us;
      const ObservationDetail& detail = row.detail();
      ratios[NameOfCase(row)].push_back(
          std::min(std::max(1.0, detail.ratio_low.value_or(ratio)), detail.ratio_high.value_or(ratio)));
    }
  }
  std::map<std::string, double> drift;
  for (auto& [name, all] : ratios) {
    std::ranges::sort(all);
    const double* so_far = FindOrNull(former.drift, name);
    drift[name] = all[all.size() / 2] * (so_far == nullptr ? 1 : *so_far);
  }
  return drift;
}

}  // namespace kernelgraph::ontology
