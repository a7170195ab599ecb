// Sets the times of one case against those that it had at the baseline.
//
// A run passes if it is within the limit of the baseline's typical run, and fails if it is past the limit
// of even the baseline's slow runs. Both have to hold with two standard errors to spare. In between lies
// the noise seen between runs, where it is inconclusive. So noise can withhold a verdict, but never grant a
// pass. The case passes if most of its runs do, and fails if half of them do.
#pragma once

#include <span>

#include "ontology/verdicts/measurement.h"

namespace kernelgraph::ontology {

struct TimedRun {
  double time_us = 0;         // finite, and above 0
  double relative_error = 0;  // the standard error within the run, as a fraction of the time
};

struct RunComparison {
  Outcome outcome = Outcome::kInconclusive;
  bool flaky = false;  // some runs pass and some fail
  // Of the typical runs.
  double time_us = 0;
  double baseline_us = 0;
  // The least and the most that their ratio may be, given the noise.
  double ratio_low = 0;
  double ratio_high = 0;

  double ratio() const { return time_us / baseline_us; }
};

// Neither `runs` nor `baseline` is empty. `peers` are further runs of the baseline's sources, in other
// builds; they only tell of the noise.
RunComparison CompareRuns(std::span<const TimedRun> runs, std::span<const TimedRun> baseline,
                          std::span<const TimedRun> peers, double limit);

}  // namespace kernelgraph::ontology
