// The gate's rules for what only a run knows. Those that need git are in tests/e2e/test_run.py.
#include <gmock/gmock.h>

#include <csignal>

#include "test_project.h"

namespace kernelgraph::server {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class RunVerdicts : public testing::Test {
 protected:
  // Into a new project, unless `build` is given.
  v1::GateResponse Judge(const std::vector<GivenRun>& runs, const std::string& build = "",
                         const std::string& more = "") {
    if (build.empty()) project_.emplace();
    const std::string& name = build.empty() ? kBuildA : build;
    std::vector<std::string> paths = project_->Write(name, {tree_});
    for (const GivenRun& run : runs) paths.push_back(project_->WriteRun(run, name));
    EXPECT_THAT(project_->Ingest(paths, name).refused(), IsEmpty());
    // A run has to come back whole from the log.
    project_->RestartWithEmptyCache();
    return project_->Gate(name, more);
  }

  // "STATE_PASS: reason".
  static std::string CellOf(const v1::GateResponse& report, const std::string& kernel = "k") {
    const auto cell = std::ranges::find(report.cells(), kernel, &v1::Cell::kernel);
    return cell == report.cells().end() ? "no cell" : v1::State_Name(cell->state()) + ": " + cell->reason();
  }

  void Declare(std::string_view rest) {
    tree_["kernelgraph.yaml"] =
        fmt::format("schema: kernelgraph/v1\nhosts: {{h: {{device: GPU}}}}\n{}\n", rest);
  }
  void SetUp() override { Declare("kernels: {k: {checks: [parity], sources: [k.cl]}}"); }

