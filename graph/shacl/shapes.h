// A SHACL shapes graph: SHACL Core and `sh:sparql` constraints. Start reading here, and then validator.h.
//
// Whatever would otherwise be passed over is rejected by name: the advanced features, constraint components
// of one's own, entailment, imports, recursive shapes, and any unknown term of the SHACL namespace.
// Immutable, and safe to share between threads.
//
// A query may use $this, $PATH, ?value, ?path and ?message, and a message may use {?name}. kernelgraph's own
// prefixes need no declaration in a query, though other validators ask for one. Of the W3C's tests, all 98 of
// Core pass, as do the 5 of sparql/node and sparql/property and 13 of the 14 on pre-binding. The tests also
// check that npm's shacl-engine gives the same results on the shipped shapes.
//
// In full, these are rejected:
// - Extensions: sh:target, sh:rule, sh:expression, sh:values, sh:js, sh:resultAnnotation, sh:entailment, and
//   components or functions of one's own.
// - In a query: $shapesGraph, $currentShape, FROM and GRAPH; and as SHACL demands, MINUS, VALUES, SERVICE,
//   `AS $this` and a subquery without $this.
// - Recursive shapes, and a reference to a shape or an owl:imports that the files do not describe.
// - An ill-formed shape, any other predicate of sh: or of a near miss of its namespace, and a query's
//   variable that nothing binds.
#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <span>

#include "graph/reader.h"
#include "graph/store.h"

namespace kernelgraph::graph::shacl {

inline constexpr std::string_view kSh = "http://www.w3.org/ns/shacl#";
// How deep shapes may refer to shapes, and paths to paths.
inline constexpr size_t kMaxShapeDepth = 64;

struct ShapesFile {
  std::string_view name;
  std::string_view bytes;
  ReadOptions options;
};

class Shapes {
 public:
  // Every error is `file:line:column: cause`. `prefixes` need no `sh:declare` in queries, and shorten the
  // terms in messages; they have to outlive the result.
  static absl::StatusOr<std::shared_ptr<const Shapes>> Read(std::span<const ShapesFile> files,
                                                            std::span<const Prefix> prefixes = {});

  const Snapshot& graph() const { return graph_; }
  std::span<const Prefix> prefixes() const { return prefixes_; }

 private:
  Snapshot graph_;
  std::span<const Prefix> prefixes_;
};

}  // namespace kernelgraph::graph::shacl
