#include "ontology/verdicts/baseline/baseline_view.h"

#include <algorithm>

#include "ontology/declarations/dependencies.h"
#include "ontology/declarations/owners.h"
#include "ontology/verdicts/baseline/main_line.h"
#include "ontology/verdicts/launches.h"

namespace kernelgraph::ontology {

BaselineView::BaselineView(const Declarations& declarations, const Evidence& evidence,
                           const GateOptions& options, RowOwners& owners)
    : declarations_(declarations), options_(options), index_(evidence.index()), owners_(owners) {
  was_found() ? SortOutMainLine() : SelectNamed(evidence);
}

void BaselineView::SelectNamed(const Evidence& evidence) {
  const Baseline& baseline = *options_.baseline;
  as_before_ = declarations_;
  for (size_t index = 0; index < as_before_.kernels.size(); ++index) {
    Kernel& kernel = as_before_.kernels[index];
    const Kernel* before = baseline.Find(kernel.id);
    kernel.revision = before == nullptr ? "" : before->revision;
    kernel.results.revision = before == nullptr ? "" : before->results.revision;
    if (before == nullptr || baseline.renamed.empty()) continue;
    // What ran there has its old names.
    std::ranges::copy(before->results.tests, std::back_inserter(kernel.results.tests));
    std::ranges::copy(before->results.benchmarks, std::back_inserter(kernel.results.benchmarks));
    for (const std::string& name : before->names) {
      if (kernel.names.insert(name).second) as_before_.kernels_by_row_name[name].push_back(index);
    }
  }
  // An unknown build has no rows of its own, and must not borrow any.
  scope_ = {.kind = Scope::Kind::kBuild,
            .build = build(),
            .fresh = evidence.index().BuildCalled(build()) == nullptr,
            .lineage = baseline.lineage};
  selection_ = SelectRows(as_before_, RowFilter(as_before_, evidence, scope_));
  time_ = {
      build(), {}, baseline.declarations == nullptr ? nullptr : baseline.declarations->AcceptedSlowdowns()};
}

void BaselineView::SortOutMainLine() {
  for (const auto& [place, list] : options_.baseline->main_line->cases) {
    const auto& [host, check] = place;
    std::vector<PastCases*> lists(declarations_.kernels.size());
    for (const auto& past : *list.cases) {
      const bool is_result = past->row_name.empty();
      const std::span<const size_t> indexes =
          is_result ? owners_.Of(past->result) : declarations_.KernelsNamedByRow(past->row_name);
      if (indexes.empty() && options_.undeclared)
        of_main_[{IdOfUndeclared(is_result ? past->result.family : past->row_name), host, check}].push_back(
            past);
      for (const size_t index : indexes) {
        const Kernel& kernel = declarations_.kernels[index];
        if (!(is_result ? TakesOwnResult(kernel, past->result, check) : kernel.probe == nullptr)) continue;
        if (lists[index] == nullptr) lists[index] = &of_main_[{kernel.id, host, check}];
        lists[index]->push_back(past);
      }
    }
  }
}

bool BaselineView::IsEmpty() const {
  const auto has_rows = [](const KernelRows& rows) { return !rows.by_host.empty(); };
  return std::ranges::none_of(selection_.declared, has_rows) &&
         std::ranges::none_of(selection_.undeclared,
                              [&](const auto& entry) { return has_rows(entry.second.rows); });
}

PastCases BaselineView::CasesAt(const Kernel& kernel, Check check, const std::string& host) const {
  PastCases cases;
  const std::optional<size_t> index = declarations_.IndexOf(kernel.id);
  const Selection::Undeclared* orphan = FindOrNull(selection_.undeclared, kernel.id);
  if (const PastCases* found = FindOrNull(of_main_, std::tuple(kernel.id, host, check))) {
    cases = *found;
  } else if (!was_found() && (index || orphan != nullptr)) {
    RunTallies tallies(index_);
    const Cases then = CasesOf(index ? as_before_.kernels[*index] : kernel,
                               index ? selection_.declared[*index] : orphan->rows, check, host,
                               {.compares_bare_times = check == Check::kTiming && kernel.probe == nullptr});
    for (const Case& each : then.named) {
      PastCase past = PastCase::Of(each, time_, tallies).WithRenames(options_.baseline->renamed);
      for (auto& [device, times] : past.times) times.peers = each.PeersOn(device, options_.scope.build);
      if (!past.row_name.empty() || TakesResult(kernel, past.result, check))
        cases.push_back(std::make_shared<PastCase>(std::move(past)));
    }
  }
  const auto name_of = [](const auto& past) -> const std::string& { return past->result.name; };
  if (!std::ranges::is_sorted(cases, {}, name_of)) std::ranges::stable_sort(cases, {}, name_of);
  return cases;
}

PastCases BaselineView::InventoryTestsAt(const std::string& host) const {
  PastCases tests;
  RunTallies tallies(index_);
  if (was_found()) {
    const auto* all = FindOrNull(options_.baseline->main_line->cases, std::pair(host, Check::kParity));
    if (all != nullptr) tests = *all->cases;
  }
  for (const auto& [name, orphan] : selection_.undeclared) {
    const Cases then = CasesOf(orphan.kernel, orphan.rows, Check::kParity, host, {});
    for (const Case& each : then.named) {
      tests.push_back(std::make_shared<PastCase>(
          PastCase::Of(each, time_, tallies).WithRenames(options_.baseline->renamed)));
    }
  }
  std::erase_if(tests, [&](const auto& past) { return !IsInventoryTest(*past, declarations_, owners_); });
  return tests;
}

const Kernel* BaselineView::RequiredAs(const Kernel& kernel, Check check, const std::string& host) const {
  const Baseline& baseline = *options_.baseline;
  const Kernel* before = baseline.Find(kernel.id);
  return before != nullptr && baseline.declarations->Requires(*before, check, host) ? before : nullptr;
}

bool BaselineView::IsTimingNew(const Kernel& kernel, const std::string& host) const {
  if (options_.baseline->takes_first_times) return true;
  return options_.baseline->declarations != nullptr && declarations_.IndexOf(kernel.id) &&
         RequiredAs(kernel, Check::kTiming, host) == nullptr;
}

bool BaselineView::WasRemoved(const PastCase& past, const Kernel& kernel, const std::string& host) const {
  const Baseline& baseline = *options_.baseline;
  const std::string& own = options_.scope.build;
  if (past.runs == nullptr || !HasRunAgain(*past.runs, index_, own, host)) return false;
  const Build* then = index_.BuildCalled(was_found() ? baseline.main_line->LastRunOn(host) : build());
  const Build* now = index_.BuildCalled(own);
  if (then != nullptr && then->commit != nullptr && now != nullptr && now->commit != nullptr)
    return HasChangedBetween(kernel, declarations_, baseline.diff, *then, *now);
  const Kernel* before = baseline.Find(kernel.id);
  return before != nullptr && before->results.revision != kernel.results.revision;
}

bool BaselineView::IsUnchanged(const Kernel& kernel) const {
  const Kernel* before = options_.baseline->Find(kernel.id);
  if (const Lineage* lineage = options_.scope.lineage.get()) {
    if (was_found() || lineage->Has(build())) return !was_found() && lineage->Reaches(kernel, build());
    // An old ancestor may have left the lineage.
    const Build* then = index_.BuildCalled(build());
    const CheckoutDiff& diff = options_.baseline->diff;
    if (then == nullptr || then->commit == nullptr || diff == nullptr) return false;
    const auto paths = diff(*then, *lineage->members().front().build);
    return paths.ok() && ChangedFiles(declarations_, **paths).For(kernel) == nullptr;
  }
  return before != nullptr && !kernel.results.revision.empty() &&
         before->results.revision == kernel.results.revision;
}

}  // namespace kernelgraph::ontology
