// The constraint components: for each parameter, how its value becomes a test.
#pragma once

#include <span>
#include <string_view>

#include "graph/shacl/compiler.h"

namespace kernelgraph::graph::shacl {

// One value of one parameter, as the statement that gives it.
struct Parameter : Triple {
  Compiler& compiler;
  ShapesGraph& graph;
  const Shape& shape;  // without its constraints

  std::string Spelled() const { return graph.Spell(object); }
};

struct Component {
  std::string_view parameter;  // in sh:
  std::string_view name;       // before "ConstraintComponent"
  Constraint (*compile)(const Parameter&);
  bool needs_path = false;
};

// Those that look at one value by itself, at all values together, at other shapes, and `sh:sparql`.
std::span<const Component> ValueComponents();
std::span<const Component> SetComponents();
std::span<const Component> ShapeComponents();
std::span<const Component> SparqlComponents();
std::span<const Component> AllComponents();

// A violation for each value of which `holds(visit, value)` is false.
template <typename Holds>
Constraint ForEachValue(std::string expectation, Holds holds) {
  return {std::move(expectation), [holds = std::move(holds)](Visit& visit) {
            for (const TermId value : visit.values()) {
              if (!holds(visit, value)) visit.Violate(value);
              if (visit.is_settled()) return;
            }
          }};
}

}  // namespace kernelgraph::graph::shacl
