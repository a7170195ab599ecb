#include "cli/run/result_collector.h"

#include <gmock/gmock.h>

#include <fstream>

#include "base/environment.h"
#include "base/files.h"
#include "base/scratch.h"
#include "base/strings.h"
#include "cli/run/process.h"
#include "support/status_matchers.h"

namespace kernelgraph::cli {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Key;
using testing::SizeIs;

// This program is itself one of GoogleTest, so the tests below run it, with just this suite.
TEST(CallsInScript, FollowsQuotesAndSkipsComments) {
  EXPECT_THAT(
      CallsInScript("set -x # pytest -x\ncd 'a b' && pytest \\\n -k \"c;d\"|tee a#b"),
      ElementsAre(Call{"set", "-x"}, Call{"cd", "a b"}, Call{"pytest", "-k", "c;d"}, Call{"tee", "a#b"}));
}

TEST(SplitDocuments, TakesOutThoseThatInterruptAnother) {
  const std::string blocks = "<?" + std::string(4094, 'a');
  EXPECT_THAT(SplitDocuments(blocks + "<?b?>\n<?c?>\nz?>\n<?quotes <? too?>\n<?cut", "<?", "?>"),
              ElementsAre("<?b?>\n", "<?c?>\n", blocks + "z?>\n", "<?quotes <? too?>\n", "<?cut"));
}

TEST(SplitDocuments, GivesEachRestToTheDocumentThatItCompletes) {
  const auto blocks = [](std::string text) { return text.append(4096 - text.size(), ' '); };
  const std::string first = blocks("<?xml?><testsuites><testsuite><testcase name='a'/>");
  const std::string second = blocks("<?xml?><testsuites>");
  EXPECT_THAT(
      SplitDocuments(first + second + "</testsuite></testsuites>\n</testsuites>\n", "<?xml", "</testsuites>"),
      ElementsAre(first + "</testsuite></testsuites>\n", second + "</testsuites>\n"));
}

TEST(UnfinishedMark, CountsProgramsThatBeginInTheSameInstant) {
  const ScratchFolder folder = Unwrap(ScratchFolder::Create());
  const std::filesystem::path path = folder.path() / "mark";
  const std::unique_ptr<UnfinishedMark> mark = Unwrap(UnfinishedMark::Create(path));
  for (const int round : {1, 2}) {
    std::array programs = {std::ofstream(path), std::ofstream(path)};
    for (std::ofstream& program : programs) program << '0' << std::flush;
    for (std::ofstream& program : programs) program.close();
    remove(path);
    mark->Drain();
    EXPECT_EQ(mark->begun(), 2 * round);
    EXPECT_EQ(mark->ended(), round);
  }
  remove(path);
  std::ofstream(path) << '0';
  mark->Drain();
  EXPECT_EQ(mark->begun(), 5);
}

class Collector : public testing::Test {
 protected:
  Collector() { current_path(work_.path()); }
  ~Collector() override { current_path(before_); }

  ResultCollector Create(const Call& command, Variables variables = {},
                         std::vector<std::string> patterns = {}) {
    variables["PATH"] = "/usr/bin:/bin";
    variables["TESTS"] = program_;
    variables["GTEST_FILTER"] = "CallsInScript.*";
    return Unwrap(ResultCollector::Create(command, variables,
                                          folders_.emplace_back(Unwrap(ScratchFolder::Create())).path(),
                                          std::move(patterns)));
  }

  std::map<std::string, std::string> RunScript(const std::string& script, const Variables& variables = {},
                                               std::vector<std::string> patterns = {}) {
    ResultCollector collector =
        Create({"sh", "-c", "exec > /dev/null; " + script}, variables, std::move(patterns));
    EXPECT_EQ(Unwrap(RunProcess({collector.command(), Assignments(collector.variables()),
                                 [&] { collector.Drain(); }}))
                  .AsShellCode(),
              0);
    end_ = {};
    return collector.Collect(end_);
  }

