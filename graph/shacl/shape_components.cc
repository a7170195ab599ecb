#include <fmt/core.h>

#include <array>

#include "base/strings.h"
#include "graph/shacl/components.h"
#include "graph/sparql/values/operators.h"

namespace kernelgraph::graph::shacl {
namespace {

using ShapeList = std::vector<const Shape*>;

ShapeList ListedShapes(const Parameter& parameter) {
  ShapeList shapes;
  for (const Triple member : parameter.graph.MembersOf(parameter))
    shapes.push_back(&parameter.compiler.Refer(member));
  return shapes;
}

auto ConformsTo(Visit& visit, TermId value) {
  return [&visit, value](const Shape* shape) { return visit.Conforms(value, *shape); };
}

std::string ShapeName(const ShapesGraph& graph, TermId shape) {
  return shape.kind() == TermKind::kIri ? graph.Spell(shape) : "the inner shape";
}

Constraint Conformance(const Parameter& parameter, bool wanted) {
  return ForEachValue(fmt::format("{} conform to {}", wanted ? "has to" : "may not",
                                  ShapeName(parameter.graph, parameter.object)),
                      [wanted, shape = &parameter.compiler.Refer(parameter)](Visit& visit, TermId value) {
                        return visit.Conforms(value, *shape) == wanted;
                      });
}

Constraint AllShapes(const Parameter& parameter) {
  return ForEachValue("has to conform to all shapes of sh:and",
                      [shapes = ListedShapes(parameter)](Visit& visit, TermId value) {
                        return std::ranges::all_of(shapes, ConformsTo(visit, value));
                      });
}

Constraint AnyShape(const Parameter& parameter) {
  return ForEachValue("has to conform to a shape of sh:or",
                      [shapes = ListedShapes(parameter)](Visit& visit, TermId value) {
                        return std::ranges::any_of(shapes, ConformsTo(visit, value));
                      });
}

Constraint OneShape(const Parameter& parameter) {
  return ForEachValue("has to conform to exactly one shape of sh:xone",
                      [shapes = ListedShapes(parameter)](Visit& visit, TermId value) {
                        return std::ranges::count_if(shapes, ConformsTo(visit, value)) == 1;
                      });
}

Constraint Property(const Parameter& parameter) {
  const Shape* shape = &parameter.compiler.Refer(parameter);
  if (!shape->path) parameter.graph.Expected(parameter, "a shape with an sh:path");
  return {.test = [shape](Visit& visit) {
    for (const TermId value : visit.values()) {
      if (!visit.is_settled()) visit.Delegate(value, *shape);
    }
  }};
}

// The qualified value shapes of the other property shapes of this one's parents.
ShapeList Siblings(const Parameter& parameter, TermId own) {
  ShapesGraph& graph = parameter.graph;
  ShapeList siblings;
  if (!graph.IsTrue(graph.One(parameter.subject, "qualifiedValueShapesDisjoint"))) return siblings;
  for (const TermId parent : graph.shapes().Subjects(graph.Sh("property"), parameter.subject)) {
    for (const Triple property : graph.All(parent, "property")) {
      const Triple qualified = graph.One(property.object, "qualifiedValueShape");
      if (qualified.object && qualified.object != own)
        siblings.push_back(&parameter.compiler.Refer(qualified));
    }
  }
  return siblings;
}

Constraint Qualified(const Parameter& parameter, sparql::Op comparison, std::string_view words) {
  const size_t limit = parameter.graph.CountOf(parameter);
  const Triple qualified = parameter.graph.One(parameter.subject, "qualifiedValueShape");
  if (!qualified.object) return {};
  return {fmt::format("has to have {} {} conforming to {}", words, Counted(limit, "value"),
                      ShapeName(parameter.graph, qualified.object)),
          [comparison, limit, shape = &parameter.compiler.Refer(qualified),
           siblings = Siblings(parameter, qualified.object)](Visit& visit) {
            const auto count = static_cast<size_t>(std::ranges::count_if(visit.values(), [&](TermId value) {
              return visit.Conforms(value, *shape) &&
                     std::ranges::none_of(siblings, ConformsTo(visit, value));
            }));
            if (!Satisfies(comparison, count <=> limit)) visit.Violate();
          }};
}

constexpr auto kShapeComponents = std::to_array<Component>({
    {"property", "Property", Property},
    {"node", "Node", [](const Parameter& shape) { return Conformance(shape, true); }},
    {"not", "Not", [](const Parameter& shape) { return Conformance(shape, false); }},
    {"and", "And", AllShapes},
    {"or", "Or", AnyShape},
    {"xone", "Xone", OneShape},
    {"qualifiedMinCount", "QualifiedMinCount",
     [](const Parameter& limit) { return Qualified(limit, sparql::Op::kGreaterOrEqual, "at least"); }},
    {"qualifiedMaxCount", "QualifiedMaxCount",
     [](const Parameter& limit) { return Qualified(limit, sparql::Op::kLessOrEqual, "at most"); }},
});

}  // namespace

std::span<const Component> ShapeComponents() { return kShapeComponents; }

}  // namespace kernelgraph::graph::shacl
