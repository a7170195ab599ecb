// From the statements of a shapes graph to shapes that are ready for one data graph.
#pragma once

#include <array>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "graph/shacl/shape.h"
#include "graph/shacl/shapes_graph.h"

namespace kernelgraph::graph::shacl {

inline constexpr auto kTargetPredicates =
    std::to_array<std::string_view>({"targetNode", "targetClass", "targetSubjectsOf", "targetObjectsOf"});

class Compiler {
 public:
  // Reads every shape. They may be used only if graph() has no fault.
  Compiler(const Shapes& shapes, const Snapshot& data);
  Compiler(const Compiler&) = delete;

  const ShapesGraph& graph() const { return graph_; }
  // By node.
  const std::map<TermId, Shape>& shapes() const { return shapes_; }
  // The IRIs of those that the shapes follow in the data.
  const std::set<std::string>& predicates() const { return predicates_; }

  // For components: the shape that is the statement's object.
  const Shape& Refer(Triple statement);
  void NotePredicate(std::string iri) { predicates_.insert(std::move(iri)); }

 private:
  std::vector<TermId> FindShapeNodes() const;
  Shape& Compile(Triple mention);
  void ReadOutline(Shape& shape);
  void ReadConstraints(Shape& shape);

  ShapesGraph graph_;
  std::map<TermId, Shape> shapes_;
  std::set<std::string> predicates_;
  // For each shape that is being read, the height of the tallest that it refers to.
  std::vector<size_t> heights_;
};

}  // namespace kernelgraph::graph::shacl
