// The rules of docs/builds.md, on commits that are made up. tests/e2e/test_git.py has those that need git.
#include "ontology/evidence/history.h"

#include <absl/strings/str_replace.h>

#include "server/test_history.h"

namespace kernelgraph::server {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

TEST_F(History, NoiseAroundOneLevelNeverAddsUp) {
  EXPECT_THAT(Times({100, 110, 95, 112, 100, 115, 97}), ::testing::Each(0));
}

TEST_F(History, AFailedTimeIsNeverTheOneToBeat) {
  EXPECT_THAT(Times({100, 130, 130, 119, 125, 100}), ElementsAre(0, 1, 1, 0, 1, 0));
}

TEST_F(History, AnswersTheSameAfterARestartAndFromAnEmptyCache) {
  Times({100, 110, 118});
  project_.RestartWithEmptyCache();
  Commit();
  EXPECT_THAT(OnMain(RunOf(125)).cells(0).reason(), HasSubstr("its anchor"));
}

TEST_F(History, RetractingAFreakTimeFreesTheAnchor) {
  Times({100});
  const std::string freak = Commit();
  OnMain(RunOf(10));
  EXPECT_THAT(Times({100}), ElementsAre(1));
  v1::RetractRequest request;
  request.set_build(freak);
  request.set_reason("the kernel did nothing");
  Unwrap(project_.writer().Retract(access::Caller::Unrestricted(), request));
  EXPECT_EQ(Record().exit_code(), 0);
}

TEST_F(History, ATraceFindsOnePassAmongFailuresOrSaysThatItSteppedOverBuilds) {
  const auto trace_after = [&](int failures) {
    Times(std::vector(failures, 200));
    v1::TraceFaultsRequest request;
    request.set_kernel("k");
    request.mutable_gate()->mutable_scope()->set_newest(true);
    return Unwrap(Answer(project_.catalog(), request)).traces(0);
  };
  Times({100, 200, 200, 200});
  const std::string good = Commit();
  OnMain(RunOf(100));
  const v1::TraceFaultsResponse::Trace near = trace_after(20);
  EXPECT_EQ(near.last_good().build(), good);
  EXPECT_FALSE(near.cut_short());
  EXPECT_TRUE(trace_after(46).cut_short());
}

TEST_F(History, AnAcceptedSlowdownOutlivesItsEntry) {
  Times({100});
  Commit({{"k.cc", ""},
          {"kernelgraph.yaml",
           TwoKernels("accepted_slowdowns: [{benchmarks: B/*, ratio: 1.5, reason: exact}]")}});
  EXPECT_EQ(OnMain(RunOf(145)).exit_code(), 0);
  Commit({{"kernelgraph.yaml", TwoKernels()}});
  EXPECT_EQ(OnMain({}).exit_code(), 0);
  EXPECT_THAT(Times({150, 180}), ElementsAre(0, 1));
}

TEST_F(History, AWaivedRegressionIsStillOneWhenTheWaiverGoes) {
  Times({100});
  Commit({{"k.cc", ""},
          {"kernelgraph.yaml",
           TwoKernels("", "waivers: [{kernel: k, tests: B/1, reason: later, expires: 2999-01-01}]")}});
  EXPECT_EQ(OnMain(RunOf(200)).exit_code(), 0);
  Commit({{"kernelgraph.yaml", TwoKernels()}});
  EXPECT_EQ(OnMain({}).exit_code(), 1);
}

TEST_F(History, ATestThatWasExcusedIsNotAskedForAgain) {
  Times({100});
  Commit({{"k.cc", ""}, {"kernelgraph.yaml", TwoKernels("allow_skip: [{tests: K.b, reason: gone}]")}});
  EXPECT_EQ(OnMain(RunOf(100, {"K.a", "Other.a"})).exit_code(), 0);
  Commit({{"kernelgraph.yaml", TwoKernels()}});
  EXPECT_EQ(OnMain({}).exit_code(), 0);
}

TEST_F(History, ABenchmarkThatMayBeLeftOutKeepsItsTimes) {
  const auto with_big = [](int time_us) {
    return std::vector<GivenFile>{Junit({"K.a", "Other.a"}), Benchmarks({{"B/1", 100}, {"Big", time_us}})};
  };
  Commit({{"kernelgraph.yaml", TwoKernels("allow_skip: [{benchmarks: Big, reason: only at night}]")}});
  OnMain(with_big(100));
  Commit();
  EXPECT_EQ(OnMain(RunOf(100, {"K.a", "Other.a"})).exit_code(), 0);
  Commit();
  EXPECT_EQ(InPullRequest(with_big(300)).exit_code(), 1);
}

TEST_F(History, WhatMainHasReusedHoldsForLaterBuilds) {
  Times({100});
  Commit();
  EXPECT_EQ(Outcome(Send(RunOf(50, {"K.a", "K.b", "K.new", "Other.a"}), {"topic", Kind::kPullRequest})),
            "ok");
  Commit({{"README.md", ""}});
  EXPECT_EQ(OnMain({}).exit_code(), 0);
  Commit();
  EXPECT_THAT(InPullRequest().DebugString(),
              ::testing::AllOf(HasSubstr("2.00x the baseline"), HasSubstr("K.new is in build")));
}

TEST_F(History, ASlowdownThatIsAcceptedAfterwardsBecomesTheAnchor) {
  EXPECT_THAT(Times({100, 135}), ElementsAre(0, 1));
  for (const char* entry : {"accepted_slowdowns: [{benchmarks: B, ratio: 1.4, reason: exact}]", ""}) {
    Commit({{"kernelgraph.yaml", TwoKernels(entry)}});
    EXPECT_EQ(OnMain({}).exit_code(), 0) << entry;
  }
  EXPECT_THAT(Times({140, 180}), ElementsAre(0, 1));
}

TEST_F(History, RenamesCarryTestsAndAnchors) {
  Times({100, 115});
  const std::string renamed =
      absl::StrReplaceAll(TwoKernels("", "renamed: {k: rms, K.b: K.c, B: Big}"), {{"  k: ", "  rms: "}});
  Commit({{"k.cc", ""}, {"kernelgraph.yaml", renamed}});
  const v1::GateResponse lost =
      InPullRequest(RunOf(125, {"K.a", "Other.a"}, "Big/1"), "accept_changes: true");
  EXPECT_THAT(lost.DebugString(), ::testing::AllOf(HasSubstr("its anchor"), HasSubstr("K.c is in build"),
                                                   ::testing::Not(HasSubstr("is removed"))));
  for (int again = 0; again < 2; ++again) {
    Commit();
    EXPECT_EQ(OnMain(RunOf(116, {"K.a", "K.c", "Other.a"}, "Big/1")).exit_code(), 0);
  }
}

TEST_F(History, APlotGoesOnAcrossARename) {
  Times({100, 101});
  Commit(
      {{"k.cc", ""},
       {"kernelgraph.yaml", absl::StrReplaceAll(TwoKernels("", "renamed: {B: Big}"), {{"[B*]", "[Big*]"}})}});
  OnMain(RunOf(102, {"K.a", "K.b", "Other.a"}, "Big/1"));
  v1::GetHistoryRequest request;
  request.set_kernel("k");
  request.set_check(v1::CHECK_TIMING);
  request.set_along_branch(true);
  request.mutable_scope()->set_build(commit_.sha);
  const v1::GetHistoryResponse history = Unwrap(Answer(project_.catalog(), request));
  std::vector<std::string> points;
  for (const auto& entry : history.entries())
    points.push_back(fmt::format("{} {}", entry.row().case_name(), entry.row().time_us()));
  EXPECT_THAT(points, ElementsAre("Big/1 102", "Big/1 101", "Big/1 100"));
}

TEST_F(History, ANamedBaselineKnowsRenamesAndHasNoAnchor) {
  Times({100, 115});
  const std::string baseline = commit_.sha;
  Commit({{"k.cc", ""}, {"kernelgraph.yaml", TwoKernels("", "renamed: {B: Big}")}});
  const std::string flags = fmt::format("accept_changes: true baseline: '{}'", baseline);
  EXPECT_EQ(InPullRequest(RunOf(130, {"K.a", "K.b", "Other.a"}, "Big/1"), flags).exit_code(), 0);
  Commit();
  EXPECT_EQ(InPullRequest(RunOf(140, {"K.a", "K.b", "Other.a"}, "Big/1"), flags).exit_code(), 1);
}

TEST_F(History, EachNewWayToAskForLessIsAWeakerGate) {
  Times({100});
  const ontology::Commit main = commit_;
  for (const auto& [settings, words] : std::map<std::string, std::string>{
           {TwoKernels("", "unrelated: {files: [flags]}"), "newly `unrelated`"},
           {TwoKernels("", "unrelated: {tests: [X.*]}"), "newly `unrelated`"},
           {TwoKernels("", "inventory: [k.cc]"), "newly has an `inventory`"},
           {TwoKernels("", "renamed: {x: y}"), "`renamed`"},
           {TwoKernels("", "main_branch: [main, topic]"), "`main_branch` newly has \"topic\""},
           {TwoKernels("", "waivers: [{kernel: k, tests: K.b, reason: r, expires: 2999-01-01}]"),
            "the tests \"K.b\""},
           {absl::StrReplaceAll(TwoKernels(), {{"[k.cc]", "[k.cc, flags]"}}), "newly claims flags"}}) {
    commit_ = main;
    Commit({{"kernelgraph.yaml", settings}});
    const v1::GateResponse answer = InPullRequest();
    EXPECT_EQ(answer.exit_code(), 2) << words;
    EXPECT_THAT(answer.changes(), ElementsAre(HasSubstr(words)));
  }
  commit_ = main;
  Commit({{"new.cc", ""},
          {"kernelgraph.yaml", absl::StrReplaceAll(TwoKernels(), {{"[k.cc]", "[k.cc, new.cc]"}})}});
  EXPECT_THAT(InPullRequest().changes(), IsEmpty());
}

TEST_F(History, AMergeQueueOnlyListsAWeakerGate) {
  Times({100});
  Commit({{"kernelgraph.yaml", TwoKernels("thresholds: {ratio: 2}")}});
  EXPECT_EQ(Outcome(Send({}, {"queue", Kind::kMergeQueue})), "ok");
  EXPECT_EQ(Record().exit_code(), 0);
  EXPECT_EQ(Record().changes_size(), 1);
}

TEST_F(History, ABranchCannotMakeItselfMain) {
  Times({100});
  const std::string main = commit_.sha;
  const auto shown = [&] {
    return Unwrap(DefaultScope(project_.catalog(), *Unwrap(project_.catalog().StateOf("default")))).build();
  };
  Commit({{"kernelgraph.yaml", TwoKernels("", "main_branch: trunk")}});
  EXPECT_EQ(Outcome(Send(RunOf(), {"trunk", Kind::kShownMain})), "ok");
  EXPECT_EQ(Record().exit_code(), 2);
  EXPECT_EQ(shown(), main);
  EXPECT_EQ(Record("accept_changes: true").exit_code(), 0);
  EXPECT_EQ(shown(), commit_.sha);
}

TEST_F(History, AFailingTestOfNoKernelDoesNotHealByAnUnrelatedCommit) {
  Commit();
  EXPECT_EQ(OnMain(RunOf(100, {"K.a", "Other.a", "Fused.a:fail"})).exit_code(), 2);
  Commit({{"README.md", ""}});
  EXPECT_THAT(InPullRequest({}).blockers(), ElementsAre(HasSubstr("Fused.a")));
  EXPECT_EQ(Record("only_new: true").exit_code(), 0);
}

TEST_F(History, AKernelWithoutSourcesDependsOnEveryOther) {
  Commit({{"kernelgraph.yaml", absl::StrReplaceAll(TwoKernels(), {{"sources: [k.cc],", ""}})}});
  OnMain();
  Commit({{"docs/guide.txt", ""}});
  EXPECT_EQ(OnMain({}).exit_code(), 0);
  Commit({{"other.cc", ""}});
  EXPECT_THAT(OnMain({Junit({"Other.a"})}).cells(0).reason(), HasSubstr("other.cc has changed"));
}

TEST_F(History, OnlyNewStopsWhatGotWorseInACellThatFailedBefore) {
  Times({100});
  Commit();
  OnMain(RunOf(150, {"K.a:fail", "K.b", "Other.a"}));
  const auto code_with = [&](const std::vector<GivenFile>& results) {
    Commit();
    return InPullRequest(results, "only_new: true").exit_code();
  };
  EXPECT_EQ(code_with(RunOf(152, {"K.a:fail", "K.b", "Other.a"})), 0);
  EXPECT_EQ(code_with(RunOf(170, {"K.a:fail", "K.b", "Other.a"})), 1);
  EXPECT_EQ(code_with(RunOf(150, {"K.a:fail", "K.b:fail", "Other.a"})), 1);
  EXPECT_EQ(code_with(RunOf(150, {"K.a:fail", "Other.a"})), 1);
}

TEST_F(History, ViewsUseTheFlagsOfTheLastWholeGate) {
  Times({100});
  Commit({{"kernelgraph.yaml", TwoKernels("thresholds: {ratio: 2}")}});
  InPullRequest(RunOf(), "accept_changes: true");
  EXPECT_EQ(Record("kernels: 'k'").exit_code(), 2);
  access::Caller reader;
  reader.token.add_roles(v1::ROLE_READ);
  EXPECT_THAT(Record("", reader).notes(), ::testing::Contains(HasSubstr("was not recorded")));
  project_.Restart();
  EXPECT_EQ(project_.Gate(commit_.sha).exit_code(), 0);
  Record();
  EXPECT_EQ(project_.Gate(commit_.sha).exit_code(), 2);
}

TEST_F(History, ATokenOfOneHostPlacesNoBuild) {
  Commit();
  InPullRequest();
  access::Caller bound = access::Caller::Unrestricted();
  bound.token.set_host("h");
  EXPECT_EQ(Outcome(Send(RunOf(), {"main", Kind::kShownMain}, bound)), "ok");
  EXPECT_EQ(NewestOn(Unwrap(project_.catalog().StateOf("default"))->index, ""), nullptr);
}

TEST_F(History, BrokenSettingsOnMainForgetNothingAndBlockNoFix) {
  Times({100});
  Commit({{"kernelgraph.yaml", "schema: kernelgraph/v1\nhost: h"}});
  EXPECT_EQ(OnMain({}).exit_code(), 3);
  Commit({{"k.cc", ""}, {"kernelgraph.yaml", TwoKernels()}});
  EXPECT_EQ(InPullRequest(RunOf(150)).exit_code(), 1);
  Commit();
  EXPECT_EQ(InPullRequest().exit_code(), 0);
}

TEST_F(History, OnlyTheUndeclaredKernelsOfTheFirstBuildAreLetBe) {
  functions_ = {{"old.cu", "old"}};
  Times({100});
  functions_ = {{"moved.cu", "old"}, {"new.cu", "added"}};
  for (int again = 0; again < 2; ++again) {
    Commit();
    const v1::GateResponse answer = OnMain();
    EXPECT_EQ(answer.undeclared_kernels(), 1);
    EXPECT_EQ(answer.cells(0).kernel(), "new.cu::added");
    EXPECT_EQ(answer.exit_code(), 2);
  }
  Commit({{"kernelgraph.yaml",
           TwoKernels("", "waivers: [{kernel: 'new.cu::added', reason: r, expires: 2999-01-01}]")}});
  EXPECT_EQ(OnMain().exit_code(), 0);
}

TEST_F(History, AProbesRegressionDoesNotHealByBeingMerged) {
  const std::string fast = CommitProbe();
  EXPECT_EQ(ProbedOnMain(1, "").exit_code(), 0);
  CommitProbe();
  EXPECT_EQ(ProbedOnMain(1.5, fast).exit_code(), 1);
  Commit({{"README.md", ""}});
  EXPECT_EQ(OnMain({}, "checks: [CHECK_TIMING]").exit_code(), 1);
  CommitProbe();
  EXPECT_EQ(ProbedOnMain(1, fast).exit_code(), 0);
}

TEST_F(History, AProbesSmallSlowdownsAddUp) {
  std::string before;
  std::vector<int> codes;
  for (int step = 0; step < 4; ++step) {
    const std::string sha = CommitProbe();
    codes.push_back(ProbedOnMain(1.08, std::exchange(before, sha)).exit_code());
  }
  EXPECT_THAT(codes, ElementsAre(0, 0, 0, 1));
}

TEST_F(History, ATestBehindALaunchStaysRequiredUntilItIsRemoved) {
  tree_ = {{"kernelgraph.yaml", "schema: kernelgraph/v1\nhosts: [h]\ninventory: [k.cl]"},
           {"k.cl", "__kernel void k(int n) {}"}};
  const GivenRun first{.tests = {"t.a"}, .shard = "0"};
  const auto change = [&](std::vector<GivenRun> runs) {
    Commit({{"k.cl", tree_["k.cl"] + "\n"}});
    runs_ = std::move(runs);
  };
  change({first, {.tests = {"t.b", "t.c"}, .shard = "1"}});
  EXPECT_EQ(OnMain({}).exit_code(), 0);
  for (int again = 0; again < 2; ++again) {
    change({first});
    EXPECT_THAT(OnMain({}).blockers(), ElementsAre(HasSubstr("lack 2 tests that the baseline has")));
  }
  const std::vector<GivenRun> fewer = {first, {.tests = {"t.b"}, .shard = "1"}};
  change(fewer);
  const v1::GateResponse proposed = InPullRequest({});
  EXPECT_EQ(proposed.exit_code(), 2);
  EXPECT_THAT(proposed.changes(), ElementsAre("removed from the runs on h: t.c"));
  change(fewer);
  EXPECT_EQ(OnMain({}).exit_code(), 0);
  change(fewer);
  EXPECT_EQ(InPullRequest({}).exit_code(), 0);
}

TEST_F(History, CommitsThatFormACircleEndEveryWalk) {
  const std::string first = Commit();
  const ontology::Commit root = commit_;
  const std::string second = Commit();
  OnMain();
  commit_ = root;
  commit_.parents = {second};
  EXPECT_EQ(OnMain().scope().build(), first);
}

}  // namespace
}  // namespace kernelgraph::server
