#include "ontology/formats/run_record.h"

#include <absl/strings/str_replace.h>
#include <gmock/gmock.h>

#include <csignal>

#include "support/status_matchers.h"

namespace kernelgraph::ontology {
namespace {

constexpr std::string_view kPassingSuite = R"(<testsuite name="s"><testcase name="good"/></testsuite>)";
constexpr std::string_view kFailingSuite =
    R"(<testsuite name="s"><testcase name="bad"><failure/></testcase></testsuite>)";

Document RecordOf(const RunEnd& end, std::string_view second_file = kPassingSuite) {
  return WriteRunRecord({.command = {"./tests", "a b"},
                         .build = "ABC123",
                         .host = "gpu",
                         .devices = {{"H100", "cuda", "570"}},
                         .end = end},
                        {.functions = {{"scale<float>", "cuda", "H100", 3}}, .observed = {"cuda"}},
                        {{"1.xml", std::string(kPassingSuite)}, {"2.xml", std::string(second_file)}});
}

// What is said against the test that passed.
std::string DoubtOf(const RunEnd& end, std::string_view second_file = kPassingSuite) {
  return Unwrap(ReadRunRecord(RecordOf(end, second_file))).results.results.front().message;
}

TEST(RunRecord, ReadsWhatWasWritten) {
  const Document document = RecordOf({});
  EXPECT_TRUE(IsRunRecord(document.name, document.bytes.substr(0, 40)));
  EXPECT_FALSE(IsRunRecord("run.json", R"({"benchmarks": []})"));
  const RunRecord record = Unwrap(ReadRunRecord(document));
  EXPECT_TRUE(record.run.is_sound());
  EXPECT_EQ(record.run.Title(), "./tests 'a b'");
  EXPECT_EQ(record.run.build, "abc123");
  EXPECT_EQ(record.run.devices.at(0).driver, "570");
  EXPECT_EQ(record.launches.functions.at(0).count, 3);
  EXPECT_EQ(record.results.results.size(), 2);
}

TEST(RunRecord, AFailedTestExplainsOnlyItsRunnersExitCode) {
  EXPECT_EQ(DoubtOf({.exit_code = 8, .failure_exit_codes = {8}}, kFailingSuite), "");
  EXPECT_EQ(DoubtOf({.exit_code = 8, .failure_exit_codes = {8}}),
            "its run exited with 8, which no failed test explains");
  EXPECT_EQ(DoubtOf({.exit_code = 139, .failure_exit_codes = {1}}, kFailingSuite),
            "its run exited with 139, which no failed test explains");
  EXPECT_EQ(DoubtOf({.signal = SIGSEGV, .failure_exit_codes = {1}}, kFailingSuite),
            "its run was ended by SIGSEGV");
}

TEST(RunRecord, PassesAreInDoubtAfterAnyOtherBadEnd) {
  EXPECT_EQ(DoubtOf({.cancelled_by = SIGTERM}), "its run was cancelled by SIGTERM");
  EXPECT_EQ(DoubtOf({.sources_changed = true}), "its run had its sources changed meanwhile");
  EXPECT_EQ(DoubtOf({.hiding_flags = {"--lf"}}), "its run had --lf, which can hide a failure");
  EXPECT_EQ(DoubtOf({.outdated = "k, which is old"}),
            "its run used k, which is old and has to be built again");
  EXPECT_EQ(DoubtOf({.stopping_flags = {"-x"}}), "");
  EXPECT_EQ(DoubtOf({.stopping_flags = {"-x"}}, kFailingSuite),
            "its run stopped early at a failure, under -x");
  EXPECT_THAT(DoubtOf({}, kFailingSuite.substr(0, 40)), testing::HasSubstr("2.xml:1:"));
}

TEST(RunRecord, NoticesAFileThatWasDroppedSwappedOrAdded) {
  Document document = RecordOf({}, kFailingSuite);
  document.dependencies["3.xml"] = kPassingSuite;
  EXPECT_THAT(Outcome(ReadRunRecord(document)), testing::HasSubstr("\"3.xml\" lies beside it"));
  document.dependencies["2.xml"] = kPassingSuite;
  EXPECT_THAT(Outcome(ReadRunRecord(document)),
              testing::HasSubstr("\"2.xml\" is not the file that the run wrote"));
  document.dependencies.erase("2.xml");
  EXPECT_THAT(Outcome(ReadRunRecord(document)), testing::HasSubstr("\"2.xml\" is not beside it"));
}

TEST(RunRecord, TakesNoDefaultForALostOrMistypedMember) {
  for (const auto& [from, to] : std::map<std::string, std::string>{{"\"signal\"", "\"sygnal\""},
                                                                   {"false", "\"no\""},
                                                                   {"\"exit_code\": 0", "\"exit_code\": 0.5"},
                                                                   {"\"gpu\"", "\" \""},
                                                                   {"run/v1", "run/v2"}}) {
    Document document = RecordOf({});
    document.bytes = absl::StrReplaceAll(document.bytes, {{from, to}});
    EXPECT_THAT(Outcome(ReadRunRecord(document)), testing::ContainsRegex("run.json:[0-9]+:[0-9]+: expected"))
        << to;
  }
}

}  // namespace
}  // namespace kernelgraph::ontology
