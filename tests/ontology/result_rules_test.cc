// Patterns, sources, the draft and the noise model. Whole verdicts on result files are in tests/e2e.
#include "ontology/declarations/result_rules.h"

#include <rapidcheck.h>

#include "ontology/declarations/path_pattern.h"
#include "ontology/declarations/substring_index.h"
#include "ontology/formats/draft.h"
#include "ontology/formats/sources.h"
#include "ontology/verdicts/time_ratio.h"
#include "support/status_matchers.h"

namespace kernelgraph::ontology {
namespace {

std::string GlobText(std::string_view alphabet) {
  return *rc::gen::resize(5, rc::gen::container<std::string>(rc::gen::elementOf(std::string(alphabet))));
}

TEST(NamePatterns, CoverOnlyWhatTheyMatchAllOf) {
  EXPECT_TRUE(NamePattern("Norm*").Covers(NamePattern("Norm.a*[0-9]")));
  EXPECT_FALSE(NamePattern("Norm.?").Covers(NamePattern("Norm.*")));
  EXPECT_TRUE(rc::check([] {
    const NamePattern wide(GlobText("a**?"));
    const NamePattern narrow(GlobText("ab*?"));
    for (const char* name : {"", "a", "b", "aa", "ab", "ba", "bb", "aab", "aba", "bab"})
      RC_ASSERT(!wide.Covers(narrow) || !narrow.Matches(name) || wide.Matches(name));
  }));
}

TEST(NamePatterns, MatchWhatWasEscaped) {
  EXPECT_TRUE(NamePattern(EscapeGlob("t[a*]\\") + "*").Matches("t[a*]\\x"));
  EXPECT_FALSE(NamePattern(EscapeGlob("t[ab]")).Matches("ta"));
}

TEST(SubstringIndex, FindsWhatASearchForEachPieceDoes) {
  EXPECT_TRUE(rc::check([] {
    const std::string text = GlobText("ab") + GlobText("ab");
    SubstringIndex index;
    std::set<size_t> expected;
    for (size_t owner = 0; owner < 8; ++owner) {
      const std::string piece = GlobText("ab");
      index.Add(piece, owner);
      if (text.find(piece) != std::string::npos) expected.insert(owner);
    }
    std::vector<size_t> found;
    index.Find(text, found);
    RC_ASSERT(std::set(found.begin(), found.end()) == expected);
  }));
}

TEST(Sources, GoByFoldersAsInGit) {
  for (const auto& [pattern, path, matches] :
       std::vector<std::tuple<std::string, std::string, bool>>{{"csrc/*.cu", "csrc/a.cu", true},
                                                               {"csrc/*.cu", "csrc/sub/a.cu", false},
                                                               {"csrc/**/*.cu", "csrc/a.cu", true},
                                                               {"**/a.cu", "x/y/a.cu", true},
                                                               {"**/x/**/a.cu", "x/x/a.cu/x/b", true},
                                                               {"**/x/*/a.cu", "x/y/x/a.cu", false},
                                                               {"csrc", "csrc/sub/a.h", true},
                                                               {"./csrc/", "csrc/a.h", true},
                                                               {"csrc", "csrc2/a.h", false}}) {
    EXPECT_EQ(MatchesSourcePath(pattern, path), matches) << pattern << " " << path;
    EXPECT_EQ(MatchingSources(pattern, {{path, ""}}).size(), matches) << pattern << " " << path;
  }
}

TEST(Sources, HaveARevisionOfTheirNamesAndText) {
  const auto revision = [&](const SourceFiles& files) {
    Declarations declarations;
    declarations.kernels.emplace_back().results.sources = {"*.cu"};
    AssignSources(files, declarations);
    return declarations.kernels.front().results.revision;
  };
  EXPECT_EQ(revision({{"a.cu", "x\n"}}), revision({{"a.cu", "x\r\n"}, {"other.h", ""}}));
  EXPECT_NE(revision({{"a.cu", "x\n"}}), revision({{"a.cu", "y\n"}}));
  EXPECT_NE(revision({{"a.cu", "x\n"}}), revision({{"b.cu", "x\n"}}));
  EXPECT_NE(revision({{"a.cu", "x\n"}}), revision({{"a.cu", "x\n"}, {"b.cu", ""}}));
}

TEST(SettingsDraft, LinksToTheForgeOfARemoteWithoutItsSecrets) {
  for (const char* remote : {"git@example.com:team/engine.git\n", "ssh://git@example.com:22/team/engine",
                             "https://ci:se@cret@example.com/team/engine.git/"})
    EXPECT_TRUE(DraftRepository(remote).ends_with("\nrepository: https://example.com/team/engine\n"))
        << remote;
  for (const char* remote : {"", "/srv/engine.git", "me@box:/srv/engine", "https://example.com/a?token=b"})
    EXPECT_EQ(DraftRepository(remote), "") << remote;
}

TEST(SettingsDraft, GivesASuiteAndItsBenchmarksOneKernel) {
  for (const char* family : {"RmsNormTest", "Sizes/RMSNormTest/0", "tests.test_rms_norm",
                             "tests.test_ops.TestRmsNorm", "BM_RmsNorm<float>", "rms_norm_bench"})
    EXPECT_EQ(GuessKernelName(family), "rms_norm") << family;
}

std::vector<TimedRun> RunsOf(const std::vector<double>& times, double error = 0) {
  std::vector<TimedRun> runs(times.size());
  std::ranges::transform(times, runs.begin(), [&](double time) { return TimedRun{time, error}; });
  return runs;
}

TEST(Noise, WithholdsAVerdictBetweenTheTypicalAndTheSlowRun) {
  using Times = std::vector<double>;
  for (const auto& [now, before, outcome] :
       std::vector<std::tuple<Times, Times, State>>{{{120}, {100}, State::kPass},
                                                    {{121}, {100}, State::kFail},
                                                    {{130}, {90, 100, 125}, State::kInconclusive},
                                                    {{151}, {90, 100, 125}, State::kFail},
                                                    {{130}, {100, 125}, State::kInconclusive},
                                                    {{130}, {99, 100, 100, 101, 500}, State::kFail},
                                                    {{100, 200}, {100}, State::kFail},
                                                    {{100, 101, 200}, {100}, State::kPass},
                                                    {{100, 130, 130}, {100, 125}, State::kInconclusive}}) {
    EXPECT_EQ(CompareRuns(RunsOf(now), RunsOf(before), {}, 1.2).state, outcome)
        << testing::PrintToString(std::tie(now, before));
  }
  EXPECT_EQ(CompareRuns(RunsOf({110}, 0.1), RunsOf({100}), {}, 1.2).state, State::kInconclusive);
  EXPECT_EQ(CompareRuns(RunsOf({130}), RunsOf({100}), RunsOf({125}), 1.2).state, State::kInconclusive);
}

TEST(Noise, NeverGrantsAPass) {
  EXPECT_TRUE(rc::check([] {
    const auto times = rc::gen::nonEmpty(rc::gen::resize(
        6, rc::gen::container<std::vector<double>>(rc::gen::element(80.0, 100.0, 119.0, 125.0, 160.0))));
    const std::vector<double> now = *times;
    const std::vector<double> before = *times;
    const RunComparison noisy =
        CompareRuns(RunsOf(now, *rc::gen::element(0.0, 0.03)), RunsOf(before), RunsOf(*times), 1.2);
    RC_ASSERT(noisy.state != State::kPass || noisy.ratio.value() <= 1.2);
    RC_ASSERT(noisy.state != State::kFail || noisy.ratio.value() > 1.2);
  }));
}

}  // namespace
}  // namespace kernelgraph::ontology
