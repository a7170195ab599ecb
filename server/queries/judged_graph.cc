// The graph of a scope, as queries and exports see it.
#include "base/status.h"
#include "ontology/facts/build_graph.h"
#include "ontology/facts/history_facts.h"
#include "server/queries/convert.h"
#include "server/queries/queries.h"

namespace kernelgraph::server {
namespace {

absl::Status DescribeTraces(const JudgedGate& judged, graph::Transaction& transaction) {
  const QueryContext& context = judged.context;
  KG_ASSIGN_OR_RETURN(const auto traces, TraceCells(context, judged.cells));
  for (size_t i = 0; i < traces.size(); ++i) {
    if (traces[i].cut_short()) continue;
    ontology::Description cell(transaction, "cell", CellId(context.options().scope.build, judged.cells[i]));
    for (const auto& [name, point] :
         {std::pair("lastGood", &traces[i].last_good()), std::pair("firstBad", &traces[i].first_bad())}) {
      // A scratch build is no commit.
      if (const ontology::Commit* commit = context.state().index.FindCommit(point->build()))
        cell.Link(name, DescribeCommit(*commit, transaction));
    }
    if (traces[i].has_last_good() && traces[i].has_first_bad())
      cell.Link("unmeasuredCommits",
                graph::TermId::Integer(static_cast<int64_t>(traces[i].unmeasured_commits())));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<graph::Snapshot> GraphOf(const JudgedGate& judged, bool with_traces) {
  const QueryContext& context = judged.context;
  const ontology::GateOptions& options = context.options();
  KG_ASSIGN_OR_RETURN(graph::Snapshot snapshot,
                      GraphOfCells(*context.declarations(), context.evidence(), options, judged.cells));
  graph::Transaction transaction(std::move(snapshot));
  ontology::Description build = DescribeBuild(options.scope.build, context.state().index, transaction);
  build.Text("verdict", NameOf(static_cast<ontology::Verdict>(judged.gate.verdict() - 1)));
  build.Text("baseline", judged.gate.baseline());
  for (const std::string& blocker : judged.gate.blockers()) build.Text("blocker", blocker);
  for (const v1::Problem& problem : judged.gate.refused())
    build.Text("blocker", FromProto(problem).ToString());
  for (const std::string& change : judged.gate.changes()) build.Text("change", change);
  DescribeWaivers(options.scope.build, *context.declarations(), options.today, transaction);
  if (with_traces) KG_RETURN_IF_ERROR(DescribeTraces(judged, transaction));
  KG_RETURN_IF_ERROR(context.status());
  return std::move(transaction).Commit();
}

}  // namespace kernelgraph::server
