#include <random>

#include "server/log/backup.h"
#include "server/log/timestamps.h"
#include "server/test_history.h"

namespace kernelgraph::server {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

v1::PruneResponse PruneBefore(TestProject& project, absl::Time before, bool dry_run = false) {
  v1::PruneRequest request;
  *request.mutable_before() = ToProto(before);
  request.set_dry_run(dry_run);
  return Unwrap(project.writer().Prune(access::Caller::Unrestricted(), request));
}

std::vector<std::string> PrunedIn(const v1::PruneResponse& response) {
  std::vector<std::string> builds;
  for (const v1::PruneResponse::Build& build : response.pruned()) builds.push_back(build.build());
  return builds;
}

// With a backup, which checks that no blob is lacking, and with an index that is made anew.
void CheckLogIsWhole(TestProject& project) {
  EXPECT_EQ(
      Outcome(Backup({project.folder() / "log"}, project.folder() / fmt::format("{}.sqlite", NextRun()))),
      "ok");
  project.RestartWithoutIndex();
}

using Prune = History;

TEST_F(Prune, TakesOldBranchesAndLeavesMainAndTheAncestorsOfNewBuilds) {
  const std::string main = Commit();
  OnMain();
  const std::pair on_main(commit_, tree_);
  const std::string abandoned = Commit();
  InPullRequest(RunOf(100, {"K.a:fail", "K.b", "Other.a"}));
  const std::pair at_abandoned(commit_, tree_);
  std::tie(commit_, tree_) = on_main;
  const std::string parent = Commit();
  InPullRequest(RunOf(100, {"K.a", "K.b", "Other.a:fail"}));
  const absl::Time moment = absl::Now();
  const std::string child = Commit();
  ASSERT_EQ(InPullRequest().exit_code(), 1);

  const uint64_t sequence = Unwrap(project_.catalog().StateOf("default"))->sequence;
  const v1::PruneResponse tried = PruneBefore(project_, moment, /*dry_run=*/true);
  EXPECT_THAT(PrunedIn(tried), ElementsAre(abandoned));
  EXPECT_EQ(tried.sequence(), sequence);
  EXPECT_EQ(project_.Gate(abandoned).exit_code(), 1);

  const v1::PruneResponse done = PruneBefore(project_, moment);
  EXPECT_THAT(PrunedIn(done), ElementsAre(abandoned));
  EXPECT_GT(done.freed_bytes(), 0);
  ASSERT_EQ(done.spared_size(), 1);
  EXPECT_EQ(done.spared(0).build(), parent);
  EXPECT_THAT(PrunedIn(PruneBefore(project_, moment)), IsEmpty());
  CheckLogIsWhole(project_);
  EXPECT_EQ(project_.Gate(main).exit_code(), 0);
  EXPECT_EQ(project_.Gate(child).exit_code(), 1);
  EXPECT_THAT(project_.Gate(abandoned).blockers(), testing::Contains(HasSubstr("was pruned")));

  std::tie(commit_, tree_) = at_abandoned;
  EXPECT_EQ(InPullRequest().exit_code(), 1);
  CheckLogIsWhole(project_);
  EXPECT_EQ(Record().exit_code(), 1);
}

TEST(PruneWithoutHistory, LeavesARetractionInForceAndOneBuildWithTheDeclarations) {
  TestProject project;
  const TestCheckout passing{{{"kernelgraph.yaml", SettingsOf("checks: [parity]")}}, {Junit({"k.a"})}};
  v1::RetractRequest request;
  request.set_build(project.Send(passing, kBuildA).build());
  request.set_reason("a test");
  Unwrap(project.writer().Retract(access::Caller::Unrestricted(), request));
  project.Send({passing.tree}, kBuildB);
  EXPECT_THAT(PrunedIn(PruneBefore(project, absl::Now())), ElementsAre(kBuildA));
  CheckLogIsWhole(project);
  EXPECT_EQ(project.Send(passing, kBuildA).receipts(0).outcome(), v1::StoredReceipts::OUTCOME_RETRACTED);
}

TEST(PruneWithoutHistory, LetsAFileCountAgainThatIsSentAgain) {
  TestProject project;
  const TestCheckout passing{{{"kernelgraph.yaml", SettingsOf("checks: [parity]")}}, {Junit({"k.a"})}};
  project.Send(passing, kBuildA);
  const absl::Time moment = absl::Now();
  project.Send({{{"kernelgraph.yaml", SettingsOf("checks: [parity, timing]")}}}, kBuildB);
  EXPECT_THAT(PrunedIn(PruneBefore(project, moment)), ElementsAre(kBuildA));
  EXPECT_EQ(project.Send(passing, kBuildA).receipts(0).outcome(), v1::StoredReceipts::OUTCOME_ADDED);
  CheckLogIsWhole(project);
  EXPECT_EQ(project.Gate(kBuildA).exit_code(), 0);
}

TEST(PruneWithoutHistory, KeepsAFailureAgainstItsBuildAndItsSources) {
  TestProject project;
  const auto checkout = [](const std::string& source, const std::string& results) {
    return TestCheckout{
        {{"kernelgraph.yaml", SettingsOf("checks: [parity], sources: [k.cc]")}, {"k.cc", source}}, {results}};
  };
  project.Send(checkout("1", Junit({"k.a", "k.b:fail"})), kBuildA);
  project.Send(checkout("2", Junit({"k.a"})), kBuildB);
  EXPECT_THAT(PrunedIn(PruneBefore(project, absl::Now())), ElementsAre(kBuildA));
  for (const std::string& build : {std::string(40, 'c'), std::string(kBuildA)}) {
    project.Send(checkout("1", Junit({"k.a"})), build);
    EXPECT_EQ(project.Gate(build).exit_code(), 1) << build;
  }
}

TEST(PruneWithoutHistory, KeepsAReceiptThatNoGateHasPassed) {
  TestProject project;
  const auto send = [&](const std::string& build, const std::vector<std::string>& cosines) {
    TestCheckout checkout{{{"kernelgraph.yaml", SettingsOf("checks: [parity]")}}};
    for (const std::string& cos : cosines) {
      checkout.tree[fmt::format("evidence/kernels/{}.json", cos)] = fmt::format(
          R"({{"schema": "apr-kernel-receipt/v1", "sha": "{0}", "rows": [{{"kernel": "k", "host": "h", "sha": "{0}",)"
          R"( "parity": {{"cos": {1}, "maxdiff": 0}}}}]}})",
          build, cos);
    }
    project.Send(checkout, build);
    return project.Gate(build).exit_code();
  };
  ASSERT_EQ(send(kBuildA, {"1", "0.5"}), 1);
  ASSERT_EQ(send(kBuildB, {"1"}), 0);
  EXPECT_THAT(PrunedIn(PruneBefore(project, absl::Now())), ElementsAre(kBuildA));
  EXPECT_EQ(send(kBuildA, {"1"}), 1);
}

TEST(ReuseWithoutHistory, IsBlockedByABuildInBetweenThatHasOnlyARefusedFile) {
  TestProject project;
  const auto send = [&](const std::string& build, std::vector<std::string> results) {
    const TestCheckout checkout{
        {{"kernelgraph.yaml", SettingsOf("checks: [parity], sources: [k.cc]")}, {"k.cc", "1"}},
        {results.begin(), results.end()}};
    project.Ingest(project.Write(build, checkout), build);
    return project.Gate(build).exit_code();
  };
  ASSERT_EQ(send(kBuildA, {Junit({"k.a"})}), 0);
  send(kBuildB, {"<testsuite"});
  EXPECT_EQ(send(std::string(40, 'c'), {}), 2);
  EXPECT_EQ(project.Gate(kBuildA).exit_code(), 0);
  EXPECT_EQ(send(std::string(40, 'd'), {Junit({"k.a"})}), 0);
}

TEST(PruneWithoutHistory, ChangesNoCellOfABuildThatStays) {
  for (const int seed : {1, 2, 3, 4}) {
    std::mt19937 random(seed);
    TestProject project;
    std::vector<std::string> builds;
    absl::Time moment;
    constexpr int kOld = 16;
    for (int number = 0; number < kOld + 4; ++number) {
      if (number == kOld) moment = absl::Now();
      const std::string& build = builds.emplace_back(Sha256(std::to_string(number)).substr(0, 40));
      TestCheckout checkout{{{"kernelgraph.yaml", SettingsOf("checks: [parity], sources: [k.cc]")},
                             {"k.cc", std::to_string(random() % 5)}}};
      const std::array<std::string, 5> results = {Junit({"k.a"}), Junit({"k.a", "k.b"}), Junit({"k.b:skip"}),
                                                  Junit({"k.a:fail"}), "<testsuite"};
      for (size_t left = random() % 3; left > 0; --left)
        checkout.results.emplace_back(results[random() % results.size()]);
      project.Ingest(project.Write(build, checkout), build);
    }
    const auto verdicts = [&] {
      std::vector<std::string> all;
      for (const std::string& build : std::span(builds).subspan(kOld)) {
        const v1::GateResponse gate = project.Gate(build);
        all.push_back(fmt::format("{} {} {}", gate.exit_code(), gate.blockers_size(),
                                  static_cast<int>(gate.cells(0).state())));
      }
      return all;
    };
    const std::vector<std::string> before = verdicts();
    const v1::PruneResponse done = PruneBefore(project, moment);
    EXPECT_GT(done.freed_bytes(), 0);
    EXPECT_EQ(verdicts(), before) << seed;
    CheckLogIsWhole(project);
    EXPECT_EQ(verdicts(), before) << seed;
    for (const std::string& build : PrunedIn(done)) EXPECT_NE(project.Gate(build).exit_code(), 0);
  }
}

}  // namespace
}  // namespace kernelgraph::server
