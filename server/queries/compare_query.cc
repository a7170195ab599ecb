#include <algorithm>
#include <cmath>
#include <map>
#include <string>
#include <vector>

#include "base/status.h"
#include "base/strings.h"
#include "kernels/probe/sampling.h"
#include "ontology/verdicts/baseline/changes.h"
#include "ontology/verdicts/families.h"
#include "ontology/verdicts/reading.h"
#include "ontology/verdicts/scope.h"
#include "server/queries/convert.h"
#include "server/queries/queries.h"
#include "server/queries/query_context.h"

namespace kernelgraph::server {
namespace {

// What has to be the same for two times to be comparable.
struct TimedCase {
  std::string kernel;  // its id
  std::string host;
  std::string device;
  std::string name;  // the entries and the case
  size_t place = 0;  // of a row without a case, among such rows of its document

  auto operator<=>(const TimedCase&) const = default;
};

// Medians, in microseconds.
using Timings = std::map<TimedCase, double>;

struct Shift {
  std::string kernel;
  std::string host;
  std::string case_name;
  double before_us = 0;
  double after_us = 0;
};

bool HasTrustedTime(const ontology::CountedRow& ref) {
  const ontology::Observation& row = ref.row();
  return row.time_us > 0 && std::isfinite(*row.time_us) && !ref.ambiguous && !row.detail().gpu_shared &&
         !row.detail().tree_dirty;
}

void AddTimes(const ontology::Kernel& kernel, const ontology::KernelRows& all,
              std::map<TimedCase, std::vector<double>>& times) {
  for (const auto& [host, rows] : all.by_host) {
    std::map<const ontology::EvidenceFile*, size_t> unnamed;
    for (const ontology::CountedRow& ref : rows) {
      const size_t place = ref.row().case_name().empty() ? unnamed[ref.file]++ : 0;
      if (!HasTrustedTime(ref)) continue;
      const std::string name = NameOfCase(ref.row());
      times[{kernel.id, std::string(host), ref.row().origin->environment.device, name, place}].push_back(
          *ref.row().time_us);
    }
  }
}

double SizeOf(const Shift& shift) {
  return std::max(shift.after_us / shift.before_us, shift.before_us / shift.after_us);
}

// Of the rows that count and whose time can be trusted.
Timings TimingsIn(const ontology::Declarations& declarations, const ontology::Evidence& evidence,
                  const ontology::Scope& scope) {
  const ontology::Selection selection =
      SelectRows(declarations, ontology::RowFilter(declarations, evidence, scope));
  std::map<TimedCase, std::vector<double>> times;
  for (size_t index = 0; index < declarations.kernels.size(); ++index)
    AddTimes(declarations.kernels[index], selection.declared[index], times);
  Timings medians;
  for (auto& [timed, all] : times) medians.emplace_hint(medians.end(), timed, kernels::Median(all));
  return medians;
}

// This informs; the gate goes by ratios to a baseline.
//
// For each kernel and host, the case that slowed most and the one that sped up most, if one time is
// longer than the other by more than `threshold` of it. Largest first.
std::vector<Shift> LargestShifts(const Timings& before, const Timings& after, double threshold) {
  std::map<std::tuple<std::string_view, std::string_view, bool>, Shift> largest;  // kernel, host, slower
  for (const auto& [timed, after_us] : after) {
    const double* before_us = FindOrNull(before, timed);
    if (before_us == nullptr) continue;
    const Shift shift{timed.kernel, timed.host, timed.name, *before_us, after_us};
    if (SizeOf(shift) <= 1 + threshold) continue;
    Shift& kept = largest.try_emplace({timed.kernel, timed.host, after_us > *before_us}, shift).first->second;
    if (SizeOf(shift) > SizeOf(kept)) kept = shift;
  }
  std::vector<Shift> shifts;
  shifts.reserve(largest.size());
  for (auto& [key, shift] : largest) shifts.push_back(std::move(shift));
  std::ranges::stable_sort(shifts, std::greater(), SizeOf);
  return shifts;
}

using Comparison = v1::CompareBuildsResponse;
using CellKey = std::tuple<std::string_view, std::string_view, v1::Check>;  // kernel, host

struct CellPair {
  const v1::Cell* before = &v1::Cell::default_instance();
  const v1::Cell* after = &v1::Cell::default_instance();
};

bool IsUnproven(v1::State state) { return state > v1::STATE_FAIL && state < v1::STATE_WAIVED; }

// Unspecified if nothing has changed that matters.
Comparison::Kind KindOfChange(v1::State before, v1::State after) {
  if (before == after || (IsUnproven(before) && IsUnproven(after))) return Comparison::KIND_UNSPECIFIED;
  if (after == v1::STATE_FAIL) return Comparison::KIND_NEWLY_FAILING;
  if (after == v1::STATE_PASS)
    return before == v1::STATE_FAIL ? Comparison::KIND_FIXED : Comparison::KIND_NEWLY_PROVEN;
  const bool was_measured = before == v1::STATE_PASS || before == v1::STATE_FAIL;
  if (was_measured && (IsUnproven(after) || after == v1::STATE_UNSPECIFIED))
    return Comparison::KIND_NO_LONGER_MEASURED;
  return IsUnproven(after) ? Comparison::KIND_NEWLY_UNPROVEN : Comparison::KIND_EXCUSED;
}

Comparison::Change ChangeOf(Comparison::Kind kind, const CellKey& key, const CellPair& cells) {
  Comparison::Change change;
  change.set_kind(kind);
  change.set_kernel(std::string(std::get<0>(key)));
  change.set_host(std::string(std::get<1>(key)));
  change.set_check(std::get<2>(key));
  change.set_before(cells.before->state());
  change.set_after(cells.after->state());
  change.set_reason((change.after() == v1::STATE_UNSPECIFIED ? cells.before : cells.after)->reason());
  return change;
}

// One of the two builds, judged.
struct JudgedBuild : JudgedGate {
  static absl::StatusOr<JudgedBuild> Of(Catalog& catalog, v1::GateRequest request, const std::string& build) {
    request.mutable_scope()->set_build(build);
    KG_ASSIGN_OR_RETURN(JudgedGate judged, JudgeGate(catalog, request));
    for (ontology::Cell& cell : judged.cells) *judged.gate.add_cells() = ToProto(std::move(cell));
    // The gate takes any full sha, but to compare with a mistyped one would show nothing newly failing.
    if (judged.context.build() == nullptr)
      return InvalidArgument("nothing is known of the build {}", Quoted(build));
    return JudgedBuild{std::move(judged)};
  }

