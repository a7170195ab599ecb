#include "ontology/verdicts/gate.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>

#include "base/parallel.h"
#include "base/status.h"
#include "base/strings.h"
#include "ontology/evidence/build_name.h"
#include "ontology/verdicts/baseline/changes.h"
#include "ontology/verdicts/baseline/main_line.h"
#include "ontology/verdicts/checks/checks.h"
#include "ontology/verdicts/checks/claims.h"
#include "ontology/verdicts/families.h"
#include "ontology/verdicts/launches.h"
#include "ontology/verdicts/notes.h"
#include "ontology/verdicts/objections.h"
#include "ontology/verdicts/selection.h"

namespace kernelgraph::ontology {
namespace {

// Each suggestion of a name is compared with every declared one, and nobody reads more than these.
constexpr size_t kSuggested = 100;

class Gate {
 public:
  Gate(const Declarations& declarations, const Evidence& evidence, const GateOptions& options)
      : declarations_(declarations),
        evidence_(evidence),
        options_(options),
        filter_(declarations, evidence, options.scope),
        selection_(MarkLeftOvers(declarations, evidence, options.scope, SelectRows(declarations, filter_))),
        baseline_(options.baseline
                      ? std::make_unique<BaselineView>(declarations, evidence, options, filter_.owners())
                      : nullptr),
        context_{declarations, filter_, selection_, options, baseline_.get()} {}

  Report Run() && {
    if (!options_.families.empty()) family_ = SelectFamilies(declarations_, evidence_, options_);
    if (Asks(Check::kPolicy) && (declarations_.shapes != nullptr || options_.shapes != nullptr))
      shapes_ = options_.apply_shapes == nullptr
                    ? ShapeFindings{.blockers = {"the shapes were not validated"}}
                    : options_.apply_shapes(declarations_, evidence_, options_);
    report_.stats = selection_.stats;
    JudgeDeclared();
    JudgeUndeclared();
    JudgeOrphans();
    JudgeContracts();
    for (const auto& [node, result] : shapes_.elsewhere) Add({result, node, "", Check::kPolicy});
    GatherCells();
    report_.rejected = declarations_.rejected;
    report_.rejected.insert(report_.rejected.end(), options_.rejected.begin(), options_.rejected.end());
    std::ranges::stable_sort(report_.rejected, {}, &Problem::file);
    report_.warnings = declarations_.warnings;
    report_.warnings.insert(report_.warnings.end(), selection_.warnings.begin(), selection_.warnings.end());
    FindBlockers();

    if (baseline_ != nullptr) SetAgainstBaseline();
    report_.notes.insert(report_.notes.end(), shapes_.notes.begin(), shapes_.notes.end());
    notes_.AddTo(report_);

    report_.verdict = report_.Conclude();
    return std::move(report_);
  }

 private:
  void GatherCells() {
    size_t count = 0;
    for (const auto& [kind, cells] : cells_by_kind_) count += cells.size();
    report_.cells.reserve(count);
    for (const auto& [kind, cells] : cells_by_kind_) {
      for (Cell* cell : cells) report_.cells.push_back(std::move(*cell));
    }
  }

  bool Asks(Check check) const {
    if (check == Check::kPolicy && options_.without_policy) return false;
    return options_.checks.empty() || options_.checks.contains(check);
  }

  bool Selects(const Declared& kernel) {
    bool selected = options_.kernels.empty();
    for (const std::string& pattern : options_.kernels) {
      if (!MatchesKernel(pattern, kernel)) continue;
      selected = true;
      matched_patterns_.insert(pattern);
    }
    return selected && (!family_ || (family_->ok() && (*family_)->contains(kernel.id)));
  }

