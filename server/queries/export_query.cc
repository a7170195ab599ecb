#include "base/status.h"
#include "graph/writer.h"
#include "ontology/declarations/vocabulary.h"
#include "ontology/facts/build_graph.h"
#include "ontology/facts/history_facts.h"
#include "server/projects/problem_messages.h"
#include "server/queries/queries.h"
#include "server/queries/query_context.h"

namespace kernelgraph::server {
namespace {

absl::Status WriteGraph(const QueryContext& context, const graph::Snapshot& snapshot,
                        const v1::ExportRequest& request,
                        const std::function<bool(const v1::ExportResponse&)>& write) {
  v1::ExportResponse response;
  AddProblems(context.RejectedFiles(), *response.mutable_refused());
  AddProblems(context.declarations()->warnings, *response.mutable_warnings(), kMaxListed);
  KG_RETURN_IF_ERROR(context.status());
  const graph::TextSink sink = [&](std::string_view text) {
    response.mutable_text()->assign(text);
    const bool written = write(response);
    response.Clear();
    return written ? absl::OkStatus() : absl::CancelledError("the client has left");
  };
  return request.format() == v1::ExportRequest::FORMAT_TURTLE
             ? graph::WriteTurtle(snapshot.terms(), snapshot.graph(), ontology::kPrefixes, sink)
             : graph::WriteNTriples(snapshot.terms(), snapshot.graph(), sink);
}

}  // namespace

absl::Status Stream(Catalog& catalog, const v1::ExportRequest& request,
                    const std::function<bool(const v1::ExportResponse&)>& write) {
  if (!v1::ExportRequest::Format_IsValid(request.format()))
    return InvalidArgument("this server does not know that format");
  if (!request.build().empty()) {
    v1::GateRequest gate;
    gate.set_project(request.project());
    *gate.mutable_scope() = ScopeOfBuild(request.build());
    KG_ASSIGN_OR_RETURN(const JudgedGate judged, JudgeGate(catalog, gate));
    KG_ASSIGN_OR_RETURN(const graph::Snapshot snapshot, GraphOf(judged));
    return WriteGraph(judged.context, snapshot, request, write);
  }
  KG_ASSIGN_OR_RETURN(const QueryContext context,
                      QueryContext::OpenToList(catalog, request.project(), {}, ""));
  KG_ASSIGN_OR_RETURN(graph::Snapshot snapshot, context.project().Graph(catalog.sets()));
  snapshot = WithHostFacts(std::move(snapshot), *context.declarations(), context.options().scope.devices);
  KG_ASSIGN_OR_RETURN(snapshot, WithHistory(std::move(snapshot), context.state().index));
  return WriteGraph(context, snapshot, request, write);
}

}  // namespace kernelgraph::server