  Timings Times() const {
    return TimingsIn(*context.declarations(), context.evidence(), context.options().scope);
  }

  Comparison::Side Summary() const {
    Comparison::Side side;
    side.set_build(gate.scope().build());
    side.set_verdict(gate.verdict());
    *side.mutable_refused() = gate.refused();
    *side.mutable_blockers() = gate.blockers();
    return side;
  }
};

// A cell that passes because less is asked of its kernel has not been fixed.
absl::Status ExcuseWeakened(const JudgedBuild& before, const JudgedBuild& after,
                            std::vector<Comparison::Change>& changes) {
  if (before.context.set_digest() == after.context.set_digest()) return absl::OkStatus();
  ontology::GateOptions options = after.context.options();
  options.baseline = {before.context.options().scope.build, before.context.declarations()};
  options.baseline->renamed = after.context.declarations()->RenamedSince(before.context.declarations().get());
  StringMap<std::vector<ontology::Weakening>> by_kernel;
  for (ontology::Weakening& weakening :
       FindWeakenings(*after.context.declarations(), before.context.evidence(), options))
    by_kernel[weakening.subject].push_back(std::move(weakening));
  for (Comparison::Change& change : changes) {
    if (change.after() != v1::STATE_PASS || change.before() == v1::STATE_UNSPECIFIED) continue;
    for (const auto& [kernel, text, extent] : by_kernel[change.kernel()]) {
      if (!extent.checks.contains(*CheckFromProto(change.check())) || !Allows(extent.hosts, change.host()))
        continue;
      change.set_kind(Comparison::KIND_EXCUSED);
      change.set_reason(text);
      break;
    }
  }
  return before.context.evidence().status();
}

// A probe without a baseline records its time and has no timing cell, so any cell on the host will do.
void AddShifts(std::span<const Shift> shifts, const std::map<CellKey, CellPair>& cells,
               std::vector<Comparison::Change>& changes) {
  for (const Shift& shift : shifts) {
    const CellKey key = {shift.kernel, shift.host, v1::CHECK_TIMING};
    const CellPair* timing = FindOrNull(cells, key);
    if (timing == nullptr && !cells.contains({shift.kernel, shift.host, v1::CHECK_PARITY})) continue;
    const auto kind = shift.after_us > shift.before_us ? Comparison::KIND_SLOWER : Comparison::KIND_FASTER;
    Comparison::Times& times =
        *changes.emplace_back(ChangeOf(kind, key, timing == nullptr ? CellPair() : *timing)).mutable_times();
    times.set_case_name(shift.case_name);
    times.set_before_us(shift.before_us);
    times.set_after_us(shift.after_us);
  }
}

}  // namespace

absl::StatusOr<v1::CompareBuildsResponse> Answer(Catalog& catalog, const v1::CompareBuildsRequest& request) {
  const double threshold = request.has_threshold() ? request.threshold() : 0.1;
  if (!(threshold >= 0 && std::isfinite(threshold)))
    return InvalidArgument("`threshold` has to be 0 or more");
  if (request.gate().scope().rows_case() != v1::Scope::ROWS_NOT_SET)
    return InvalidArgument("name the builds as `before` and `after`, not in the scope");
  v1::GateRequest asked = request.gate();
  // Each build would have other kernels, and one that was fixed would seem to be gone.
  if (ontology::SelectsByState(std::vector(asked.families().begin(), asked.families().end())))
    return InvalidArgument("builds can be compared by tag or back end, not by state");
  asked.set_page_token(request.page_token());
  KG_ASSIGN_OR_RETURN(const JudgedBuild after, JudgedBuild::Of(catalog, asked, request.after()));
  asked.clear_baseline();
  asked.clear_declaration_set();
  asked.clear_required_jobs();
  asked.clear_refused();
  KG_ASSIGN_OR_RETURN(const JudgedBuild before, JudgedBuild::Of(catalog, asked, request.before()));

  // Cells come worst first, and the worst of a key is the one to keep.
  std::map<CellKey, CellPair> cells;
  for (const auto& [gate, side] :
       {std::pair(&before.gate, &CellPair::before), {&after.gate, &CellPair::after}}) {
    for (const v1::Cell& cell : gate->cells()) {
      const v1::Cell*& kept = cells[{cell.kernel(), cell.host(), cell.check()}].*side;
      if (kept->state() == v1::STATE_UNSPECIFIED) kept = &cell;
    }
  }

  Comparison response;
  *response.mutable_before() = before.Summary();
  *response.mutable_after() = after.Summary();
  std::vector<Comparison::Change> changes;
  for (const auto& [key, pair] : cells) {
    if (const Comparison::Kind kind = KindOfChange(pair.before->state(), pair.after->state())) {
      changes.push_back(ChangeOf(kind, key, pair));
    } else if (pair.after->state() == v1::STATE_FAIL) {
      response.set_still_failing(response.still_failing() + 1);
    } else if (IsUnproven(pair.after->state())) {
      response.set_still_unproven(response.still_unproven() + 1);
    }
  }
  KG_RETURN_IF_ERROR(ExcuseWeakened(before, after, changes));
  if (Allows(request.gate().checks(), v1::CHECK_TIMING))
    AddShifts(LargestShifts(before.Times(), after.Times(), threshold), cells, changes);
  std::ranges::stable_sort(changes, {}, &Comparison::Change::kind);

  std::map<Comparison::Kind, uint64_t> counts;
  for (const Comparison::Change& change : changes) ++counts[change.kind()];
  for (const auto& [kind, number] : counts) {
    Comparison::Count& count = *response.add_counts();
    count.set_kind(kind);
    count.set_changes(number);
  }
  for (Comparison::Change& change : after.context.Page(changes, request.page_size(), response))
    *response.add_changes() = std::move(change);
  KG_RETURN_IF_ERROR(before.context.status());
  KG_RETURN_IF_ERROR(after.context.status());
  return response;
}

}  // namespace kernelgraph::server
