#include "ontology/verdicts/selection.h"

#include <algorithm>

#include "ontology/declarations/owners.h"

namespace kernelgraph::ontology {
namespace {

class Selector {
 public:
  Selector(const Declarations& declarations, const RowFilter& filter)
      : declarations_(declarations), filter_(filter), owners_(filter.owners()) {}

  Selection Run() && {
    selection_.declared.resize(declarations_.kernels.size());
    Stats& stats = selection_.stats;
    stats.kernels = std::ranges::count_if(declarations_.kernels,
                                          [](const Kernel& kernel) { return kernel.resolved.affirmed; });
    StringSet builds;
    absl::flat_hash_set<RunId> runs;
    bool has_copies = false;
    const Evidence::Files files = filter_.Files();
    constexpr size_t kMostReserved = 16;
    usual_rows_ = std::min(files.size(), kMostReserved);
    for (const EvidenceFile* file : files) {
      if (file->rejection() != nullptr) continue;
      has_copies |= !runs.insert(file->run).second;
      ++stats.receipt_files;
      selection_.warnings.insert(selection_.warnings.end(), file->warnings.begin(), file->warnings.end());
      const uint64_t witnesses_before = stats.witnesses;
      for (const Observation& row : file->observations().rows) SortOut({file, &row});
      if (!file->observations().support.empty()) selection_.support_files.push_back(file);
      if (file->record != nullptr) selection_.runs.push_back(file);
      if (stats.witnesses > witnesses_before) builds.insert(file->build);
    }
    stats.builds = builds.size();
    for (KernelRows& rows : selection_.declared) rows.has_copies = has_copies;
    return std::move(selection_);
  }

 private:
  void SortOut(RowRef ref) {
    const std::span<const size_t> named = owners_.Of(ref.row());
    if (named.empty() && declarations_.ContractsAt(ref.row().detail().revision).empty()) AddOrphan(ref);
    for (const size_t index : named) {
      const Kernel& kernel = declarations_.kernels[index];
      KernelRows& rows = selection_.declared[index];
      const RowEligibility eligibility = filter_.EligibilityOfDeclared(index, ref);
      if (Counts(eligibility)) {
        ListOf(index, ref)
            .push_back({ref, named.size() > 1 && IsTakenByName(kernel, ref.row()),
                        eligibility == RowEligibility::kReused});
      }
      if (!Counts(eligibility) && !filter_.InScope(kernel, ref)) continue;
      if (!Counts(eligibility)) ++selection_.set_aside[eligibility];
      if (eligibility == RowEligibility::kShaMismatch) {
        rows.mismatches.push_back(ref);
        ++selection_.stats.sha_mismatches;
      } else {
        ++selection_.stats.witnesses;
      }
    }
  }

  // Kernels may share a test by their patterns, but not by having one name.
  bool IsTakenByName(const Kernel& kernel, const Observation& row) const {
    if (row.test == nullptr) return true;
    const TestResult& result = *row.test;
    return kernel.names.contains(result.family) &&
           declarations_.KernelsNamedByRow(result.family).size() > 1 &&
           PatternsFor(kernel, result.is_test ? Check::kParity : Check::kTiming).empty();
  }

  // The declared kernel's rows on the row's host. Rows come host by host, and not kernel by kernel.
  std::vector<CountedRow>& ListOf(size_t kernel, RowRef ref) {
    if (std::exchange(last_origin_, ref.row().origin) != ref.row().origin) {
      lists_of_last_host_ = &lists_[ref.host()];
      lists_of_last_host_->resize(declarations_.kernels.size());
    }
    std::vector<CountedRow>*& list = (*lists_of_last_host_)[kernel];
    if (list != nullptr) return *list;
    list = &selection_.declared[kernel].by_host[ref.host()];
    list->reserve(usual_rows_);
    return *list;
  }

  void AddOrphan(RowRef ref) {
    const TestResult* result = ref.row().test.get();
    const std::string& name = ref.row().family();
    if (result != nullptr && result->status >= TestStatus::kFailed &&
        !AnyMatches(declarations_.unrelated_tests, *result) &&
        filter_.SpeaksForBuild(UndeclaredKernel(declarations_, name), ref))
      (result->is_test ? selection_.failed_orphan_tests : selection_.failed_orphan_benchmarks)
          .insert(result->name);
    auto entry = selection_.undeclared.find(name);
    if (entry == selection_.undeclared.end()) {
      Kernel kernel = UndeclaredKernel(declarations_, name);
      kernel.checks.clear();
      if (!filter_.InScope(kernel, ref)) return;
      entry = selection_.undeclared
                  .emplace(name, Selection::Undeclared{std::move(kernel), {}, {name, 0, ref.file->id}})
                  .first;
    }
    auto& [kernel, rows, orphan] = entry->second;
    if (!filter_.InScope(kernel, ref)) return;
    ++orphan.rows;
    ++selection_.stats.orphan_rows;
    if (result == nullptr || result->is_test) kernel.checks.insert(Check::kParity);
    if (result == nullptr || result->is_benchmark) kernel.checks.insert(Check::kTiming);
    if (!ref.host().empty()) kernel.hosts.insert(ref.host());
    if (const RowEligibility eligibility = filter_.EligibilityOf(kernel, ref); Counts(eligibility))
      rows.by_host[ref.host()].push_back({ref, /*ambiguous=*/false, eligibility == RowEligibility::kReused});
  }

  const Declarations& declarations_;
  const RowFilter& filter_;
  RowOwners& owners_;
  Selection selection_;
  std::map<std::string_view, std::vector<std::vector<CountedRow>*>> lists_;  // by host and kernel
  size_t usual_rows_ = 0;                                                    // of a kernel on a host
  const Origin* last_origin_ = nullptr;
  std::vector<std::vector<CountedRow>*>* lists_of_last_host_ = nullptr;
};

}  // namespace

Selection SelectRows(const Declarations& declarations, const RowFilter& filter) {
  return Selector(declarations, filter).Run();
}

Kernel UndeclaredKernel(const Declarations& declarations, const std::string& name) {
  Kernel kernel{{.id = IdOfUndeclared(name), .names = {name}, .checks = {Check::kParity, Check::kTiming}}};
  kernel.resolved.affirmed = true;
  kernel.thresholds = declarations.thresholds;
  return kernel;
}

}  // namespace kernelgraph::ontology
