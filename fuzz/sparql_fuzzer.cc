// SPARQL: a query is read, planned, run within a budget on a small graph, and its result written.
//
// Beyond not crashing, it asserts that a result is UTF-8, and in JSON has all its rows. An error has a cause
// and a place inside its file.
#include "base/json.h"
#include "base/text.h"
#include "fuzz/graphs.h"
#include "graph/sparql/parser.h"
#include "graph/sparql/result_writer.h"
#include "ontology/declarations/vocabulary.h"

namespace kernelgraph::fuzz {
namespace {

namespace sparql = graph::sparql;

// A cycle, a list, and a literal of each kind.
constexpr std::string_view kData = R"(
  @prefix : <urn:> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
  :a :p :b ; :q 1, -2.5, 1e300, "NaN"^^xsd:double, 99999999999999999999 ; a :C .
  :b :p :c, [ :q true ] ; :q "text", "Straße"@de, "", "=1\t\"<&" ; a :C .
  :c :p :a ; :q "2024-02-29T23:59:59.5+14:00"^^xsd:dateTime, "x"^^xsd:integer, (1 :a) .)";

// With the same triples in the default graph and in `:g`.
graph::Snapshot MakeData() {
  graph::Transaction transaction;
  const graph::TermId named = transaction.Intern(graph::Term::Iri("urn:g"));
  const absl::Status read = graph::ReadRdf("data", kData, {}, [&](const graph::Statement& statement) {
    transaction.Add(statement);
    transaction.Add(statement, named);
    return absl::OkStatus();
  });
  Require(read.ok(), "the data can be read", MessageOf(read));
  return std::move(transaction).Commit();
}

std::vector<graph::Prefix> MakePrefixes() {
  std::vector<graph::Prefix> prefixes(ontology::kPrefixes.begin(), ontology::kPrefixes.end());
  prefixes.push_back({"", "urn:"});
  return prefixes;
}

void CheckWritten(const sparql::Result& result, sparql::ResultFormat format) {
  if (!CheckWritable(result, format).ok()) return;
  std::string text;
  const absl::Status written = WriteResult(result, {format}, AppendTo(text));
  Require(written.ok() && IsUtf8(text), "a result is written as UTF-8", text);
  if (format != sparql::ResultFormat::kJson) return;
  const auto json = JsonDocument::Parse("result", text);
  Require(json.ok(), "a result in JSON is JSON", MessageOf(json.status()));
  if (result.form != sparql::Form::kSelect) return;
  Require((*json)->root().Find("results")->Find("bindings")->size() == result.rows, "all rows are written");
}

}  // namespace

void Fuzz(std::string_view input) {
  static const graph::Snapshot data = MakeData();
  static const std::vector<graph::Prefix> prefixes = MakePrefixes();
  const auto query = sparql::ParseQuery(input, {.file = "f", .prefixes = prefixes});
  RequirePlace(query.status(), "f", input);
  if (!query.ok()) return;
  sparql::Budget budget({.time = std::chrono::milliseconds(200), .memory_bytes = 1 << 20});
  const auto prepared = sparql::PreparedQuery::Prepare(*query, data, {}, budget);
  if (!prepared.ok()) return;
  const auto result = (*prepared)->Run({});
  (*prepared)->Explain(prefixes);
  constexpr size_t kRowsWorthWriting = 200;
  if (!result.ok() || result->rows > kRowsWorthWriting) return;
  using enum sparql::ResultFormat;
  for (const sparql::ResultFormat format : {kJson, kXml, kCsv, kTsv, kTurtle, kRdfXml})
    CheckWritten(*result, format);
  RequireWritable(result->triples, graph::Syntax::kNTriples);
}

}  // namespace kernelgraph::fuzz
