#include "ontology/verdicts/noise.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace kernelgraph::ontology {
namespace {

std::vector<TimedRun> FastestFirst(std::span<const TimedRun> runs, std::span<const TimedRun> more = {}) {
  std::vector<TimedRun> sorted(runs.begin(), runs.end());
  sorted.insert(sorted.end(), more.begin(), more.end());
  std::ranges::sort(sorted, {},
                    [](const TimedRun& run) { return std::pair(run.time_us, run.relative_error); });
  return sorted;
}

// The factor by which the ratio of two runs may be off.
double MarginOf(const TimedRun& run, const TimedRun& other) {
  return std::exp(2 * std::hypot(run.relative_error, other.relative_error));
}

}  // namespace

RunComparison CompareRuns(std::span<const TimedRun> runs, std::span<const TimedRun> baseline,
                          std::span<const TimedRun> peers, double limit) {
  // Of two middle runs, each side takes the one that makes a pass harder.
  const TimedRun typical = FastestFirst(baseline)[(baseline.size() - 1) / 2];
  const TimedRun middle = FastestFirst(runs)[runs.size() / 2];
  // The slowest fifth is left out, or one disturbed run would blunt the comparison for good.
  const std::vector<TimedRun> seen = FastestFirst(baseline, peers);
  const TimedRun slow =
      std::ranges::max(typical, seen[seen.size() - 1 - seen.size() / 5], {}, &TimedRun::time_us);

  const auto least_ratio = [&](const TimedRun& run) {
    return run.time_us / slow.time_us / MarginOf(run, slow);
  };
  const auto most_ratio = [&](const TimedRun& run) {
    return run.time_us / typical.time_us * MarginOf(run, typical);
  };
  const size_t passing =
      std::ranges::count_if(runs, [&](const TimedRun& run) { return most_ratio(run) <= limit; });
  const size_t failing =
      std::ranges::count_if(runs, [&](const TimedRun& run) { return least_ratio(run) > limit; });

  RunComparison comparison{.flaky = passing > 0 && failing > 0,
                           .time_us = middle.time_us,
                           .baseline_us = typical.time_us,
                           .ratio_low = least_ratio(middle),
                           .ratio_high = most_ratio(middle)};
  if (2 * passing > runs.size()) comparison.outcome = Outcome::kPass;
  if (2 * failing >= runs.size()) comparison.outcome = Outcome::kFail;
  return comparison;
}

}  // namespace kernelgraph::ontology
