#pragma once

#include <absl/status/statusor.h>

#include <map>
#include <set>
#include <string>
#include <vector>

#include "kernels/probe/judge.h"

namespace kernelgraph::kernels {

// A loaded kernel, and all that it takes to try it. What it refers to has to outlive it.
struct TestBed {
  const Manifest& manifest;
  const LaunchRule& launch;
  Callee callee;
  Sandbox& device;
  bool guard_pages;
  absl::Duration deadline;
  Oracle& oracle;
  Phases& phases;
  bool is_library = false;         // whose host code may remember what it was called with
  bool is_call_on_stream = false;  // a library, of which only the work on its stream is timed
  bool is_simulated = false;       // see BackendSpec::is_simulator
};

struct TrialOptions : JudgeOptions {
  // Keeps buffers away from the unmapped pages, to see what else is wrong with a kernel that touches them.
  bool spare_pages = false;
};

struct TrialOutcome : Judgement {
  std::optional<FindingKind> fatal;  // the one that left no results, and may have ended the child
  std::set<std::string> launched;    // see CallReport
};

// Runs one case: twice with the buffers after an unmapped page, twice with them before one, with each by
// itself at its least alignment, and once right after calls with other values at the same addresses.
// An autotuned kernel then runs in each of its other configurations. A simulator needs only one launch of
// those.
absl::StatusOr<TrialOutcome> RunTrial(const TestBed& bed, const Case& probe_case, TrialOptions options);

// `fault` is a status for which IsKernelFault() holds.
Finding FindingFromFault(const absl::Status& fault, absl::Duration deadline);

}  // namespace kernelgraph::kernels
