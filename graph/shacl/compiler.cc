#include "graph/shacl/compiler.h"

#include <fmt/core.h>

#include "graph/shacl/classes.h"
#include "graph/shacl/components.h"
#include "graph/shacl/features.h"
#include "graph/sort_distinct.h"

namespace kernelgraph::graph::shacl {
namespace {

bool CanFail(std::string_view parameter, std::span<const Shape* const> parts) {
  if (parameter == "or") return std::ranges::all_of(parts, &Shape::can_fail);
  if (parameter != "property" && parameter != "node" && parameter != "and") return true;
  return std::ranges::any_of(parts, &Shape::can_fail);
}

std::string FlawOf(const Shape& shape, const ShapesGraph& graph) {
  if (shape.deactivated) return "";
  const auto has = [&](TermId node, std::string_view local) { return !graph.All(node, local).empty(); };
  if (has(shape.node, "qualifiedValueShape") !=
      (has(shape.node, "qualifiedMinCount") || has(shape.node, "qualifiedMaxCount")))
    return "needs both a qualified value shape and a count";
  // A closed shape lists what it allows by paths alone.
  const bool is_allowance = std::ranges::any_of(graph.shapes().Subjects(graph.Sh("property"), shape.node),
                                                [&](TermId parent) { return has(parent, "closed"); });
  return shape.constraints.empty() && !is_allowance ? "has no constraint" : "";
}

}  // namespace

std::span<const Component> AllComponents() {
  static const std::vector<Component> kAll = [] {
    std::vector<Component> all;
    // The cheap ones first, since a test for conformance stops at the first violation.
    for (const auto list : {SetComponents(), ValueComponents(), ShapeComponents(), SparqlComponents()})
      all.insert(all.end(), list.begin(), list.end());
    return all;
  }();
  return kAll;
}

Compiler::Compiler(const Shapes& shapes, const Snapshot& data) : graph_(shapes, data) {
  RefuseUnsupportedFeatures(graph_);
  for (const TermId node : FindShapeNodes()) Compile({.object = node});
}

// By section 2.1 of the specification. Those that only others refer to are found from there.
std::vector<TermId> Compiler::FindShapeNodes() const {
  std::vector<TermId> nodes;
  for (const std::string_view kind : {"NodeShape", "PropertyShape"})
    std::ranges::copy(InstancesIn(graph_.shapes(), graph_.terms(), graph_.Sh(kind)),
                      std::back_inserter(nodes));
  std::vector<std::string_view> marks(kTargetPredicates.begin(), kTargetPredicates.end());
  marks.emplace_back("path");
  for (const Component& component : AllComponents()) marks.push_back(component.parameter);
  for (const std::string_view mark : marks) {
    for (const Triple statement : graph_.All({}, mark)) nodes.push_back(statement.subject);
  }
  SortDistinct(nodes);
  return nodes;
}

const Shape& Compiler::Refer(Triple statement) {
  // One that is misspelt would be an empty shape, to which everything conforms.
  if (statement.object.kind() != TermKind::kBlank && !graph_.shapes().HasMatch({.subject = statement.object}))
    graph_.Expected(statement, "a shape of these files");
  Shape& shape = Compile(statement);
  shape.is_referred_to = true;
  open_.back()->parts.push_back(&shape);
  return shape;
}

Shape& Compiler::Compile(Triple mention) {
  const auto [entry, fresh] = shapes_.try_emplace(mention.object);
  Shape& shape = entry->second;
  if (!fresh && shape.height == 0)
    graph_.Refuse(mention, fmt::format("recursive shapes are not supported: {} refers to itself",
                                       graph_.Spell(mention.object)));
  if (open_.size() + shape.height > kMaxShapeDepth)
    graph_.Refuse(mention, fmt::format("shapes refer to shapes more than {} deep", kMaxShapeDepth));
  if (!fresh || graph_.fault()) return shape;

  shape.node = mention.object;
  RefuseUnknownTerms(graph_, shape.node);
  ReadOutline(shape);
  open_.push_back(&shape);
  ReadConstraints(shape);
  open_.pop_back();
  shape.height = 1;
  for (const Shape* part : shape.parts) shape.height = std::max(shape.height, part->height + 1);
  shape.flaw = FlawOf(shape, graph_);
  return shape;
}

void Compiler::ReadOutline(Shape& shape) {
  for (const std::string_view target : std::span(kTargetPredicates).subspan(1)) {
    for (const Triple statement : graph_.All(shape.node, target)) graph_.IriOf(statement);
  }
  if (const Triple path = graph_.One(shape.node, "path"); path.object) {
    shape.path = PropertyPath::Read(graph_, path);
    shape.path_node = path.object;
    if (graph_.fault()) return;
    shape.path_text = shape.path->Spell(graph_, /*for_query=*/false);
    shape.path->AddPredicates(graph_.terms(), iris_);
  }
  if (const Triple severity = graph_.One(shape.node, "severity"); severity.object)
    shape.severity = graph_.IriOf(severity);
  for (const Triple message : graph_.All(shape.node, "message")) {
    graph_.TextOf(message);
    shape.messages.push_back(message.object);
  }
  shape.deactivated = graph_.IsTrue(graph_.One(shape.node, "deactivated"));
}

void Compiler::ReadConstraints(Shape& shape) {
  for (const Component& component : AllComponents()) {
    for (const Triple statement : graph_.All(shape.node, component.parameter)) {
      if (component.needs_path && !shape.path)
        graph_.Refuse(statement, fmt::format("sh:{} needs a shape with an sh:path", component.parameter));
      if (graph_.fault()) return;
      const size_t earlier_parts = shape.parts.size();
      Constraint constraint = component.compile({statement, *this, graph_, shape});
      constraint.component = fmt::format("{}{}ConstraintComponent", kSh, component.name);
      if (!constraint.test || shape.deactivated) continue;
      shape.constraints.push_back(std::move(constraint));
      shape.can_fail |= CanFail(component.parameter, std::span(shape.parts).subspan(earlier_parts));
      shape.holds_of_no_values &=
          !component.parameter.ends_with("Count") && component.parameter != "hasValue";
    }
  }
}

}  // namespace kernelgraph::graph::shacl
