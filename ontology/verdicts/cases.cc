#include "ontology/verdicts/cases.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/strings.h"
#include "ontology/verdicts/copies.h"
#include "ontology/verdicts/measurement.h"

namespace kernelgraph::ontology {
namespace {

struct JudgedRow {
  CountedRow ref;
  Measurement measurement;
};

struct Case {
  // Each document has one vote, and any failing row decides it.
  std::map<const ReceiptFile*, Outcome> votes;
  bool has_passing_row = false;
  std::vector<const JudgedRow*> rows;

  size_t Votes(Outcome outcome) const {
    std::vector<const ReceiptFile*> runs;
    for (const auto& vote : votes) {
      const auto is_copy = [&](const ReceiptFile* run) { return AreOneRun(*run, *vote.first); };
      if (vote.second == outcome && std::ranges::none_of(runs, is_copy)) runs.push_back(vote.first);
    }
    return runs.size();
  }

  Outcome Decide(Check check) const {
    const size_t against = Votes(Outcome::kFail);
    if (against > 0 && (check == Check::kParity || against >= Votes(Outcome::kPass))) return Outcome::kFail;
    return has_passing_row ? Outcome::kPass : Outcome::kInconclusive;
  }
};

auto CaseKey(const RowRef& ref) {
  const RowDetail& detail = ref.row().detail();
  const std::string_view version = detail.revision.empty() ? ref.file->build : detail.revision;
  return std::tuple(version, detail.case_name.empty() ? ref.index : 0, std::string_view(detail.case_name),
                    std::tie(detail.entries, detail.baseline_revision, ref.row().origin->environment));
}

std::vector<Case> GroupIntoCases(std::span<const JudgedRow> rows) {
  std::vector<Case> cases;
  std::map<decltype(CaseKey({})), size_t> index;
  for (const JudgedRow& row : rows) {
    const auto [entry, fresh] = index.try_emplace(CaseKey(row.ref), cases.size());
    Case& group = fresh ? cases.emplace_back() : cases[entry->second];
    group.rows.push_back(&row);
    const Outcome outcome = row.measurement.outcome();
    if (outcome == Outcome::kPass) group.has_passing_row = true;
    if (outcome != Outcome::kInconclusive)
      group.votes[row.ref.file] = std::max(group.votes[row.ref.file], outcome);
  }
  return cases;
}

void KeepWorst(const JudgedRow& row, const JudgedRow*& worst) {
  if (worst == nullptr || row.measurement.Severity() > worst->measurement.Severity()) worst = &row;
}

std::string WithPlace(const JudgedRow& row) {
  const RowDetail& detail = row.ref.row().detail();
  // A finding names its own case, and ends with a command to copy.
  if (!detail.first_finding.empty()) return row.measurement.Describe();
  return fmt::format("{}{}, in {}", row.measurement.Describe(),
                     detail.case_name.empty() ? "" : " at " + detail.case_name, row.ref.Place());
}

Ruling Passed(const JudgedRow& worst, size_t rows) {
  return {State::kPass, worst.measurement.Describe() +
                            (rows == 1 ? "" : fmt::format("; the worst of {}", Counted(rows, "row")))};
}

Ruling RuleOnMixedRows(Check check, std::span<const JudgedRow> rows) {
  const std::vector<Case> cases = GroupIntoCases(rows);
  std::map<Outcome, std::pair<size_t, const JudgedRow*>> by_outcome;  // how many cases, and the worst row
  bool flaky = false;
  for (const Case& group : cases) {
    const Outcome outcome = group.Decide(check);
    auto& [count, worst] = by_outcome[outcome];
    ++count;
    for (const JudgedRow* row : group.rows) {
      if (row->measurement.outcome() == outcome) KeepWorst(*row, worst);
    }
    flaky = flaky || (group.has_passing_row && group.Votes(Outcome::kFail) > 0);
  }

  const auto& [outcome, found] = *by_outcome.rbegin();
  const auto [count, worst] = found;
  Ruling ruling{State::kInconclusive, WithPlace(*worst), kMeasureAgain};
  if (outcome == Outcome::kPass) {
    ruling = {State::kPass, worst->measurement.Describe()};
  } else if (cases.size() > 1) {
    ruling.reason += fmt::format(" ({} of {})", count, Counted(cases.size(), "case"));
  }
  if (outcome == Outcome::kFail) {
    ruling.state = State::kFail;
    ruling.remedy = check == Check::kParity
                        ? "Fix the kernels that fail parity; a rerun does not erase a wrong result."
                        : kSpeedUp;
  } else if (outcome == Outcome::kInconclusive && worst->ref.ambiguous) {
    ruling.remedy = kQualifyNames;
  }
  ruling.flaky = flaky;
  if (flaky) ruling.reason += kFlakySuffix;
  return ruling;
}

}  // namespace

std::optional<Ruling> RuleOnEntries(const Kernel& kernel, std::span<const CountedRow> rows) {
  std::vector<std::string> unmeasured;
  for (const std::string& entry : kernel.entries) {
    const auto measures_it = [&](const CountedRow& ref) {
      const std::set<std::string>& entries = ref.row().detail().entries;
      // A row that names no entry can only be of the kernel's sole one.
      return entries.empty() ? kernel.entries.size() == 1 : entries.contains(entry);
    };
    if (std::ranges::none_of(rows, measures_it)) unmeasured.push_back(entry);
  }
  if (unmeasured.empty()) return std::nullopt;
  return Ruling{State::kMissing, fmt::format("no row measures the entry {}", ListOf(unmeasured)),
                R"(Measure every entry that kernel.json declares, and name it in the row's "entry".)"};
}

std::optional<Ruling> RuleOnCases(Check check, const Kernel& kernel, std::span<const CountedRow> rows) {
  // A kernel's rows lie in as many files, so each is a cache miss; this lets the misses overlap.
  for (const CountedRow& ref : rows) {
    __builtin_prefetch(&ref.row().cos);
    __builtin_prefetch(&ref.row().rare);
  }
  std::vector<JudgedRow> judged;
  judged.reserve(rows.size());
  const JudgedRow* worst = nullptr;
  bool all_pass = true;
  bool reused = false;
  for (const CountedRow& ref : rows) {
    const Measurement measurement(check, kernel, ref.row(), ref.ambiguous);
    if (measurement.outcome() == Outcome::kSilent) continue;
    KeepWorst(judged.emplace_back(JudgedRow{ref, measurement}), worst);
    all_pass = all_pass && measurement.outcome() == Outcome::kPass;
    reused = reused || ref.reused;
  }
  if (worst == nullptr) return std::nullopt;

  Ruling ruling = all_pass ? Passed(*worst, judged.size()) : RuleOnMixedRows(check, judged);
  ruling.reused = reused;
  if (ruling.state != State::kPass || kernel.entries.empty()) return ruling;
  std::vector<CountedRow> speaking(judged.size());
  std::ranges::transform(judged, speaking.begin(), &JudgedRow::ref);
  return RuleOnEntries(kernel, speaking).value_or(std::move(ruling));
}

}  // namespace kernelgraph::ontology
