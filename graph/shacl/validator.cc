#include "graph/shacl/validator.h"

#include "base/status.h"
#include "graph/shacl/compiler.h"

namespace kernelgraph::graph::shacl {
namespace {

void AddKeys(const Graph& data, TermId predicate, Columns Run::*order, std::vector<TermId>& nodes) {
  const auto relation = data.relations().find(predicate);
  if (relation == data.relations().end()) return;
  for (const auto& run : relation->second.runs())
    std::ranges::unique_copy(((*run).*order).keys(), std::back_inserter(nodes));
}

// None if the shape has no target.
std::optional<std::vector<TermId>> FocusNodesOf(TermId shape, const ShapesGraph& graph,
                                                std::span<const TermId> classes) {
  std::vector<TermId> nodes;
  bool has_target = false;
  const auto each = [&](std::string_view local, const auto& add) {
    for (const Triple statement : graph.All(shape, local)) {
      has_target = true;
      add(statement.object);
    }
  };
  const auto add_instances = [&](TermId kind) {
    std::ranges::copy(InstancesIn(graph.data(), graph.terms(), kind), std::back_inserter(nodes));
  };
  each("targetNode", [&](TermId node) { nodes.push_back(node); });
  each("targetClass", add_instances);
  each("targetSubjectsOf",
       [&](TermId predicate) { AddKeys(graph.data(), predicate, &Run::by_subject, nodes); });
  each("targetObjectsOf",
       [&](TermId predicate) { AddKeys(graph.data(), predicate, &Run::by_object, nodes); });
  if (std::ranges::binary_search(classes, shape)) {
    has_target = true;
    add_instances(shape);
  }
  KeepDistinct(nodes);
  return has_target ? std::optional(std::move(nodes)) : std::nullopt;
}

std::string Idleness(const Shape& shape, std::span<const TermId> focus_nodes, const ShapesGraph& graph) {
  if (focus_nodes.empty()) return "targets nothing";
  if (shape.constraints.empty()) return "has no constraint";
  for (const Triple target : graph.All(shape.node, "targetNode")) {
    bool is_mentioned = target.object.kind() == TermKind::kLiteral;
    const auto note = [&](Triple /*triple*/) { is_mentioned = true; };
    graph.data().Match({.subject = target.object}, note);
    if (!is_mentioned) graph.data().Match({.object = target.object}, note);
    if (!is_mentioned)
      return fmt::format("targets {}, which is not in the graph", graph.Spell(target.object));
  }
  return "";
}

}  // namespace

absl::StatusOr<ValidationReport> Validate(const Shapes& shapes, const Snapshot& data, sparql::Limits limits) {
  const Compiler compiler(shapes, data);
  const ShapesGraph& graph = compiler.graph();
  if (graph.fault()) return absl::InternalError(graph.fault()->message);
  const std::vector<TermId> classes =
      InstancesIn(graph.shapes(), graph.terms(), graph.Iri("http://www.w3.org/2000/01/rdf-schema#Class"));

  ValidationReport report{.shapes_graph = graph.name()};
  Validation validation{sparql::Budget(std::move(limits)), Transaction(graph.snapshot())};
  for (const auto& [node, shape] : compiler.shapes()) {
    if (shape.deactivated) continue;
    std::optional<std::vector<TermId>> targeted = FocusNodesOf(node, graph, classes);
    if (!targeted && shape.is_referred_to) continue;
    Coverage& coverage =
        report.coverage.emplace_back(Coverage{node, std::move(targeted).value_or(std::vector<TermId>())});
    coverage.idleness = Idleness(shape, coverage.focus_nodes, graph);
    validation.target_shape = node;
    for (const TermId focus : coverage.focus_nodes) {
      validation.target_node = focus;
      Visit::Run(validation, shape, focus, /*reports=*/true);
      KG_RETURN_IF_ERROR(validation.budget.status());
    }
  }
  for (const std::string& iri : compiler.predicates()) {
    if (!graph.data().relations().contains(graph.Iri(iri))) report.absent_predicates.push_back(iri);
  }
  report.results = std::move(validation.results);
  report.snapshot = std::move(validation.new_terms).Commit();
  return report;
}

}  // namespace kernelgraph::graph::shacl
