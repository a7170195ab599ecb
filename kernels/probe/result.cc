#include "kernels/probe/result.h"

#include <algorithm>

namespace kernelgraph::kernels {

ProbeVerdict ProbeResult::verdict() const {
  if (why_unsupported) return ProbeVerdict::kUnproven;
  const auto fails = [](const Finding& finding) { return IsFault(NameOf(finding.kind)); };
  const auto timings_stopped = [&](StopReason reason) {
    return std::ranges::count(timings, reason, &Timing::stopped);
  };
  if (std::ranges::any_of(findings, fails)) return ProbeVerdict::kFailed;
  if (other_processes > 0 && !timings.empty()) return ProbeVerdict::kUnproven;
  if (timings_stopped(StopReason::kAboveLimit) > 0) return ProbeVerdict::kFailed;
  const bool is_proven = findings.empty() && !why_unsanitized && !lacks_timings &&
                         timings_stopped(StopReason::kWithinLimit) == std::ssize(timings);
  return is_proven ? ProbeVerdict::kProven : ProbeVerdict::kUnproven;
}

}  // namespace kernelgraph::kernels