  // Kernels are independent, so each core takes a share of them.
  void JudgeDeclared() {
    std::vector<size_t> selected;
    for (size_t i = 0; i < declarations_.kernels.size(); ++i) {
      if (Selects(declarations_.kernels[i])) selected.push_back(i);
    }
    constexpr size_t kWorthAThread = 64;
    const size_t shares = std::clamp<size_t>(selected.size() / kWorthAThread, 1, ThreadsToUse());
    std::vector<std::vector<Cell>> cells(selected.size());
    ParallelFor(shares, [&](size_t share) {
      // These two remember what they find, and so are for one thread.
      const Evidence evidence = evidence_.Anew();
      const RowFilter filter(declarations_, evidence, options_.scope);
      const CheckContext context{declarations_, share == 0 ? filter_ : filter, selection_, options_,
                                 baseline_.get()};
      for (size_t i = selected.size() * share / shares; i < selected.size() * (share + 1) / shares; ++i)
        cells[i] = CellsOf(context, declarations_.kernels[selected[i]], selection_.declared[selected[i]]);
    });
    for (size_t i = 0; i < selected.size(); ++i)
      TakeCells(declarations_.kernels[selected[i]], selection_.declared[selected[i]], std::move(cells[i]));
  }

  void JudgeKernel(const Kernel& kernel, const KernelRows& rows) {
    if (Selects(kernel)) TakeCells(kernel, rows, CellsOf(context_, kernel, rows));
  }

  const std::set<std::string>& HostsOf(const Kernel& kernel) const {
    const std::set<std::string>& declared = declarations_.HostsOf(kernel);
    return declared.empty() ? default_hosts_ : declared;
  }

  // All but that of the policy.
  std::vector<Cell> CellsOf(const CheckContext& context, const Kernel& kernel, const KernelRows& rows) const {
    std::vector<Cell> cells;
    cells.reserve(2 * HostsOf(kernel).size() + kernel.checks.size());
    for (const Check check : kernel.checks) {
      if (!Asks(check) || check == Check::kPolicy) continue;
      if (!NeedsHost(check)) {
        cells.push_back({RunCheck(context, kernel, rows, check, ""), kernel.id, "", check});
        continue;
      }
      for (const std::string& host : HostsOf(kernel))
        cells.push_back({RunCheck(context, kernel, rows, check, host), kernel.id, host, check});
    }
    return cells;
  }

  void TakeCells(const Kernel& kernel, const KernelRows& rows, std::vector<Cell> cells) {
    ++report_.selected_kernels;
    if (!kernel.checks.contains(Check::kTiming)) ++report_.untimed_kernels;
    const std::set<std::string>& hosts = HostsOf(kernel);
    for (Cell& cell : cells_.emplace_back(std::move(cells))) {
      if (NeedsHost(cell.check)) SeeHostCell(kernel, rows, cell);
      File(cell);
    }
    if (Asks(Check::kPolicy)) AddPolicy(CheckPolicy(kernel, rows, hosts, filter_, shapes_), kernel);
    notes_.SeeRows(kernel, rows, hosts);
    has_evidence_ |= !rows.by_host.empty();
    // A probe needs only the baseline's sources.
    needs_baseline_rows_ |=
        kernel.probe == nullptr || !kernel.results.tests.empty() || !kernel.results.benchmarks.empty();
  }

  void SeeHostCell(const Kernel& kernel, const KernelRows& rows, const Cell& cell) {
    const std::string& host = cell.host;
    if (judged_hosts_.insert(host).second) relied_on_.emplace(options_.scope.build, host);
    if (cell.reused)
      SeeReuse(kernel, host,
               kernel.forgotten_in.empty() ? rows.On(host) : RunsFor(kernel, host, selection_, filter_));
    has_evidence_ |= cell.attested || (!kernel.forgotten_in.empty() && cell.state == State::kInconclusive);
    if (!cell.attested || kernel.forgotten_in.empty()) return;
    for (const CountedRow& run : RunsFor(kernel, host, selection_, filter_))
      attesting_runs_[host].insert(run.file);
  }

