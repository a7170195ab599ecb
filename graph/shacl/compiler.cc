#include "graph/shacl/compiler.h"

#include <fmt/core.h>

#include "graph/shacl/components.h"
#include "graph/shacl/features.h"

namespace kernelgraph::graph::shacl {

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
  KeepDistinct(nodes);
  return nodes;
}

const Shape& Compiler::Refer(Triple statement) {
  // One that is misspelt would be an empty shape, to which everything conforms.
  bool is_described = false;
  graph_.shapes().Match({.subject = statement.object}, [&](Triple /*triple*/) { is_described = true; });
  if (statement.object.kind() != TermKind::kBlank && !is_described)
    graph_.Expected(statement, "a shape of these files");
  Shape& shape = Compile(statement);
  shape.is_referred_to = true;
  heights_.back() = std::max(heights_.back(), shape.height);
  return shape;
}

Shape& Compiler::Compile(Triple mention) {
  const auto [entry, fresh] = shapes_.try_emplace(mention.object);
  Shape& shape = entry->second;
  if (!fresh && shape.height == 0)
    graph_.Refuse(mention, fmt::format("recursive shapes are not supported: {} refers to itself",
                                       graph_.Spell(mention.object)));
  if (heights_.size() + shape.height > kMaxShapeDepth)
    graph_.Refuse(mention, fmt::format("shapes refer to shapes more than {} deep", kMaxShapeDepth));
  if (!fresh || graph_.fault()) return shape;

  shape.node = mention.object;
  RefuseUnknownTerms(graph_, shape.node);
  ReadOutline(shape);
  heights_.push_back(0);
  ReadConstraints(shape);
  shape.height = heights_.back() + 1;
  heights_.pop_back();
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
    shape.path->AddPredicates(graph_.terms(), predicates_);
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
      Constraint constraint = component.compile({statement, *this, graph_, shape});
      constraint.component = fmt::format("{}{}ConstraintComponent", kSh, component.name);
      if (constraint.test && !shape.deactivated) shape.constraints.push_back(std::move(constraint));
    }
  }
}

}  // namespace kernelgraph::graph::shacl
