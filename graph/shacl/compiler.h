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
  // The predicates, classes and constants of queries that the shapes look for in the data.
  const std::set<std::string>& iris() const { return iris_; }

  // For components: the shape that is the statement's object.
  const Shape& Refer(Triple statement);
  void NoteIri(std::string iri) { iris_.insert(std::move(iri)); }

 private:
  std::vector<TermId> FindShapeNodes() const;
  Shape& Compile(Triple mention);
  void ReadOutline(Shape& shape);
  void ReadConstraints(Shape& shape);

  ShapesGraph graph_;
  std::map<TermId, Shape> shapes_;
  std::set<std::string> iris_;
  std::vector<Shape*> open_;  // those that are being read, outermost first
};

}  // namespace kernelgraph::graph::shacl