  void SeeReuse(const Kernel& kernel, const std::string& host, std::span<const CountedRow> rows) {
    Evidence::Files files;
    Evidence::Files reused;
    for (const CountedRow& ref : rows) {
      if (!ref.file->given_host || (!files.empty() && files.back() == ref.file)) continue;
      files.push_back(ref.file);
      if (ref.reused) reused.push_back(ref.file);
    }
    for (const std::string& build : filter_.BuildsBehind(kernel, host, reused)) {
      objections_.merge(ObjectionsToReuse(evidence_, kernel, host, build, files));
      relied_on_.emplace(build, host);
    }
  }

  void AddPolicy(std::optional<CheckResult> result, const Declared& declared) {
    if (result) Add({*std::move(result), declared.id, "", Check::kPolicy});
  }

  void JudgeContracts() {
    kernel_checks_ = judged_checks_;
    for (const EvidenceFile* ledger : evidence_.FilesOf("")) {
      ++report_.stats.ledgers;
      report_.stats.ledger_results += ledger->ledger().size();
    }
    if (declarations_.contracts.empty()) return;
    const ClaimsJudge claims(declarations_, evidence_, options_);
    for (const DeclaredContract& entry : declarations_.contracts) {
      if (!Selects(entry)) continue;
      const kernels::Contract& contract = *entry.contract;
      ++(contract.registrable ? report_.selected_contracts : report_.descriptions);
      if (contract.registrable && entry.checks.empty()) report_.unclaimed_contracts.push_back(entry.id);
      if (!entry.checks.empty() && Asks(Check::kClaims)) {
        Add({claims.Judge(contract), entry.id, contract.backend, Check::kClaims});
        has_results_ |= !claims.ResultsAt(contract.revision).empty();
      }
      if (Asks(Check::kPolicy)) AddPolicy(CheckPolicy(entry, shapes_), entry);
    }
  }

  void Add(Cell cell) { File(cells_.emplace_back().emplace_back(std::move(cell))); }

  void File(Cell& cell) {
    ApplyWaivers(declarations_.waivers, options_.today, cell);
    judged_checks_.insert(cell.check);
    cells_by_kind_[{cell.state, cell.check}].push_back(&cell);
  }

  // Those that the project started with are only counted, or nobody could ever begin.
  void JudgeUndeclared() {
    if (!declarations_.undeclared) return;
    const std::vector<Kernel>& now = *declarations_.undeclared;
    const std::vector<Kernel>* known = KnownUndeclared();
    // One whose file has moved is not new.
    std::multiset<std::string> moved;
    for (const Kernel& old : known == nullptr ? now : *known) {
      if (!std::ranges::binary_search(now, old.id, {}, &Kernel::id)) moved.insert(old.symbol->name);
    }
    for (const Kernel& kernel : now) {
      if (known == nullptr || std::ranges::binary_search(*known, kernel.id, {}, &Kernel::id) ||
          !moved.extract(kernel.symbol->name).empty()) {
        ++report_.undeclared_kernels;
      } else {
        JudgeKernel(kernel, {});
      }
    }
  }

  const std::vector<Kernel>* KnownUndeclared() const {
    if (!options_.baseline) return nullptr;
    const Baseline& baseline = *options_.baseline;
    if (baseline.main_line != nullptr) return baseline.main_line->undeclared.get();
    return baseline.declarations != nullptr && baseline.declarations->undeclared
               ? &*baseline.declarations->undeclared
               : nullptr;
  }

  void JudgeOrphans() {
    if (options_.orphans_block && options_.kernels.empty() && options_.families.empty() &&
        Asks(Check::kParity))
      report_.failed_orphans = {selection_.failed_orphan_tests.begin(), selection_.failed_orphan_tests.end()};
    // Where there is only an inventory, no test is meant to name a kernel.
    const auto is_declared = [](const Kernel& kernel) { return kernel.forgotten_in.empty(); };
    if (!options_.undeclared && !selection_.runs.empty() && !declarations_.kernels.empty() &&
        std::ranges::none_of(declarations_.kernels, is_declared))
      return;
    for (const auto& [name, undeclared] : selection_.undeclared) {
      Orphan& orphan = report_.orphans.emplace_back(undeclared.orphan);
      if (report_.orphans.size() <= kSuggested) orphan.nearest = declarations_.NearestName(name);
      // An unresolved kernel of that name has its cells already.
      const auto is_kernel = [&](const Declared* found) {
        return declarations_.IndexOf(found->id).has_value();
      };
      if (options_.undeclared && std::ranges::none_of(declarations_.Find(name), is_kernel))
        JudgeKernel(undeclared.kernel, undeclared.rows);
    }
  }