  std::map<std::string, std::string> tree_ = {{"k.cl", "__kernel void k(int n) {}"},
                                              {"m.cl", "__kernel void m(int n) {}"}};
  std::optional<TestProject> project_{std::in_place};
};

TEST_F(RunVerdicts, TestsProveOnlyAKernelThatTheirRunLaunched) {
  EXPECT_EQ(Judge({{}}).verdict(), v1::VERDICT_PROVEN);
  EXPECT_EQ(Judge({{.launched = {"ops::k<half, 4>"}}}).verdict(), v1::VERDICT_PROVEN);
  const std::string never = "STATE_MISSING: its 1 test passed, but it was never launched";
  EXPECT_EQ(CellOf(Judge({{.launched = {"m"}}})), never);
  EXPECT_EQ(CellOf(Judge({{.device = "CPU"}})), never);
  EXPECT_EQ(CellOf(Judge({{.launched = {}}, {.tests = {"other.a"}}})), never);
  EXPECT_EQ(CellOf(Judge({{.end = {.signal = SIGSEGV}}, {.launched = {}}})), never);
  EXPECT_EQ(CellOf(Judge({{.launched = {}}, {.launched = {}, .is_observed = false}})), never);
}

TEST_F(RunVerdicts, WithoutObservationAPassSaysSo) {
  EXPECT_THAT(Judge({{}}).warnings(), IsEmpty());
  const v1::GateResponse report = Judge({{.launched = {}, .is_observed = false}});
  EXPECT_THAT(report.warnings(),
              ElementsAre(testing::Property(&v1::Problem::message, HasSubstr("(opencl: no layers)"))));
  EXPECT_EQ(CellOf(report),
            "STATE_PASS: attested by 1 passing test; launches were not observed (opencl: no layers)");
}

TEST_F(RunVerdicts, AKernelThatAMacroNamesHasToLaunchSomething) {
  tree_["k.cl"] = "#define MAKE(T) __kernel void k_##T(T n) {}\nMAKE(int)";
  EXPECT_EQ(Judge({{.launched = {"k_int"}}}).verdict(), v1::VERDICT_PROVEN);
  EXPECT_THAT(CellOf(Judge({{.launched = {}}})), HasSubstr("never launched"));
  Declare("kernels: {k: {checks: [parity], sources: [k.cl]}, m: {checks: [parity], sources: [m.cl]}}");
  EXPECT_THAT(CellOf(Judge({{.launched = {"m"}}})), HasSubstr("never launched"));
}

TEST_F(RunVerdicts, ARerunSettlesADoubtButNoFailure) {
  EXPECT_THAT(CellOf(Judge({{.end = {.exit_code = 1}}})), HasSubstr("STATE_INCONCLUSIVE: k.a is in doubt"));
  EXPECT_EQ(Judge({{.end = {.exit_code = 1}}, {}}).verdict(), v1::VERDICT_PROVEN);
  EXPECT_EQ(Judge({{.end = {.hiding_flags = {"--lf"}}}, {.name = "other"}}).verdict(), v1::VERDICT_PROVEN);
  EXPECT_EQ(Judge({{.tests = {"k.a:fail"}, .end = {.signal = SIGSEGV}}, {}}).verdict(), v1::VERDICT_FAILED);
}

TEST_F(RunVerdicts, ARunThatWasCutShortBlocksUntilItIsMadeAgain) {
  const GivenRun crashed{.tests = {}, .end = {.signal = SIGSEGV}, .name = "slow", .shard = "1"};
  EXPECT_THAT(Judge({crashed, {}}).blockers(), ElementsAre(HasSubstr("\"slow\" on h was ended by SIGSEGV")));
  EXPECT_EQ(Judge({crashed, {.name = "slow", .shard = "2"}}).verdict(), v1::VERDICT_UNPROVEN);
  EXPECT_EQ(Judge({{.name = "slow", .shard = "1"}, crashed}).verdict(), v1::VERDICT_UNPROVEN);
  EXPECT_EQ(Judge({crashed, {.name = "slow", .shard = "1"}}).verdict(), v1::VERDICT_PROVEN);
  // Nor does a build that only reuses the others' passes get around it.
  Judge({crashed, {}});
  EXPECT_EQ(Judge({}, kBuildB).verdict(), v1::VERDICT_UNPROVEN);
}

TEST_F(RunVerdicts, OnlyTheSameTaskMakesUpForACrash) {
  const GivenRun crashed{.end = {.signal = SIGSEGV}, .name = "unit"};
  const auto verdict = [&](const GivenRun& later) { return Judge({crashed, later}).verdict(); };
  EXPECT_EQ(verdict({.name = "unit"}), v1::VERDICT_PROVEN);
  EXPECT_EQ(verdict({}), v1::VERDICT_UNPROVEN);
  EXPECT_EQ(verdict({.name = "unit", .command = "./first_half"}), v1::VERDICT_UNPROVEN);
  EXPECT_EQ(verdict({.name = "unit", .variables = {{"PWD", "other"}}}), v1::VERDICT_UNPROVEN);
  EXPECT_THAT(Judge({crashed, {.tests = {"k.z"}, .name = "unit"}}).blockers(),
              ElementsAre(HasSubstr("SIGSEGV")));
}

TEST_F(RunVerdicts, EveryShardOfGoogleTestHasToRun) {
  const auto shard = [](const char* index) {
    return GivenRun{.shard = index, .variables = {{"GTEST_TOTAL_SHARDS", "2"}}};
  };
  EXPECT_EQ(Judge({shard("0"), shard("1")}).verdict(), v1::VERDICT_PROVEN);
  EXPECT_THAT(Judge({shard("0"), shard("0")}).blockers(),
              ElementsAre(HasSubstr("only 1 of GoogleTest's 2 shards")));
}

TEST_F(RunVerdicts, ARepeatIsNoShard) {
  const auto after = [&](const std::vector<GivenRun>& before, const std::vector<GivenRun>& now) {
    Judge(before);
    tree_["k.cl"] += "\n// changed";
    return Judge(now, kBuildB, fmt::format("baseline: '{}' accept_changes: true", kBuildA)).verdict();
  };
  const GivenRun both{.tests = {"k.a", "k.b"}};
  EXPECT_EQ(after({both, both}, {{}}), v1::VERDICT_PROVEN);
  EXPECT_EQ(after({{}, {.tests = {"k.b"}}}, {{}, {}}), v1::VERDICT_UNPROVEN);
}

TEST_F(RunVerdicts, ARunOfAnotherBuildIsRefused) {
  std::vector<std::string> paths = project_->Write("a", {tree_});
  paths.push_back(project_->WriteRun({}, kBuildA + "+0123456789ab"));
  EXPECT_THAT(project_->Ingest(paths, kBuildA).refused(0).message(), HasSubstr("had uncommitted changes"));
  EXPECT_EQ(project_->Gate(kBuildA).verdict(), v1::VERDICT_UNPROVEN);
}

TEST_F(RunVerdicts, ResultsAreReusedOnlyOnTheSameDriver) {
  Judge({{}});
  EXPECT_EQ(Judge({{.tests = {"other.a"}}}, kBuildB).verdict(), v1::VERDICT_PROVEN);
  EXPECT_THAT(CellOf(Judge({{.tests = {"other.a"}, .driver = "2"}}, kBuildC)),
              HasSubstr(R"(STATE_STALE: driver "1" is now "2")"));
}

TEST_F(RunVerdicts, ResultsDependOnEveryKernelThatTheirRunLaunched) {
  Declare("kernels: {k: {checks: [parity], sources: [k.cl]}, m: {checks: [parity], sources: [m.cl]}}");
  for (const bool launches_both : {false, true}) {
    Judge({{.launched = {"k", launches_both ? "m" : "k"}}});
    tree_["m.cl"] += "\n// changed";
    EXPECT_THAT(CellOf(Judge({}, kBuildB)), HasSubstr(launches_both ? "launched m too" : "STATE_PASS"));
  }
}

TEST_F(RunVerdicts, ATestIsRemovedOnlyIfEveryShardRanWellOnOtherSources) {
  const std::string against = fmt::format("baseline: '{}' ", kBuildA);
  const auto after = [&](const std::vector<GivenRun>& runs, bool changes = true) {
    Judge({{.tests = {"k.a", "k.b"}, .shard = "0"}, {.tests = {"k.c"}, .shard = "1"}});
    if (changes) tree_["k.cl"] += "\n// changed";
    return Judge(runs, kBuildB, against + "scope: {fresh: true} accept_changes: true");
  };
  const GivenRun first{.shard = "0"};
  const GivenRun second{.tests = {"k.c"}, .shard = "1"};
  const v1::GateResponse removed = after({first, second});
  EXPECT_EQ(removed.verdict(), v1::VERDICT_PROVEN);
  EXPECT_THAT(removed.changes(), ElementsAre("k: removed from its runs on h: k.b"));
  EXPECT_THAT(CellOf(after({first, second}, /*changes=*/false)), HasSubstr("STATE_MISSING: k.b"));
  EXPECT_THAT(CellOf(after({first, first})), HasSubstr("STATE_MISSING: k.b"));
  EXPECT_THAT(CellOf(after({{.end = {.exit_code = 3}, .shard = "0"}, first, second})),
              HasSubstr("STATE_MISSING: k.b"));
}

TEST_F(RunVerdicts, AnInventoryFunctionIsAttestedByARunWhoseTestsAllPass) {
  Declare("inventory: [k.cl]\nunrelated: {tests: [web.*]}");
  const auto cell = [&](const std::vector<GivenRun>& runs) { return CellOf(Judge(runs), "k.cl::k"); };
  EXPECT_EQ(Judge({{.tests = {"t.a", "web.b:skip"}}}).verdict(), v1::VERDICT_PROVEN);
  EXPECT_THAT(cell({{.launched = {"m"}}}), HasSubstr("STATE_MISSING: it was never launched"));
  EXPECT_THAT(cell({{.tests = {}}}), HasSubstr("STATE_MISSING"));
  EXPECT_THAT(cell({{.launched = {}, .is_observed = false}}), HasSubstr("not observed (opencl: no layers)"));
  EXPECT_THAT(cell({{.tests = {"t.a", "t.b:skip"}}}),
              HasSubstr("STATE_MISSING: launched, but t.b was skipped"));
  const GivenRun skipping{.tests = {"t.b:skip"}, .launched = {}};
  EXPECT_THAT(cell({{}, skipping}), HasSubstr("STATE_MISSING: launched, but t.b was skipped"));
  EXPECT_THAT(cell({{}, skipping, {.tests = {"t.b"}, .launched = {}}}), HasSubstr("STATE_PASS"));
  EXPECT_THAT(cell({{.end = {.sources_changed = true}}}), HasSubstr("STATE_INCONCLUSIVE"));
  EXPECT_THAT(cell({{.end = {.sources_changed = true}}, {}}), HasSubstr("STATE_PASS"));
  EXPECT_THAT(cell({{.tests = {"t.a:fail"}}, {}}), HasSubstr("STATE_INCONCLUSIVE: launched, but t.a failed"));
}

TEST_F(RunVerdicts, ALaunchDoesNotMakeUpForALostShard) {
  Declare("inventory: [k.cl]\nunrelated: {tests: [web.*]}");
  const GivenRun first{.tests = {"t.a"}, .shard = "0"};
  const GivenRun second{.tests = {"t.b"}, .shard = "1"};
  const auto after = [&](const std::vector<GivenRun>& runs) {
    Judge({first, second, {.tests = {"web.c"}, .name = "web"}});
    tree_["k.cl"] += "\n// changed";
    return Judge(runs, kBuildB, fmt::format("baseline: '{}'", kBuildA));
  };
  EXPECT_EQ(after({first, second}).verdict(), v1::VERDICT_PROVEN);
  EXPECT_THAT(after({first}).blockers(), ElementsAre(HasSubstr("lack 1 test that the baseline has (t.b)")));
}

TEST_F(RunVerdicts, ALaunchAttestsNeitherOfTwoNamesakes) {
  Declare("inventory: ['*.cl']");
  tree_["m.cl"] = tree_["k.cl"];
  EXPECT_EQ(CellOf(Judge({{}}), "k.cl::k"),
            "STATE_INCONCLUSIVE: a function of this name was launched, but m.cl defines one too");
}

TEST_F(RunVerdicts, ALaunchAttestsNoOtherOverload) {
  Declare("inventory: [k.cu]");
  tree_["k.cu"] = "__global__ void k(float* x) {}\n__global__ void k(half* x) {}";
  const auto launching = [](std::vector<std::string> functions) {
    return GivenRun{.launched = std::move(functions), .backend = "cuda"};
  };
  const std::string doubt =
      "STATE_INCONCLUSIVE: k.cu defines 2 functions of this name, and the launches are known to be of only 1";
  GivenRun both = launching({"k(float*)", "k(half*)"});
  EXPECT_EQ(CellOf(Judge({launching({"k"})}), "k.cu::k"), doubt);
  EXPECT_EQ(Judge({both}).verdict(), v1::VERDICT_PROVEN);
  both.end.sources_changed = true;
  EXPECT_EQ(CellOf(Judge({launching({"k"}), both}), "k.cu::k"), doubt);
}

TEST_F(RunVerdicts, CoverageListsFunctionsWithTheirInstances) {
  Declare("inventory: ['*.cl']\nkernels: {k: {checks: [parity]}}");
  Judge({{.launched = {"k<int>", "k<half>", "gemm"}}, {.tests = {}, .launched = {"k<int>"}}});
  v1::ListCoverageRequest request;
  request.mutable_scope()->set_build(kBuildA);
  const v1::ListCoverageResponse coverage = Unwrap(Answer(project_->catalog(), request));
  std::vector<std::string> lines;
  for (const auto& function : coverage.functions()) {
    std::string& line =
        lines.emplace_back(fmt::format("{} of {}: {}", function.name(), function.kernel(),
                                       v1::ListCoverageResponse::Function::State_Name(function.state())));
    for (const auto& instance : function.instances())
      line += fmt::format(" {}={}", instance.name(), instance.launches());
  }
  EXPECT_THAT(lines, ElementsAre("k of k: STATE_LAUNCHED k<half>=2 k<int>=4",
                                 "m of m.cl::m: STATE_NOT_LAUNCHED", "gemm of : STATE_LAUNCHED gemm=2"));
}

}  // namespace
}  // namespace kernelgraph::server
