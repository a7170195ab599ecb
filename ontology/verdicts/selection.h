// The rows in scope, sorted out to their kernels.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "ontology/verdicts/report.h"
#include "ontology/verdicts/scope.h"

namespace kernelgraph::ontology {

// See MarkLeftOvers().
struct LeftOver {
  enum class Sign : uint8_t { kNone, kCameBefore, kNewerSource };

  Sign sign : 2 = Sign::kNone;
  uint32_t source : 30 = 0;  // its place in Placement::changed_since
};

struct CountedRow : RowRef {
  bool ambiguous = false;  // its name fits other kernels too
  bool reused = false;
  LeftOver left_over;
};

struct KernelRows {
  std::map<std::string_view, std::vector<CountedRow>> by_host;
  std::vector<RowRef> mismatches;
  bool has_copies = true;  // false if no two of the files are one run

  std::span<const CountedRow> On(std::string_view host) const {
    const auto found = by_host.find(host);
    return found == by_host.end() ? std::span<const CountedRow>() : found->second;
  }
};

// What a run's tests say for the functions that it launched (see launches.h).
struct Vouching {
  CheckResult result;
  bool has_failure = false;
  std::vector<const TestResult*> skips;  // which a pass in another run settles
  std::set<std::string_view> passes;
};

// It points into the evidence.
struct Selection {
  // A stand-in for the kernel that a name would mean if it were declared, with its rows.
  struct Undeclared {
    Kernel kernel;
    KernelRows rows;
    Orphan orphan;
  };

  std::vector<KernelRows> declared;  // as Declarations::kernels
  std::map<std::string, Undeclared> undeclared;
  Stats stats;
  // Rows of the files in scope that name a kernel and yet do not count.
  std::map<RowEligibility, uint64_t> set_aside;
  std::vector<Problem> warnings;
  // The names of results that failed, that no kernel takes, and that are not `unrelated`.
  std::set<std::string> failed_orphan_tests;
  std::set<std::string> failed_orphan_benchmarks;
  // Those that say what a back end supports.
  std::vector<const EvidenceFile*> support_files;
  // The files that `kernelgraph run` made, whether or not they count for any kernel.
  Evidence::Files runs;
  // Of those that were asked, from any thread.
  struct Vouchings {
    absl::Mutex mutex;
    std::map<const EvidenceFile*, Vouching> by_run ABSL_GUARDED_BY(mutex);
  };
  std::unique_ptr<Vouchings> vouchings = std::make_unique<Vouchings>();
};

Selection SelectRows(const Declarations& declarations, const RowFilter& filter);

Kernel UndeclaredKernel(const Declarations& declarations, const std::string& name);

}  // namespace kernelgraph::ontology
