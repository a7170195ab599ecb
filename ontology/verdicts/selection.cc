#include "ontology/verdicts/selection.h"

#include <algorithm>

namespace kernelgraph::ontology {
namespace {

class Selector {
 public:
  Selector(const Declarations& declarations, const RowFilter& filter)
      : declarations_(declarations), filter_(filter) {}

  Selection Run() && {
    selection_.declared.resize(declarations_.kernels.size());
    Stats& stats = selection_.stats;
    stats.kernels = std::ranges::count_if(declarations_.kernels,
                                          [](const Kernel& kernel) { return kernel.resolved.affirmed; });
    StringSet builds;
    for (const ReceiptFile* file : filter_.Files()) {
      if (!file->refusal.empty()) continue;
      ++stats.receipt_files;
      selection_.warnings.insert(selection_.warnings.end(), file->warnings.begin(), file->warnings.end());
      const uint64_t witnesses_before = stats.witnesses;
      for (RowRef ref{file, 0}; ref.index < file->rows.size(); ++ref.index) SortOut(ref);
      if (file->results != nullptr && !file->results->support.empty())
        selection_.support_files.push_back(file);
      if (stats.witnesses > witnesses_before) builds.insert(file->build);
    }
    stats.builds = builds.size();
    return std::move(selection_);
  }

 private:
  void SortOut(RowRef ref) {
    const Result* result = ref.row().detail().result;
    const std::span<const size_t> named = filter_.OwnersOf(ref.row());
    if (named.empty() && declarations_.ContractsAt(ref.row().detail().revision).empty()) AddOrphan(ref);
    for (const size_t index : named) {
      const Kernel& kernel = declarations_.kernels[index];
      KernelRows& rows = selection_.declared[index];
      const Standing standing =
          Add(kernel, ref, named.size() > 1 && (result == nullptr || IsTakenByName(kernel, *result)), rows);
      if (!Counts(standing) && !filter_.InScope(kernel, ref)) continue;
      if (!Counts(standing)) ++selection_.set_aside[standing];
      if (standing == Standing::kShaMismatch) {
        rows.mismatches.push_back(ref);
        ++selection_.stats.sha_mismatches;
      } else {
        ++selection_.stats.witnesses;
      }
    }
  }

  // Kernels may share a test by their patterns, but not by having one name.
  bool IsTakenByName(const Kernel& kernel, const Result& result) const {
    return kernel.names.contains(result.family) &&
           declarations_.KernelsNamedByRow(result.family).size() > 1 &&
           PatternsFor(kernel, result.is_test ? Check::kParity : Check::kTiming).empty();
  }

  Standing Add(const Kernel& kernel, RowRef ref, bool ambiguous, KernelRows& rows) const {
    const Standing standing = filter_.StandingOf(kernel, ref);
    RowsByHost& by_host = ref.file->results == nullptr ? rows.by_host : rows.results_by_host;
    if (Counts(standing)) by_host[ref.host()].push_back({ref, ambiguous, standing == Standing::kReused});
    return standing;
  }

  void AddOrphan(RowRef ref) {
    const Result* result = ref.row().detail().result;
    const std::string& name = result == nullptr ? ref.row().kernel : result->family;
    auto entry = selection_.undeclared.find(name);
    if (entry == selection_.undeclared.end()) {
      Kernel kernel = UndeclaredKernel(declarations_, name);
      kernel.checks.clear();
      if (!filter_.InScope(kernel, ref)) return;
      entry = selection_.undeclared
                  .emplace(name, Selection::Undeclared{std::move(kernel), {}, {name, 0, ref.file->label}})
                  .first;
    }
    auto& [kernel, rows, orphan] = entry->second;
    if (!filter_.InScope(kernel, ref)) return;
    ++orphan.rows;
    ++selection_.stats.orphan_rows;
    if (result == nullptr || result->is_test) kernel.checks.insert(Check::kParity);
    if (result == nullptr || result->is_benchmark) kernel.checks.insert(Check::kTiming);
    if (result != nullptr && result->ending >= Ending::kFailed)
      selection_.failed_orphans.insert(result->name);
    if (!ref.host().empty()) kernel.hosts.insert(ref.host());
    Add(kernel, ref, /*ambiguous=*/false, rows);
  }

  const Declarations& declarations_;
  const RowFilter& filter_;
  Selection selection_;
};

}  // namespace

Selection SelectRows(const Declarations& declarations, const RowFilter& filter) {
  return Selector(declarations, filter).Run();
}

Kernel UndeclaredKernel(const Declarations& declarations, const std::string& name) {
  return {.id = name.empty() ? "(no name)" : name,
          .names = {name},
          .resolved = {.affirmed = true},
          .checks = {Check::kParity, Check::kTiming},
          .thresholds = declarations.thresholds};
}

}  // namespace kernelgraph::ontology
