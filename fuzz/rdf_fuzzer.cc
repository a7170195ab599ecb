// Turtle and N-Triples, and SHACL shapes, which are tried on the graph that holds them.
//
// Beyond not crashing, it asserts that graphs and reports read as they were written. An error has a cause and
// a place inside its file.
#include "fuzz/graphs.h"
#include "graph/shacl/validator.h"

namespace kernelgraph::fuzz {
namespace {

constexpr std::array<graph::Prefix, 2> kShapePrefixes = {{{"", "urn:"}, {"sh", graph::shacl::kSh}}};

void CheckShapes(const graph::shacl::ShapesFile& file, const graph::Snapshot& data) {
  const auto shapes = graph::shacl::Shapes::Read({&file, 1}, kShapePrefixes);
  RequirePlace(shapes.status(), file.name, file.bytes);
  if (!shapes.ok()) return;
  const auto report =
      Validate(**shapes, data, {.time = std::chrono::milliseconds(200), .memory_bytes = 1 << 20});
  if (report.ok()) RequireWritable(report->ToGraph(), graph::Syntax::kTurtle);
}

}  // namespace

void Fuzz(std::string_view input) {
  const auto triples = GraphIn(input, {.syntax = graph::Syntax::kNTriples});
  RequirePlace(triples.status(), "f", input);
  if (triples.ok()) RequireWritable(*triples, graph::Syntax::kNTriples);

  const graph::ReadOptions options{.base_iri = "http://example.org/a/b?c"};
  const auto turtle = GraphIn(input, options);
  RequirePlace(turtle.status(), "f", input);
  if (!turtle.ok()) return;
  RequireWritable(*turtle, graph::Syntax::kNTriples);
  RequireWritable(*turtle, graph::Syntax::kTurtle);
  CheckShapes({"f", input, options}, *turtle);
}

}  // namespace kernelgraph::fuzz
