#include <algorithm>
#include <map>

#include "ontology/evidence/history.h"
#include "ontology/verdicts/baseline/blame.h"
#include "server/queries/queries.h"

namespace kernelgraph::server {
namespace {

using Moved = std::pair<const ontology::Cell*, ontology::Movement>;

// A commit on main whose jobs are still under way has nothing to inherit from.
std::string BuildToCompare(const QueryContext& context) {
  const std::optional<ontology::Baseline>& baseline = context.options().baseline;
  if (!baseline) return "";
  const ontology::EvidenceIndex& index = context.state().index;
  const ontology::Build* build = index.BuildCalled(baseline->build);
  if (baseline->main_line == nullptr || build == nullptr) return build == nullptr ? "" : build->name;
  constexpr int kMostUngated = 100;
  const ontology::Build* older = build;
  for (int left = kMostUngated; left > 0 && older != nullptr; --left, older = FindBaseline(index, *older)) {
    if (older->gate != nullptr && !older->IsRetracted()) return older->name;
  }
  return build->name;
}

std::vector<Moved> MovedErrors(const ontology::Report& before, const ontology::Report& now) {
  std::map<std::pair<std::string_view, std::string_view>, double> errors;
  for (const ontology::Cell& cell : before.cells) {
    if (cell.error) errors[{cell.kernel, cell.host}] = *cell.error;
  }
  std::vector<Moved> moved;
  for (const ontology::Cell& cell : now.cells) {
    const auto then = errors.find({cell.kernel, cell.host});
    if (cell.error && then != errors.end())
      moved.emplace_back(&cell, ontology::Movement{"", then->second, *cell.error});
  }
  return moved;
}

void AddLargest(std::vector<Moved> moved,
                google::protobuf::RepeatedPtrField<v1::GateResponse::Movement>& list) {
  constexpr size_t kListed = 5;
  std::erase_if(moved, [](const Moved& each) {
    return !(each.second.size() > 1) || !std::isfinite(each.second.before + each.second.now);
  });
  std::ranges::stable_sort(moved, std::greater(), [](const Moved& each) { return each.second.size(); });
  moved.resize(std::min(moved.size(), kListed));
  for (const auto& [cell, movement] : moved) {
    v1::GateResponse::Movement& message = *list.Add();
    message.set_kernel(cell->kernel);
    message.set_host(cell->host);
    message.set_case_name(movement.name);
    message.set_before(movement.before);
    message.set_now(movement.now);
  }
}

}  // namespace

absl::Status CompareWithBaseline(const QueryContext& context, ontology::Report& report,
                                 v1::GateResponse& response) {
  const auto is_of_interest = [](const ontology::Cell& cell) { return Blocks(cell.state) || cell.error; };
  const std::string build = BuildToCompare(context);
  response.set_blamed_since(build);
  std::optional<ontology::Report> before;
  if (!build.empty() &&
      (std::ranges::any_of(report.cells, is_of_interest) || !report.failed_orphans.empty())) {
    const absl::StatusOr<QueryContext> other = context.OfBuild(build);
    if (other.ok()) {
      KG_ASSIGN_OR_RETURN(before, other->Judge(other->options()));
    } else if (!absl::IsInvalidArgument(other.status())) {
      return other.status();
    }
  }
  AssignBlame(before ? &*before : nullptr, context.options().only_new, report);

  std::vector<Moved> times;
  for (const ontology::Cell& cell : report.cells) {
    if (cell.time) times.emplace_back(&cell, *cell.time);
  }
  AddLargest(std::move(times), *response.mutable_time_changes());
  if (before) AddLargest(MovedErrors(*before, report), *response.mutable_error_changes());
  return absl::OkStatus();
}

}  // namespace kernelgraph::server
