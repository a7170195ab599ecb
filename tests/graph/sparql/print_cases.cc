// sparql_cases FIRST COUNT [QUERY GRAPH...] prints, as JSON, that many random cases with our result for each.
// A query and graphs take the place of their own.
#include "base/json_writer.h"
#include "graph/sparql/parser.h"
#include "graph/sparql/result_writer.h"
#include "random_case.h"
#include "run_query.h"
#include "small_graphs.h"

namespace kernelgraph::graph::sparql {
namespace {

std::string OurAnswer(const RandomCase& made) {
  const Query query = ParseQuery(made.query, {.prefixes = kTestPrefixes}).value();
  // So that no peer is sent a cross product that it cannot hold.
  const absl::StatusOr<Result> result = RunQuery(query, LoadGraphs(made.graphs), {{.memory_bytes = 1 << 20}});
  std::string text;
  const auto append = [&](std::string_view piece) {
    text += piece;
    return absl::OkStatus();
  };
  if (result.ok()) WriteResult(*result, {}, append).IgnoreError();
  return text;
}

}  // namespace
}  // namespace kernelgraph::graph::sparql

// NOLINTNEXTLINE(bugprone-exception-escape): a case that cannot be made ends the run.
int main(int argc, char** argv) {
  if (argc < 3) return 1;
  kernelgraph::JsonWriter json;
  json.BeginArray();
  for (int64_t seed = std::stoi(argv[1]); seed < std::stoi(argv[1]) + std::stoi(argv[2]); ++seed) {
    auto made = kernelgraph::graph::sparql::MakeRandomCase(seed);
    if (argc > 3) made = {{argv + 4, argv + argc}, argv[3]};
    json.BeginObject()
        .Key("seed")
        .Integer(seed)
        .Key("graphs")
        .Strings(made.graphs)
        .Key("query")
        .String(made.query);
    json.Key("result").String(kernelgraph::graph::sparql::OurAnswer(made)).EndObject();
  }
  fmt::print("{}", json.EndArray().Finish());
}