  // Those that hide, and then those that stop, for a command that is not run.
  std::string FlagsOf(const Call& command, const Variables& variables = {}) {
    ontology::RunEnd end;
    Create(command, variables).Collect(end);
    return Join(end.hiding_flags, ", ") + "|" + Join(end.stopping_flags, ", ");
  }

  const std::string program_ = std::filesystem::canonical("/proc/self/exe");
  const std::filesystem::path before_ = std::filesystem::current_path();
  ScratchFolder work_ = Unwrap(ScratchFolder::Create());
  std::vector<ScratchFolder> folders_;
  ontology::RunEnd end_;
};

TEST_F(Collector, KeepsTheFileOfEachProgramButNoListOfTests) {
  const auto files =
      RunScript("$TESTS --gtest_list_tests; $TESTS & $TESTS --gtest_filter=HostChoice.*; wait");
  EXPECT_THAT(files, ElementsAre(Key("1-googletest.xml"), Key("2-googletest.xml")));
  EXPECT_THAT(end_.failure_exit_codes, ElementsAre(1));
}

TEST(CallsInScript, MayEndItsProgram) {
  if (!EnvironmentVariable("EXITS_EARLY").empty()) _exit(0);
  EXPECT_THAT(CallsInScript("# nothing"), IsEmpty());
}

TEST_F(Collector, NoticesATestThatEndsItsProgram) {
  for (const bool exits : {false, true}) {
    ResultCollector collector = Create({program_, "--gtest_brief=1"}, {{"EXITS_EARLY", exits ? "1" : ""}});
    EXPECT_EQ(Unwrap(RunProcess({collector.command(), Assignments(collector.variables())})).AsShellCode(), 0);
    collector.Collect(end_);
    EXPECT_EQ(end_.incomplete, exits ? "GoogleTest did not reach its end" : "");
  }
}

TEST_F(Collector, NoticesAProgramThatAScriptLetsEndEarly) {
  for (const char* script : {"EXITS_EARLY=1 $TESTS; $TESTS", "$TESTS; EXITS_EARLY=1 $TESTS; $TESTS"}) {
    RunScript(script);
    EXPECT_EQ(end_.incomplete, "GoogleTest did not reach its end") << script;
  }
  RunScript("exec 2>&1; for i in 1 2 3 4 5 6; do $TESTS & done; wait; $TESTS --gtest_output=xml:own.xml");
  EXPECT_EQ(end_.incomplete, "");
}

TEST_F(Collector, KeepsEachDocumentThoughThePipeIsSmaller) {
  const auto files = RunScript(R"(for i in 1 2; do
    (printf '{\n  "context": {'; head -c 3000000 /dev/zero | tr '\0' $i) > "$BENCHMARK_OUT"; done)");
  ASSERT_THAT(files, SizeIs(2));
  EXPECT_EQ(files.at("2-benchmark.json").size(), 3'000'016);
}

TEST_F(Collector, RepeatsHideOnlyInAFileOfTheUsersOwn) {
  EXPECT_THAT(RunScript("$TESTS --gtest_repeat=3"), testing::Not(IsEmpty()));
  EXPECT_THAT(end_.hiding_flags, IsEmpty());
  EXPECT_THAT(RunScript("$TESTS --gtest_repeat=3 --gtest_output=xml:own/"),
              ElementsAre(Key("1-cli_test.xml")));
  EXPECT_THAT(end_.hiding_flags, ElementsAre("--gtest_repeat=3"));
  EXPECT_THAT(RunScript("$TESTS", {{"GTEST_OUTPUT", "xml"}, {"GTEST_REPEAT", "2"}}),
              ElementsAre(Key("1-test_detail.xml")));
  EXPECT_THAT(end_.hiding_flags, ElementsAre("GTEST_REPEAT=2"));
}

TEST_F(Collector, TakesOnlyResultsThatWereWrittenDuringTheRun) {
  RunScript("mkdir -p out/deep; echo a > out/old.xml; echo b > out/again.xml; echo c > cached.xml");
  EXPECT_THAT(RunScript("echo dd > out/again.xml; echo e > out/deep/new:1.xml; echo f > out/log.txt", {},
                        {"out/**/*.xml", "out/*"}),
              ElementsAre(Key("1-again.xml"), Key("2-new_1.xml")));
  EXPECT_EQ(end_.incomplete, "");
  EXPECT_THAT(RunScript("touch -d yesterday cached.xml; mv cached.xml out", {}, {"out"}), IsEmpty());
  EXPECT_EQ(end_.incomplete, "out/cached.xml was written before the run");
}

TEST_F(Collector, AsksCTestByAFlagUnlessItIsElsewhereOrHasItsOwn) {
  EXPECT_THAT(Create({"timeout", "9", "/bin/ctest", "-j2"}).command(),
              ElementsAre("timeout", "9", "/bin/ctest", "--output-junit", HasSubstr("ctest-0.xml"), "-j2"));
  EXPECT_THAT(Create({"docker", "run", "image", "ctest"}).command(), SizeIs(4));
  EXPECT_THAT(Create({"ctest", "--output-junit", "own.xml"}).command(), SizeIs(3));
}

TEST_F(Collector, NamesTheFlagsThatHideOrStop) {
  EXPECT_EQ(FlagsOf({"ctest", "--repeat", "until-pass:3", "--stop-on-failure"}),
            "--repeat until-pass:3|--stop-on-failure");
  EXPECT_EQ(FlagsOf({"ctest", "--repeat=after-timeout:2"}), "--repeat=after-timeout:2|");
  EXPECT_EQ(FlagsOf({"ctest", "--repeat", "until-fail:3"}), "|");
  EXPECT_EQ(FlagsOf({"bash", "-x", "-c", "set -x; python -m pytest -vx --reruns 0"}), "|-vx");
  EXPECT_EQ(FlagsOf({"pytest", "-rx", "--maxfail=0"}, {{"PYTEST_ADDOPTS", "--reruns 2"}}), "--reruns 2|");
  EXPECT_EQ(FlagsOf({"./a", "--gtest_fail_fast=false"}, {{"GTEST_FAIL_FAST", "1"}}), "|GTEST_FAIL_FAST=1");
  EXPECT_EQ(FlagsOf({"./b", "--benchmark_dry_run"}), "--benchmark_dry_run|");
}

TEST_F(Collector, FindsFlagsInScriptsAndPresets) {
  ASSERT_TRUE(ReplaceFile("ci", "#!/bin/bash\n./ci\nctest || ctest --rerun-failed\n").ok());
  EXPECT_EQ(FlagsOf({"./ci"}), "--rerun-failed|");
  ASSERT_TRUE(ReplaceFile("CMakePresets.json", R"({"testPresets": [{"name": "plain"},
      {"name": "base", "execution": {"repeat": {"mode": "until-pass", "count": 2}}},
      {"name": "ci", "inherits": ["plain", "base"]}]})")
                  .ok());
  EXPECT_EQ(FlagsOf({"ctest", "--preset", "ci"}), "--repeat until-pass:2|");
  EXPECT_EQ(FlagsOf({"ctest", "--preset=plain"}), "|");
}

TEST_F(Collector, KnowsACommandThatOnlyTimes) {
  EXPECT_TRUE(Create({"taskset", "1", "./bench", "--benchmark_repetitions=5"}).OnlyTimes());
  EXPECT_TRUE(Create({"pytest", "--benchmark-only"}).OnlyTimes());
  EXPECT_FALSE(Create({"pytest", "benchmarks"}).OnlyTimes());
  EXPECT_FALSE(Create({"sh", "-c", program_ + "; ./bench --benchmark_repetitions=5"}).OnlyTimes());
}

}  // namespace
}  // namespace kernelgraph::cli
