// The rules of docs/builds.md, on commits that are made up. tests/e2e/test_git.py has those that need git.
#include "ontology/evidence/history.h"

#include <absl/strings/str_replace.h>

#include "base/digest.h"
#include "ontology/formats/tracked_files.h"
#include "server/projects/stored_history.h"
#include "test_project.h"

namespace kernelgraph::server {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using Kind = ontology::Branch::Kind;
using Edits = std::map<std::string, std::string>;

std::string TwoKernels(std::string_view k = "", std::string_view project = "") {
  return fmt::format(
      "schema: kernelgraph/v1\nhosts: [h]\n{}\nkernels:\n  other: {{checks: [parity], tests: [Other.*], "
      "sources: [other.cc]}}\n"
      "  k: {{tests: [K.*], benchmarks: [B*], sources: [k.cc], {}}}\n",
      project, k);
}

std::vector<GivenFile> RunOf(int time_us = 100,
                             const std::vector<std::string>& tests = {"K.a", "K.b", "Other.a"},
                             const std::string& benchmark = "B/1") {
  return {Junit(tests), Benchmarks({{benchmark, time_us}})};
}

class History : public ::testing::Test {
 protected:
  // A child of the last commit. An empty edit changes the file to a text that it never had.
  std::string Commit(const Edits& edits = {{"k.cc", ""}}) {
    for (const auto& [path, text] : edits)
      tree_[path] = text.empty() ? fmt::format("// {}\n", NextRun()) : text;
    const int number = NextRun();
    commit_ = {Sha256(std::to_string(number)).substr(0, 40),
               commit_.sha.empty() ? std::vector<std::string>() : std::vector{commit_.sha}, "test", "",
               absl::FromUnixSeconds(number)};
    return commit_.sha;
  }

  absl::Status Send(const std::vector<GivenFile>& results, const ontology::Branch& branch,
                    const access::Caller& caller = access::Caller::Unrestricted()) {
    std::vector<std::string> paths = project_.Write(std::to_string(NextRun()), {tree_, results});
    for (const GivenRun& run : runs_) paths.push_back(project_.WriteRun(run, commit_.sha));
    Batch batch;
    for (const ontology::DocumentFile& file : Unwrap(ontology::FindDocuments(paths)).files)
      EXPECT_EQ(Outcome(batch.Add(Unwrap(file.Load()), "", file.host)), "ok");
    std::vector<ontology::TrackedFile> tracked;
    for (const auto& [path, text] : tree_) tracked.push_back({path, Sha256(text)});
    EXPECT_EQ(Outcome(batch.Add(DocumentOfTrackedFiles(tracked, functions_), "")), "ok");
    v1::IngestOptions options;
    options.set_build(commit_.sha);
    options.set_keep_going(true);
    options.set_replace_declarations(true);
    *options.add_commits() = ToProto(commit_);
    *options.mutable_branch() = ToProto(branch);
    return project_.writer().Ingest(caller, std::move(batch), options).status();
  }

  v1::GateResponse Record(const std::string& more = "",
                          const access::Caller& caller = access::Caller::Unrestricted()) {
    return Unwrap(
        AnswerCall({project_.catalog(), caller}, TestProject::Request(commit_.sha, "record: true " + more)));
  }

  v1::GateResponse OnMain(const std::vector<GivenFile>& results = RunOf(), const std::string& more = "") {
    EXPECT_EQ(Outcome(Send(results, {"main", Kind::kShownMain})), "ok");
    return Record(more);
  }

  v1::GateResponse InPullRequest(const std::vector<GivenFile>& results = RunOf(),
                                 const std::string& more = "") {
    EXPECT_EQ(Outcome(Send(results, {"topic", Kind::kPullRequest})), "ok");
    return Record(more);
  }

  // The exit code of each time, as commits on main.
  std::vector<int> Times(const std::vector<int>& times_us) {
    std::vector<int> codes;
    for (const int time : times_us) {
      Commit();
      codes.push_back(OnMain(RunOf(time)).exit_code());
    }
    return codes;
  }

  // Makes `k` a timed probe, or changes its source.
  std::string CommitProbe() {
    Edits edits = ProbedCheckout({{"timing", "{sizes: [{n: 8}]}"}}).tree;
    if (tree_.contains("k.cl")) edits = {{"k.cl", ""}};
    return Commit(edits);
  }

  std::string RevisionAt(const std::string& build) {
    const auto state = Unwrap(project_.catalog().StateOf("default"));
    return Unwrap(project_.catalog().sets().Get(state->index.DeclarationsOf(build).set))
        ->kernels.front()
        .revision;
  }

  // With a receipt in which it took `ratio` times as long as its source at the build `against`.
  v1::GateResponse ProbedOnMain(double ratio, const std::string& against) {
    OnMain({});
    const std::string timing = fmt::format(
        R"("oxide_us": {0}, "ptx_us": 1, "ratio_low": {0}, "ratio_high": {0}, "baseline_revision": "{1}")",
        ratio, against.empty() ? "" : RevisionAt(against));
    const std::string row = fmt::format(
        R"("revision": "{}", "findings": [], "case": "n=8", "register_budget": 1, "timing": {{{}}})",
        RevisionAt(commit_.sha), timing);
    Batch batch;
    EXPECT_EQ(Outcome(batch.Add({fmt::format("{}.json", NextRun()), Receipt(commit_.sha, row)}, "")), "ok");
    Unwrap(project_.writer().Ingest(access::Caller::Unrestricted(), std::move(batch), {}));
    return Record("checks: [CHECK_TIMING]");
  }

  TestProject project_;
  Edits tree_ = {{"kernelgraph.yaml", TwoKernels()}, {"k.cc", "k"}, {"other.cc", "other"}, {"flags", "-O2"}};
  std::vector<ontology::KernelFunction> functions_;
  std::vector<GivenRun> runs_;  // which are sent beside the results
  ontology::Commit commit_;
};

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
