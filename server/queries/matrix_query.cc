#include <map>

#include "base/status.h"
#include "ontology/verdicts/families.h"
#include "server/queries/convert.h"
#include "server/queries/queries.h"
#include "server/queries/query_context.h"

namespace kernelgraph::server {
namespace {

using MatrixRow = v1::GetMatrixResponse::Row;
using ColumnIndex = std::map<std::pair<std::string_view, v1::Check>, int>;

std::vector<MatrixRow> RowsWorstFirst(std::span<const ontology::Cell> cells, const ColumnIndex& columns) {
  struct Ranked {
    MatrixRow row;
    int failed = 0;
    int unproven = 0;
  };
  std::map<std::string_view, Ranked> by_kernel;
  for (const ontology::Cell& cell : cells) {
    Ranked& ranked = by_kernel[cell.kernel];
    if (ranked.row.states().empty()) {
      ranked.row.set_kernel(cell.kernel);
      ranked.row.mutable_states()->Resize(static_cast<int>(columns.size()), v1::STATE_UNSPECIFIED);
    }
    const int column = columns.at({cell.host, ToProto(cell.check)});
    // Cells come worst first, so a later one never hides an earlier.
    if (ranked.row.states(column) == v1::STATE_UNSPECIFIED) {
      ranked.row.set_states(column, ToProto(cell.state));
      if (Blocks(cell.state)) {
        ranked.row.mutable_blames()->Resize(static_cast<int>(columns.size()), v1::Cell::BLAME_UNSPECIFIED);
        ranked.row.set_blames(column, static_cast<v1::Cell::Blame>(cell.blame));
      }
    }
    if (Blocks(cell.state)) ++(cell.state == ontology::State::kFail ? ranked.failed : ranked.unproven);
  }
  std::vector<Ranked*> order;
  order.reserve(by_kernel.size());
  for (auto& [kernel, ranked] : by_kernel) order.push_back(&ranked);
  std::ranges::stable_sort(order, std::greater(),
                           [](const Ranked* ranked) { return std::pair(ranked->failed, ranked->unproven); });
  std::vector<MatrixRow> rows;
  rows.reserve(order.size());
  for (Ranked* ranked : order) rows.push_back(std::move(ranked->row));
  return rows;
}

void AddExamples(std::vector<ontology::Cell> cells, v1::GateResponse& gate) {
  constexpr int kOfEachKind = 250;
  std::map<std::tuple<ontology::State, ontology::Check, ontology::Blame>, int> seen;
  for (ontology::Cell& cell : cells) {
    if (cell.state != ontology::State::kPass && ++seen[{cell.state, cell.check, cell.blame}] <= kOfEachKind)
      *gate.add_cells() = ToProto(std::move(cell));
  }
}

void AddWaivers(const QueryContext& context, v1::GetMatrixResponse& response) {
  std::vector<ontology::Waiver> waivers = context.declarations()->waivers;
  std::ranges::stable_sort(waivers, {}, &ontology::Waiver::expires);
  for (const ontology::Waiver& waiver : waivers) {
    v1::GetMatrixResponse::Waiver& message = *response.add_waivers();
    message.set_kernel(waiver.kernel);
    message.set_host(waiver.host);
    message.set_covers(waiver.Extent());
    message.set_reason(waiver.reason);
    message.set_expires(absl::FormatCivilTime(waiver.expires));
    message.set_days_left(static_cast<int32_t>(waiver.expires - context.options().today));
  }
}

}  // namespace

absl::StatusOr<v1::GetMatrixResponse> Answer(Catalog& catalog, const v1::GetMatrixRequest& request) {
  KG_ASSIGN_OR_RETURN(JudgedGate judged, JudgeGate(catalog, request.gate()));
  const QueryContext& context = judged.context;
  v1::GetMatrixResponse response;
  v1::GateResponse& gate = *response.mutable_gate() = std::move(judged.gate);

  ColumnIndex columns;
  for (const ontology::Cell& cell : judged.cells) columns.try_emplace({cell.host, ToProto(cell.check)});
  for (auto& [key, index] : columns) {
    index = response.columns_size();
    v1::GetMatrixResponse::Column& column = *response.add_columns();
    column.set_host(std::string(key.first));
    column.set_check(key.second);
  }

  std::vector<MatrixRow> rows = RowsWorstFirst(judged.cells, columns);
  for (MatrixRow& row : context.Page(rows, request.gate().page_size(), response)) {
    if (const ontology::Declared* kernel = context.declarations()->WithId(row.kernel())) {
      std::set<std::string> families = BackendsOf(*kernel, *context.declarations());
      families.insert(kernel->tags.begin(), kernel->tags.end());
      row.mutable_families()->Add(families.begin(), families.end());
    }
    *response.add_rows() = std::move(row);
  }
  AddExamples(std::move(judged.cells), gate);
  AddWaivers(context, response);
  return response;
}

}  // namespace kernelgraph::server
