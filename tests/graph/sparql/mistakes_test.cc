#include "graph/sparql/mistakes.h"

#include <gmock/gmock.h>

#include "graph/sparql/parser.h"

namespace kernelgraph::graph::sparql {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

Query Parsed(const std::string& text) {
  absl::StatusOr<Query> query = ParseQuery("PREFIX : <urn:x:> " + text, {});
  EXPECT_TRUE(query.ok()) << query.status();
  return std::move(query).value_or(Query());
}

TEST(Mistakes, AMisspeltVariableDrawsAWarning) {
  EXPECT_THAT(WarningsOfVariables(Parsed("SELECT ?hots { ?k :on ?host } ORDER BY ?hots")),
              ElementsAre("nothing gives ?hots a value; did you mean ?host?"));
  EXPECT_THAT(WarningsOfVariables(Parsed("ASK { ?k :time ?t FILTER (?limit < ?t) }")),
              ElementsAre("nothing gives ?limit a value"));
  EXPECT_THAT(WarningsOfVariables(Parsed("SELECT ?kernel { ?kernel :a 1 . ?kernal :b 2 }")),
              ElementsAre("?kernal stands only once; did you mean ?kernel?"));
}

TEST(Mistakes, SoundQueriesDrawNone) {
  for (const char* text :
       {"SELECT ?host { ?k ?p ?host ; ?q ?cost }", "SELECT ?hostA { ?hostA :beats ?hostB }",
        "SELECT (COUNT(?host) AS ?hosts) { { SELECT ?host { [] :a+ ?host } } } ORDER BY ?hosts",
        "SELECT ?graph ?v { GRAPH ?graph {} VALUES ?v { 1 } FILTER NOT EXISTS { ?v :a ?inner } }",
        "SELECT ?key { ?s ?p ?o } GROUP BY (STR(?s) AS ?key)"})
    EXPECT_THAT(WarningsOfVariables(Parsed(text)), IsEmpty()) << text;
}

TEST(Mistakes, TheWordsAskedOfAPropertyAreFoundWhereverTheyStand) {
  const Query query = Parsed(R"(ASK { ?c :state "a", ?s ; :host "x", ?h VALUES ?s { "b" }
                                      OPTIONAL { FILTER (?s NOT IN ("c") || "d" != ?s || ?h = "y") } })");
  EXPECT_THAT(StringsAskedOf(query, "urn:x:state"), ElementsAre("a", "b", "c", "d"));
}

}  // namespace
}  // namespace kernelgraph::graph::sparql
