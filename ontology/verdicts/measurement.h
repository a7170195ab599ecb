// The numbers of one row, set against the limits of one check. Limits come from the declarations; a
// producer's own "fail" is believed, and its "pass" is not.
//
// A row that does not fail is in doubt if it has half the numbers, or one that is not a number; a time or
// baseline that is not above 0; a cos above 1.001; an interval that reaches past the limit; the finding
// `vacuous`; `tree_dirty_paths` above 0; or a name that fits several kernels. With `foreign_gpu_procs` its
// times can neither pass nor fail, since the other process may have slowed either side. Half the numbers are
// enough to fail. A probe's rows go by their findings and timing interval, since their revision covers the
// tolerances.
#pragma once

#include <cstdint>
#include <string>

#include "ontology/declarations/kernel.h"
#include "ontology/evidence/observation.h"
#include "ontology/verdicts/time_ratio.h"

namespace kernelgraph::ontology {

class Measurement {
 public:
  // `check` is parity or timing, and the row a receipt's. The row and the kernel have to outlive this.
  Measurement(Check check, const Kernel& kernel, const Observation& row, bool name_is_ambiguous);

  // Whether the row has nothing for this check. If so, it has no status.
  bool is_silent() const { return cause_ == Cause::kSilent; }
  TestStatus status() const;

  // The numbers beside their limits, or the doubt.
  std::string Describe() const;

  // Larger is nearer to failing, or further past the limit. It picks the row to show.
  double Severity() const;

 private:
  // In the order of their statuses.
  enum class Cause : uint8_t {
    kSilent,
    kWithinLimits,
    kAmbiguousName,
    kDirtyTree,
    kSharedGpu,
    kUnreadable,
    kHalfTheNumbers,
    kImpossibleNumber,
    kNoise,
    kWeakProbe,
    kPastLimit,
    kProducerFailed,
    kFindings,
  };

  Cause ParityCause() const;
  Cause TimingCause() const;
  bool CosFails() const;
  bool MaxdiffFails() const;
  TimeRatio Ratio() const;
  std::string ParityNumbers() const;
  std::string TimingNumbers() const;

  Check check_;
  const Kernel* kernel_;
  const Observation* row_;
  Cause cause_;
};

// Whether the kernel's own probe wrote the row. Its revision covers the probe's tolerances, so the
// row goes by its findings and its timing interval.
bool IsOfProbe(const Kernel& kernel, const Observation& row);

// Whether the row is within the limits by its numbers alone, a probe's without a finding, or a test that
// passed, which is all that the v1 facts ask.
bool ShowsParity(const Kernel& kernel, const Observation& row);
bool ShowsTiming(const Kernel& kernel, const Observation& row);

}  // namespace kernelgraph::ontology
