// Tells a test that was removed from one whose results were lost: all runs that could have had it were made
// again, and ended well.
//
// Something that the test's kernel depends on has to have changed too. Where launches attest a function, the
// same holds for each test that no kernel takes and that is not `unrelated`, and any changed file will do.
// Shards are told apart by their folder, and by GTEST_SHARD_INDEX, GTEST_FILTER, PYTEST_ADDOPTS,
// BENCHMARK_FILTER, CI_NODE_INDEX, CIRCLE_NODE_INDEX and BUILDKITE_PARALLEL_JOB.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>

#include "ontology/verdicts/cases.h"

namespace kernelgraph::ontology {

// Some runs of one build on one host, each by its title and by the variables that chose its tests.
using RunTally = std::multiset<std::pair<std::string, std::map<std::string, std::string>>>;

// A run that is made again has the same tests, and counts once.
RunTally TallyOf(const EvidenceIndex& index, const std::string& build, const std::string& host);

// Remembers its answers, since all tests of a run have the same. For one thread; it borrows the index.
class RunTallies {
 public:
  explicit RunTallies(const EvidenceIndex& index) : index_(index) {}

  // The runs that have the case, and all others of their titles. Null if some file that has it is no run.
  std::shared_ptr<const RunTally> Behind(const Case& each);

 private:
  const std::shared_ptr<const RunTally>& Beside(const EvidenceFile& run);

  const EvidenceIndex& index_;
  std::map<const EvidenceFile*, std::shared_ptr<const RunTally>> known_;
};

// Whether the build has as many such runs on the host, and none of their titles that did not end well.
bool HasRunAgain(const RunTally& before, const EvidenceIndex& index, const std::string& build,
                 const std::string& host);

}  // namespace kernelgraph::ontology
