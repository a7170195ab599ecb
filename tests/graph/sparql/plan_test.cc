// The plans for some shapes of query, and results that span many batches.
#include <algorithm>

#include "base/strings.h"
#include "run_query.h"
#include "solutions.h"
#include "support/status_matchers.h"

namespace kernelgraph::graph::sparql {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::StartsWith;

// 100 shops each sell 3 goods on each of 20 days. Prices run from 0 to 5999, as doubles.
const Snapshot& Sales() {
  static const Snapshot kSales = [] {
    std::string turtle;
    for (int i = 0; i < 6000; ++i) {
      turtle += fmt::format(":shop{} :sold :s{} . :s{} :good 'g{}' ; :day {} ; :price '{}.0'^^xsd:double .\n",
                            i % 100, i, i, i / 100 % 3, i / 300, i);
    }
    return LoadGraphs({turtle + ":shop7 :name 'seven' ."});
  }();
  return kSales;
}

std::vector<PlanLine> PlanOf(std::string_view query) {
  return Unwrap(RunQuery(Unwrap(ParseQuery(query, {.prefixes = kTestPrefixes})), Sales(),
                         {.explain = true, .prefixes = kTestPrefixes}))
      .plan;
}

std::vector<std::string> StepsOf(std::string_view query) {
  std::vector<std::string> steps;
  for (const PlanLine& line : PlanOf(query))
    steps.push_back(fmt::format("{}: {}", line.step, line.actual_rows));
  return steps;
}

uint64_t MostRows(std::string_view query) {
  return std::ranges::max(PlanOf(query), {}, &PlanLine::actual_rows).actual_rows;
}

TEST(SparqlPlan, StartsFromTheRarestPatternAndMergesWhatIsSorted) {
  EXPECT_THAT(StepsOf("SELECT * { ?s :price ?p . ?shop :sold ?s ; :name 'seven' }"),
              ElementsAre("scan ?shop :name \"seven\": 1", "merge join ?shop :sold ?s: 60",
                          "galloping join ?s :price ?p: 60"));
}

TEST(SparqlPlan, ReadsANumericRangeFromTheIndex) {
  EXPECT_THAT(StepsOf("SELECT * { ?s :good ?g ; :price ?p FILTER (?p > 9.5 && 20 > ?p) }"),
              ElementsAre("range scan ?s :price ?p: 11", "filter (?p > 9.5) && (20 > ?p): 10",
                          "galloping join ?s :good ?g: 10"));
}

TEST(SparqlPlan, ARangeKeepsNumbersOfEveryType) {
  const Snapshot mixed =
      LoadGraphs({":a :v -1, 0, 00, 0.0, -0.0e0, '0'^^xsd:int, '0'^^xsd:float, '0', 0.5, 1, 1e0, "
                  "'-0.0'^^xsd:double, '0.0'^^xsd:double, 'NaN'^^xsd:double, 9007199254740993 ."});
  for (const auto& [test, count] :
       std::map<std::string, int>{{"= 0", 8}, {">= 0", 12}, {"<= -0e0", 9}, {"> 1e15", 1}, {"< 0.6", 10}}) {
    EXPECT_EQ(Ask(mixed, fmt::format("SELECT (COUNT(*) AS ?n) {{ ?s :v ?v FILTER (?v {}) }}", test)),
              fmt::format("?n\n{}\n", count))
        << test;
  }
}

TEST(SparqlPlan, LooksUpTheTermsThatAFilterNames) {
  EXPECT_EQ(MostRows("SELECT * { ?shop :sold ?s . ?s :price ?p FILTER (?shop IN (:shop1, :shop2, :shop1)) }"),
            120);
}

TEST(SparqlPlan, JoinsTwoSelectiveSidesByHash) {
  const std::string query = "SELECT * { ?shop :sold ?a, ?b . ?a :day 3 ; :good ?g . ?b :day 4 ; :good ?g }";
  EXPECT_THAT(StepsOf(query), Contains("hash join on ?shop ?g: 300"));
  EXPECT_EQ(MostRows(query), 300);
}

TEST(SparqlPlan, JoinsOnAnEquation) {
  EXPECT_EQ(MostRows("SELECT * { ?a :price ?p . ?b :day ?d FILTER (?a = ?b) }"), 6000);
  EXPECT_EQ(MostRows("SELECT * { ?a :price ?p FILTER EXISTS { ?b :day ?d FILTER sameTerm(?b, ?a) } }"), 6000);
  EXPECT_EQ(Ask(LoadGraphs({":a :p 1, 'x' . :b :q 1.0, 'x', 2 ."}),
                "SELECT (COUNT(*) AS ?n) { :a :p ?x . :b :q ?y FILTER (?x = ?y) }"),
            "?n\n2\n");
}

TEST(SparqlPlan, RunsExistsAsOneSemiJoin) {
  const std::string query = "SELECT * { ?a :price ?p FILTER NOT EXISTS { ?shop :sold ?a ; :name ?name } }";
  EXPECT_THAT(StepsOf(query), Contains(StartsWith("semi-join")));
  EXPECT_THAT(StepsOf(query).back(), testing::EndsWith(": 5940"));
}

TEST(SparqlPlan, TopRowsEqualTheStartOfTheWholeOrder) {
  const std::string query =
      "SELECT ?s { ?s :good ?g ; :day ?d ; :price ?p } ORDER BY ?g DESC(?d) DESC(STR(?p))";
  const std::string all = Ask(Sales(), query);
  const std::vector<std::string_view> lines = Split(all, '\n');
  EXPECT_EQ(Ask(Sales(), query + " OFFSET 150 LIMIT 2"), fmt::format("?s\n{}\n{}\n", lines[151], lines[152]));
  EXPECT_EQ(lines[1], "<urn:s5799>");
  EXPECT_THAT(StepsOf(query + " LIMIT 2"), Contains(StartsWith("top 2 by")));
}

TEST(SparqlPlan, SortsAndGroupsManyBatches) {
  EXPECT_EQ(
      Ask(Sales(),
          "SELECT ?g (SUM(?p) AS ?sum) (COUNT(DISTINCT ?d) AS ?days) { ?s :good ?g ; :day ?d ; :price ?p } "
          "GROUP BY ?g HAVING (MIN(?p) > 0) ORDER BY DESC(?sum)"),
      fmt::format("?g\t?sum\t?days\n\"g2\"\t\"6199000.0\"^^<{0}>\t20\n\"g1\"\t\"5999000.0\"^^<{0}>\t20\n",
                  kXsdDouble));
  EXPECT_EQ(Ask(Sales(),
                "SELECT ?s ?n { ?s :price ?p VALUES ?n { 0 1 2 3 4 5 6 7 8 9 } } ORDER BY DESC(?n) ?p OFFSET "
                "59999"),
            "?s\t?n\n<urn:s5999>\t0\n");
}

TEST(SparqlPrepared, AParameterIsAConstantThroughout) {
  const Query query =
      Unwrap(ParseQuery("SELECT ?n { { SELECT $this (COUNT(*) AS ?n) { $this :sold ?s } GROUP BY $this } "
                        "{ FILTER ($this != :shop2) } }",
                        {.prefixes = kTestPrefixes}));
  Budget budget;
  const auto prepared =
      Unwrap(PreparedQuery::Prepare(query, Sales(), std::array<std::string_view, 1>{"this"}, budget));
  for (const auto& [shop, rows] :
       {std::pair("urn:shop1", "60\n"), std::pair("urn:shop2", ""), std::pair("urn:shop3", "60\n")}) {
    const std::array argument{Sales().terms().Find(Term::Iri(shop))};
    EXPECT_EQ(TextOf(Unwrap(prepared->Run(argument)), ResultFormat::kTsv), fmt::format("?n\n{}", rows));
  }
}

}  // namespace
}  // namespace kernelgraph::graph::sparql