  void FindBlockers() {
    std::vector<std::string>& blockers = report_.blockers = options_.blockers;
    if (declarations_.expected_manifests.value_or(declarations_.manifests) != declarations_.manifests) {
      blockers.push_back(fmt::format(
          "EXPECTED_KERNELS says {}, but the tree has {}; restore the kernels or correct the count",
          *declarations_.expected_manifests, Counted(declarations_.manifests, "kernel.json file")));
    }
    for (const std::string& pattern : options_.kernels) {
      if (matched_patterns_.contains(pattern)) continue;
      blockers.push_back(blockers.size() < kSuggested ? declarations_.NoSuchKernel(pattern)
                                                      : "no kernel matches " + Quoted(pattern));
    }
    blockers.insert(blockers.end(), shapes_.blockers.begin(), shapes_.blockers.end());
    blockers.insert(blockers.end(), objections_.begin(), objections_.end());
    std::ranges::move(BlockersOfCutShortRuns(evidence_, selection_.runs, options_.scope, relied_on_),
                      std::back_inserter(blockers));
    std::ranges::move(BlockersOfLostShards(selection_.runs, options_.scope, relied_on_),
                      std::back_inserter(blockers));
    std::ranges::move(BlockersOfUnseenFiles(declarations_, evidence_, options_),
                      std::back_inserter(blockers));
    if (report_.selected_kernels + report_.selected_contracts + report_.descriptions == 0) {
      if (family_) {
        blockers.push_back(family_->ok()
                               ? "no selected kernel is of the family " + Join(options_.families, " or ")
                               : MessageOf(family_->status()));
      } else if (options_.kernels.empty()) {
        blockers.emplace_back(
            evidence_.index().totals().has_results
                ? "no kernel is declared; name the checkout beside the results, as in `gate . HOST=FILE`, or "
                  "draft its kernelgraph.yaml with `kernelgraph init FILE...`"
                : "no kernel is declared; list the kernels under `kernels` in kernelgraph.yaml");
      }
      return;
    }
    for (const Check check : options_.checks) {
      if (!judged_checks_.contains(check))
        blockers.push_back(fmt::format("no selected kernel has a {} check", NameOf(check)));
    }
    FindLackOfEvidence();
  }

  // Exemptions, waivers and the absence of faults must not add up to a pass on no evidence at all.
  void FindLackOfEvidence() {
    std::vector<std::string>& blockers = report_.blockers;
    if (kernel_checks_.empty() && report_.selected_contracts + report_.descriptions > 0) {
      if (judged_checks_.empty()) blockers.emplace_back("no selected contract claims anything");
      if (judged_checks_.contains(Check::kClaims) && !has_results_)
        blockers.emplace_back(
            report_.stats.ledgers == 0
                ? "no ledger was read; name .fkc-verified-ledger.json, or the tree that has it"
                : "no ledger has a result at the revision of any selected contract");
      return;
    }
    const bool of_a_build = options_.scope.kind == Scope::Kind::kBuild;
    if (!has_evidence_ && (of_a_build || kernel_checks_ != std::set{Check::kReference})) {
      blockers.push_back(of_a_build ? fmt::format("nothing has been measured that counts for build {}",
                                                  Abbreviated(options_.scope.build))
                                    : "nothing has been measured that counts; probe the kernels, or put "
                                      "receipts under evidence/kernels");
    }
  }

