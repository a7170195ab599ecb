// The planned engine against the naive one. $SPARQL_CASES sets how many cases each test tries.
#include <algorithm>

#include "naive.h"
#include "random_case.h"
#include "run_query.h"
#include "support/status_matchers.h"

namespace kernelgraph::graph::sparql {
namespace {

// Takes triples out and puts them back, which leaves them in their relation's overlay.
Snapshot WithOverlays(const Snapshot& snapshot) {
  std::vector<Triple> moved;
  size_t count = 0;
  snapshot.graph().Match({}, [&](Triple triple) {
    if (++count % 20 == 0) moved.push_back(triple);
  });
  Transaction removal(snapshot);
  for (const Triple triple : moved) removal.Remove(triple);
  Transaction addition(std::move(removal).Commit());
  for (const Triple triple : moved) addition.Add(triple);
  return std::move(addition).Commit();
}

// Returns the sorts of step that were used.
std::set<std::string> ExpectEqualToNaive(int cases, int links) {
  if (const char* wanted = std::getenv("SPARQL_CASES")) cases = std::stoi(wanted);
  std::set<std::string> steps;
  int with_rows = 0;
  for (int seed = 1; seed <= cases && !testing::Test::HasFailure(); ++seed) {
    const RandomCase made = MakeRandomCase(seed, links);
    SCOPED_TRACE(fmt::format("seed {}: {}\n{}", seed, made.query, made.graphs[0]));
    const Snapshot snapshot = WithOverlays(LoadGraphs(made.graphs));
    const Query query = Unwrap(ParseQuery(made.query, {.prefixes = kTestPrefixes}));
    std::optional<std::vector<Solution>> expected = EvaluateNaively(query, snapshot);
    if (!expected) continue;
    const Result result = Unwrap(RunQuery(query, snapshot, {.explain = true}));
    std::vector<Solution> actual =
        ReadSolutions(TextOf(result, ResultFormat::kJson), ResultFormat::kJson).rows;
    if (query.select.order.empty()) {
      std::ranges::sort(actual);
      std::ranges::sort(*expected);
    }
    EXPECT_EQ(actual, *expected);
    with_rows += actual.empty() ? 0 : 1;
    for (const PlanLine& line : result.plan) steps.insert(line.step.substr(0, line.step.find(' ')));
  }
  EXPECT_GT(with_rows, cases / 3);
  return steps;
}

TEST(PlannedEngine, EqualsTheNaiveOneOnSmallGraphs) {
  EXPECT_THAT(ExpectEqualToNaive(2000, 6),
              testing::IsSupersetOf({"scan", "range", "merge", "galloping", "hash", "minus", "optional",
                                     "semi-join", "for", "union", "path", "values", "equate", "group", "top",
                                     "sort", "distinct"}));
}

// These have overlays, several batches, and enough rows for a hash join or top-k to be worth it.
TEST(PlannedEngine, EqualsTheNaiveOneOnLargerGraphs) { ExpectEqualToNaive(200, 45); }

}  // namespace
}  // namespace kernelgraph::graph::sparql
