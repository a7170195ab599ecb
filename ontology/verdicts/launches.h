// What the launches of a build's runs say of its kernels (see docs/runs.md).
//
// A kernel's functions are its `entries`, the kernel functions in its `sources`, and those of the `inventory`
// that it covers. A skip on the host counts against an undeclared function, unless the test passed in another
// run. A launch attests neither of two functions that have one name in different files. Only template
// instances that were launched are known. A command that runs only benchmarks is not observed.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "ontology/declarations/owners.h"
#include "ontology/verdicts/past.h"
#include "ontology/verdicts/selection.h"

namespace kernelgraph::ontology {

// What some runs on one host have seen of some functions. Only launches on the host's own devices count.
struct Sighting {
  // Of several runs, the last of these that any has is taken.
  enum class Kind : uint8_t {
    kNoRun,
    kNotObserved,  // no run could have shown a launch
    kNotLaunched,
    kLaunched,
  };

  static Sighting Of(std::span<const KernelFunction> functions, const Evidence::Files& runs,
                     const Declarations& declarations);

  Kind kind = Kind::kNoRun;
  std::string why_not_observed;
  // They point into the runs.
  std::vector<const FunctionLaunches*> launches;
};

// The runs on the host that count for a kernel, each by its first row. So one without results is not among
// them.
std::vector<CountedRow> RunsFor(const Kernel& kernel, const std::string& host, const Selection& selection,
                                const RowFilter& filter);

// The parity of a function of the `inventory` that no declaration covers.
CheckResult JudgeByLaunches(const Kernel& kernel, const std::string& host, const Declarations& declarations,
                            const Selection& selection, const RowFilter& filter);

// The same of a Triton function, if a probe has launched it on the host.
std::optional<CheckResult> JudgeByProbes(const Kernel& kernel, const std::string& host,
                                         const Declarations& declarations, const Selection& selection);

struct FunctionCoverage {
  std::string kernel;  // its id; empty for a function that was launched, and that no source here defines
  KernelFunction function;
  std::string host;
  Sighting sighting;
};

// Every known function on each of its kernel's hosts, and all else that was launched. By function and host.
std::vector<FunctionCoverage> CoverageOf(const Declarations& declarations, const Selection& selection,
                                         const RowFilter& filter);

// Whether some function of the inventory has no declaration, so that only its launches can attest it.
bool AttestsByLaunches(const Declarations& declarations);
// Whether such functions may rest on this test: it is of a run, no kernel takes it, and it is not
// `unrelated`.
bool IsInventoryTest(const PastCase& past, const Declarations& declarations, RowOwners& owners);

}  // namespace kernelgraph::ontology