  void SetAgainstBaseline() {
    const std::string build = Abbreviated(baseline_->build());
    if (build.empty()) return;
    if (needs_baseline_rows_ && !baseline_->was_found() && baseline_->IsEmpty())
      report_.blockers.push_back(
          fmt::format("nothing has been measured that counts for the baseline ({})", build));
    for (const Weakening& change : FindWeakenings(declarations_, evidence_, options_))
      report_.changes.push_back(change.ToString());
    for (const Cell& cell : report_.cells) {
      if (!cell.removed_cases.empty())
        report_.changes.push_back(fmt::format("{}: removed from its runs on {}: {}", cell.kernel, cell.host,
                                              ListOf(cell.removed_cases)));
    }
    for (const auto& [host, runs] : attesting_runs_) FindAbsentInventoryTests(host, runs);
    if (report_.changes.empty() || options_.accept_changes || options_.is_merged) return;
    report_.blockers.push_back(fmt::format(
        "this build asks for less than its baseline did ({}); if that is meant, pass --accept-changes",
        Counted(report_.changes.size(), "change")));
  }

  // Nobody knows which test launched a function, so none of them may be lost.
  void FindAbsentInventoryTests(const std::string& host, const std::set<const EvidenceFile*>& runs) {
    std::set<std::string_view> present;
    for (const EvidenceFile* run : runs) {
      for (const Observation& row : run->observations().rows) present.insert(row.test->name);
    }
    const Kernel unknown = UndeclaredKernel(declarations_, "");
    std::vector<std::string> removed;
    std::vector<std::string> lost;
    for (const auto& past : baseline_->InventoryTestsAt(host)) {
      if (!present.contains(past->result.name))
        (baseline_->WasRemoved(*past, unknown, host) ? removed : lost).push_back(past->result.name);
    }
    if (!removed.empty())
      report_.changes.push_back(fmt::format("removed from the runs on {}: {}", host, ListOf(removed)));
    if (lost.empty()) return;
    report_.blockers.push_back(
        fmt::format("the runs on {} lack {} that the baseline has ({}); make its runs again, or list what is "
                    "gone for good under `unrelated`",
                    host, Counted(lost.size(), "test"), ListOf(lost)));
  }

  const Declarations& declarations_;
  const Evidence& evidence_;
  const GateOptions& options_;
  const RowFilter filter_;
  const Selection selection_;
  const std::unique_ptr<const BaselineView> baseline_;
  const CheckContext context_;
  Notes notes_{declarations_, evidence_, options_, selection_};
  const std::set<std::string> default_hosts_ = {options_.default_host};
  Report report_;
  StringSet judged_hosts_;
  std::deque<std::vector<Cell>> cells_;  // they are large, and so are moved only once
  std::map<std::pair<State, Check>, std::vector<Cell*>> cells_by_kind_;
  std::set<std::string> matched_patterns_;
  std::set<Check> judged_checks_;
  std::set<Check> kernel_checks_;  // without those of contracts
  std::optional<absl::StatusOr<StringSet>> family_;
  ShapeFindings shapes_;
  std::set<std::string> objections_;                         // to reuse
  std::set<std::pair<std::string, std::string>> relied_on_;  // builds and hosts
  // By host: those that count for the functions that their launches attest.
  std::map<std::string, std::set<const EvidenceFile*>> attesting_runs_;
  bool has_evidence_ = false;
  bool has_results_ = false;
  bool needs_baseline_rows_ = false;
};

}  // namespace

absl::StatusOr<StringSet> SelectFamilies(const Declarations& declarations, const Evidence& evidence,
                                         const GateOptions& options) {
  Report whole;
  if (SelectsByState(options.families)) {
    GateOptions of_all = options;
    of_all.families.clear();
    KG_ASSIGN_OR_RETURN(whole, Judge(declarations, evidence, of_all));
  }
  return TagWords(declarations, whole.cells).Select(options.families);
}

absl::StatusOr<Report> Judge(const Declarations& declarations, const Evidence& evidence,
                             const GateOptions& options) {
  Report report = Gate(declarations, evidence, options).Run();
  KG_RETURN_IF_ERROR(evidence.status());
  return report;
}

}  // namespace kernelgraph::ontology
