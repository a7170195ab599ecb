// What a probe found: plain values, from which receipts and reports are written.
#pragma once

#include <absl/time/time.h>

#include <array>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/backends/backends.h"

namespace kernelgraph::kernels {

// Sizes of a manifest that declares more than 2^31 elements.
struct HugeCase {
  std::string sizes;
  std::string why_untried;  // empty if it was tried
};

struct Interval {
  double low = 0;
  double high = 0;
};

enum class StopReason : uint8_t { kWithinLimit, kAboveLimit, kTimeBudget, kNoBaseline };

constexpr std::string_view NameOf(StopReason reason) {
  constexpr std::array kNames = {"within-limit", "above-limit", "time-budget", "no-baseline"};
  return kNames[static_cast<size_t>(reason)];
}

struct Timing {
  std::string sizes;   // "rows=64 cols=4096"
  double time_us = 0;  // the median, of one launch
  std::optional<double> baseline_us;
  std::optional<Interval> ratio;  // holds the median of time / baseline with 99.9% confidence
  double overhead_us = 0;         // of a launch that does nothing; the ratio's interval allows for it
  int samples = 0;                // of each
  StopReason stopped = StopReason::kNoBaseline;

  uint64_t buffer_bytes = 0;
  // With ProbeOptions::time_copy: the time of a copy on the device that moves as many bytes, half
  // of them read and half written.
  std::optional<double> copy_us;
};

// Where a probe's time went, by the wall clock.
struct Phases {
  absl::Duration start;  // of the children and the device
  absl::Duration compile;
  absl::Duration inputs;
  absl::Duration reference;
  absl::Duration launches;  // with the copying and the guards
  absl::Duration comparison;
  absl::Duration sanitizers;
  absl::Duration timing;
};

enum class ProbeVerdict : uint8_t { kProven, kFailed, kUnproven };

struct ProbeResult {
  Backend backend = Backend::kCuda;
  DeviceInfo device;
  std::string machine;  // MachineName()
  size_t device_index = 0;
  // Why the device may not run the kernel (see capability/capability.h). If set, nothing was run.
  std::optional<std::string> why_unsupported;
  std::optional<int> registers;
  std::set<std::string> compilers;  // see LoadReport::compiler

  uint64_t seed = 0;
  absl::Duration deadline;
  double ratio_limit = 0;
  bool is_replay = false;  // one case, which proves nothing

  size_t cases = 0;
  std::vector<Finding> findings;  // at most one of a kind for each variant
  // The Triton kernels that it launched, as FILE::NAME. A file of the manifest's has its path from there.
  std::set<std::string> launched;
  bool lacks_timings = false;  // the manifest asks for some, and the back end cannot time
  std::vector<HugeCase> huge_cases;
  std::vector<std::string> sanitized;  // the tools that ran on every variant
  // Why one that runs unasked did not. That leaves parity proven, and safety not.
  std::optional<std::string> why_unsanitized;
  bool lacks_sanitizer = false;  // that is why, so another host may do better
  // Over the cases of unit scale, the worst of any output; absent where undefined.
  std::optional<double> cos;
  std::optional<double> maxdiff;
  std::vector<Timing> timings;  // none after a finding
  int other_processes = 0;      // on the device, just before or after the timings, which then tell nothing
  Phases phases;

  // Unproven if it is unsupported or vacuous, or if a timing has no baseline or is too noisy to tell.
  ProbeVerdict verdict() const;
};

}  // namespace kernelgraph::kernels
