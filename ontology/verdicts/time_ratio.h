// The one rule for timing. Every kind of baseline gives a ratio with an interval: a number in the row, an
// older source that a probe ran beside the kernel, or an older build's runs of the same case.
//
// A build's slow run is its slowest once the slowest fifth is left out. Standard errors come from Google
// Benchmark's repetitions, pytest-benchmark's rounds and nvbench's samples. Each file is one run, and its
// copies are the same run. Where a file times a case in several rows, the build takes the slowest and the
// baseline the median.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "ontology/verdicts/report.h"

namespace kernelgraph::ontology {

struct TimeRatio {
  double time_us = 0;
  double baseline_us = 0;
  // The least and the most that their ratio may be, given the noise.
  double low = 0;
  double high = 0;

  double value() const { return time_us / baseline_us; }
  // Noise can withhold a verdict, but never grant a pass.
  State Against(double limit) const {
    if (low > limit) return State::kFail;
    return high <= limit ? State::kPass : State::kInconclusive;
  }
  // "0.98 to 1.31".
  std::string DescribeInterval(double limit) const;
  // `interval` may be empty.
  std::string Describe(double limit, std::string_view interval) const;
};

// A case passes if most of the runs that vote do, and fails if half of them do.
State ByMajority(size_t passing, size_t failing, size_t voting);

struct TimedRun {
  double time_us = 0;         // finite, and above 0
  double relative_error = 0;  // the standard error within the run, as a fraction of the time
};

struct RunComparison {
  State state = State::kInconclusive;
  bool flaky = false;  // some runs pass and some fail
  TimeRatio ratio;     // of the typical runs
};

// A run's interval reaches from its ratio to the baseline's slow runs up to that to the baseline's typical
// run, with two standard errors to spare at each end.
//
// Neither `runs` nor `baseline` is empty. `peers` are further runs of the baseline's sources, in other
// builds; they only tell of the noise.
RunComparison CompareRuns(std::span<const TimedRun> runs, std::span<const TimedRun> baseline,
                          std::span<const TimedRun> peers, double limit);

}  // namespace kernelgraph::ontology
