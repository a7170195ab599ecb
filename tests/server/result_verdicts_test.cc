// Verdicts on result files. Each is the same on files, from a log, and when all is read back from it.
#include <absl/strings/str_replace.h>

#include "server/test_project.h"

namespace kernelgraph::server {
namespace {

constexpr std::string_view kTested = "checks: [parity], tests: [K.*]";
constexpr std::string_view kTimed = "checks: [timing], benchmarks: [K]";
constexpr std::string_view kSourced = "checks: [parity], tests: [K.*], sources: [k.cu]";
constexpr std::string_view kAllowing =
    "checks: [parity], tests: [K.*], allow_skip: [{tests: K.b, reason: no FP8}]";
constexpr std::string_view kTwoHosts = "hosts: [h, g]";
constexpr std::string_view kTwoGpus = "hosts: {h: {device: H1*}, g: {device: G*}}";
constexpr std::string_view kAccept = "accept_changes: true";

using Files = std::vector<GivenFile>;

struct ResultCase {
  std::string_view name;
  int exit_code = 0;
  std::string_view says;
  std::string_view kernel;
  Files files;
  std::optional<Files> before;  // the baseline's
  std::string_view was;         // its kernel, if that is another
  std::string_view project = "hosts: [h]";
  std::string_view request;
  bool changes_source = false;
  std::string_view receipt;  // the fields of a row in the checkout
  std::string_view receipt_before;

  friend void PrintTo(const ResultCase& each, std::ostream* out) { *out << each.name; }
};

std::string Replaced(const std::string& text, const std::string& old, const std::string& now) {
  return absl::StrReplaceAll(text, {{old, now}});
}

std::string Nvbench(const std::vector<std::pair<std::string, int>>& times_us_by_device) {
  std::vector<std::string> devices;
  std::vector<std::string> states;
  for (const auto& [device, time] : times_us_by_device) {
    states.push_back(
        fmt::format(R"({{"name": "Device={0}", "device": {0}, "summaries": [{{"tag": "nv/cold/time/gpu/mean",
        "data": [{{"name": "value", "value": "{1}e-6"}}]}}]}})",
                    devices.size(), time));
    devices.push_back(fmt::format(R"({{"id": {}, "name": "{}"}})", devices.size(), device));
  }
  return fmt::format(
      R"({{"meta": {{"argv": [{}]}}, "devices": [{}], "benchmarks": [{{"name": "K", "states": [{}]}}]}})",
      NextRun(), Join(devices, ","), Join(states, ","));
}

std::string Traces(const std::vector<int>& times_ms) {
  std::string text;
  for (const int time : times_ms) {
    text += fmt::format(
        R"({{"definition": "K", "solution": "s", "workload": {{"axes": {{}}, "uuid": "u"}}, "evaluation": )"
        R"({{"status": "PASSED", "performance": {{"latency_ms": {}}}, "environment": {{"hardware": "H100"}}}}}})"
        "\n",
        time);
  }
  return text;
}

std::vector<ResultCase> CasesOfTests() {
  const std::string one = Junit({"K.a"});
  const auto with_parameter = [](const std::string& test, const std::string& value) {
    return Replaced(Junit({test}), R"(name="b")", R"(name="b" value_param=")" + value + '"');
  };
  const std::string whole = Junit({"K.b", "K.c:fail"});
  return {
      {"PassingTests", 0, "attested by 2 passing tests", kTested, {Junit({"K.a", "K.b", "Other.c"})}},
      {"Shards", 0, "attested by 2", kTested, {Junit({"K.a"}), Junit({"K.b"})}},
      {"AFailure", 1, "K.b failed: 1 != 2, in new0.out", kTested, {Junit({"K.a", "K.b:fail"})}},
      {"AFailureAndItsRetry", 1, "flaky", kTested, {Junit({"K.a:fail"}), Junit({"K.a"}), Junit({"K.a"})}},
      {"ARetryWithinTheFile", 2, "was retried", kTested, {Junit({"K.a", "K.a"}), Junit({"K.a"})}},
      {"AFailureOfNoKernel",
       2,
       "1 test failed, and no kernel lists it under `tests`: Other.b",
       kTested,
       {Junit({"K.a", "Other.b:fail"})}},
      {"ASkip", 2, "K.b was skipped: no FP8", kTested, {Junit({"K.a", "K.b:skip"})}},
      {"ASkipThatRanElsewhere", 0, "attested by 2", kTested, {Junit({"K.a", "K.b:skip"}), Junit({"K.b"})}},
      {"ASkipAndAPassOfAnotherParameter",
       2,
       "K.b (fp8) was skipped",
       kTested,
       {with_parameter("K.b:skip", "fp8"), with_parameter("K.b", "fp32")}},
      {"MoreTestsCountedThanListed",
       2,
       "is in doubt: run counts 50 tests",
       kTested,
       {Replaced(one, " time=", R"( tests="50" time=)")}},
      {"PytestsSubtests",
       0,
       "counts 50 tests",
       kTested,
       {Replaced(one, R"("run")", R"("pytest" tests="50")")}},
      {"ASkipThatIsOnlyCounted",
       2,
       "counts skips",
       kTested,
       {Replaced(one, " time=", R"( skipped="1" time=)")}},
      {"AnExpectedFailure", 2, "is expected to fail", kTested, {Junit({"K.a", "K.b:xfail"}), Junit({"K.b"})}},
      {"ADisabledSuite",
       2,
       "DISABLED_K.b",
       kTested,
       {one + R"(<testsuite name="DISABLED_K"><testcase name="b" status="notrun"/></testsuite>)"}},
      {"ASkippedModule",
       2,
       "collection skipped",
       "checks: [parity], tests: ['*K.*']",
       {one + R"(<testsuite><testcase classname="" name="gpu.K"><skipped message="collection skipped"/>
                 </testcase></testsuite>)"}},
      {"AnAllowedSkip", 0, "1 skip allowed", kAllowing, {Junit({"K.a", "K.b:skip"})}},
      {"ASkipAllowedOnAnotherHost",
       2,
       "skipped",
       "checks: [parity], tests: [K.*], allow_skip: [{tests: K.b, reason: no FP8, hosts: [g]}]",
       {Junit({"K.a", "K.b:skip"})}},
      {"NothingButAllowedSkips", 2, "no test ran", kAllowing, {Junit({"K.b:skip"})}},
      {"AFailureWhereASkipIsAllowed", 1, "failed", kAllowing, {Junit({"K.a", "K.b:fail"})}},
      {"AFilterThatMatchesNothing", 2, "did a filter match nothing", kTested, {Junit({})}},
      {"APatternThatMatchesNothing", 2, R"(matches \"L.*)", "checks: [parity], tests: [K.*, L.*]", {one}},
      {.name = "AHostThatIsSilent",
       .exit_code = 2,
       .says = "no test from this host",
       .kernel = kTested,
       .files = {one},
       .project = kTwoHosts},
      {.name = "OneFileForTwoHosts",
       .exit_code = 2,
       .says = "the same file was given for the host g",
       .kernel = kTested,
       .files = {one, {Replaced(one, "\n", "\r\n"), "g"}},
       .project = kTwoHosts},
      {"AFileThatIsCutOff", 3, "cut off", kTested, {one, whole.substr(0, whole.size() - 40)}},
      {"AnEmptyFile", 3, "is empty", kTested, {one, std::string()}},
      {"AFileWithoutAHost", 3, "names no host", kTested, {one, {Junit({"K.a:fail"}), ""}}},
      {.name = "AHostByFlag",
       .says = "attested",
       .kernel = kTested,
       .files = {GivenFile(one, "")},
       .request = "default_host: 'h'"},
      {"ABenchmarkIsNoTest", 2, "no test", "checks: [parity], tests: [K*]", {Benchmarks({{"K", 100}})}},
      {"ATestIsNoBenchmark", 2, "no benchmark", "checks: [timing], benchmarks: [K*]", {one}},
      {.name = "AReceiptBesideFailingTests",
       .exit_code = 1,
       .says = "failed",
       .kernel = kTested,
       .files = {Junit({"K.a:fail"})},
       .receipt = R"("parity": {"cos": 1, "maxdiff": 0})"},
      {.name = "AFailingReceiptBesideTests",
       .exit_code = 1,
       .says = "cos 0.5",
       .kernel = kTested,
       .files = {one},
       .receipt = R"("parity": {"cos": 0.5, "maxdiff": 0})"},
      {.name = "AReceiptInPlaceOfTests",
       .exit_code = 2,
       .says = "no test",
       .kernel = kTested,
       .receipt = R"("parity": {"cos": 1, "maxdiff": 0})"},
      {"SourcesThatMatchNothing",
       3,
       "no file matches",
       "checks: [parity], tests: [K.*], sources: [k.cu, gone/*]",
       {one}}};
}

std::vector<ResultCase> CasesOfTimes() {
  const auto k = [](int time_us) { return Benchmarks({{"K", time_us}}); };
  const std::string fast = k(100);
  const std::string skipped = Replaced(fast, R"("real_time")", R"("skipped": true, "real_time")");
  return {{"NoBaseline", 2, "against no baseline", kTimed, {fast}},
          {"AsFast", 0, "1.15x the baseline", kTimed, {k(115)}, Files{fast}},
          {"Slower",
           1,
           "K/2 is 1.30x",
           kTimed,
           {Benchmarks({{"K/1", 1}, {"K/2", 130}})},
           Files{Benchmarks({{"K/1", 1}, {"K/2", 100}})}},
          {"WithinTheNoise", 2, "too noisy", kTimed, {k(130)}, Files{fast, k(125)}},
          {"OverturnedByTwoReruns", 0, "flaky", kTimed, {k(200), k(100), k(101)}, Files{k(99)}},
          {"OneRerunUnderTwoNames", 1, "flaky", kTimed, {k(200), fast, fast}, Files{k(99)}},
          {"AnErrorIsNoSpeedUp", 1, "had an error: no memory", kTimed, {k(0)}, Files{fast}},
          {"ASkippedBenchmark", 2, "was skipped", kTimed, {skipped}},
          {"AnErrorAtTheBaseline", 2, "cannot be compared", kTimed, {fast}, Files{k(0)}},
          {"ABaselineWhoseFilterMatchedNothing",
           2,
           "counts for the baseline",
           kTimed,
           {fast},
           Files{Benchmarks({})}},
          {"ABaselineWithoutTheKernelsResults",
           2,
           "has none from this host",
           kTimed,
           {fast},
           Files{Junit({"K.a"})}},
          {"ALostBenchmark",
           2,
           "K/2 is in build",
           kTimed,
           {Benchmarks({{"K/1", 1}})},
           Files{Benchmarks({{"K/1", 1}, {"K/2", 1}})}},
          {"ANewBenchmark",
           0,
           "new since build aaaaaaaa: K/2",
           kTimed,
           {Benchmarks({{"K/1", 1}, {"K/2", 9}})},
           Files{Benchmarks({{"K/1", 1}})}},
          {"ABaselineThatLostABenchmark",
           2,
           "though it required one",
           "checks: [timing], benchmarks: [K, L]",
           {Benchmarks({{"K", 1}, {"L", 999}})},
           Files{k(1)}},
          {"ABaselineThatSkippedABenchmark", 2, "cannot be compared", kTimed, {fast}, Files{skipped}},
          {"OneSlowRowAtTheBaseline", 1, "9.00x", kTimed, {Traces({9})}, Files{Traces({1, 1, 9})}},
          {"OneFastRepetitionAtTheBaseline",
           2,
           "too noisy",
           kTimed,
           {Benchmarks({{"K", 300}, {"K", 300}, {"K", 300}})},
           Files{Benchmarks({{"K", 100}, {"K", 300}, {"K", 300}})}},
          {"ADeviceThatIsGone",
           2,
           "and not here",
           kTimed,
           {Nvbench({{"H100", 1}})},
           Files{Nvbench({{"H100", 1}, {"G1", 1}})}},
          {"TwoDevices",
           1,
           R"(host: "g")",
           kTimed,
           {GivenFile(Nvbench({{"H100", 1}, {"G1", 2}}), "")},
           Files{GivenFile(Nvbench({{"G1", 1}, {"H100", 1}}), "")},
           "",
           kTwoGpus},
          {"AnotherDeviceThanTheHosts",
           2,
           "measured on",
           kTimed,
           {Nvbench({{"G1", 1}})},
           Files{Nvbench({{"H100", 1}})},
           "",
           "hosts: {h: {device: H1*}}"},
          {"AnotherDeviceThanTheBaselines",
           2,
           "ran on another device",
           kTimed,
           {Nvbench({{"H101", 1}})},
           Files{Nvbench({{"H100", 9}})}},
          {"ADeviceOfNoHost",
           3,
           "`device` fits",
           kTimed,
           {GivenFile(Nvbench({{"X", 1}}), "")},
           std::nullopt,
           "",
           kTwoGpus},
          {"ADeviceOfTwoHosts",
           3,
           "fits the hosts g, h",
           kTimed,
           {GivenFile(Nvbench({{"H100", 1}}), "")},
           std::nullopt,
           "",
           "hosts: {h: {device: H1*}, g: {device: H*}}"},
          {.name = "ABareTime",
           .exit_code = 1,
           .says = "1.50x the baseline",
           .kernel = "checks: [timing]",
           .before = Files(),
           .receipt = R"("timing": {"oxide_us": 3})",
           .receipt_before = R"("timing": {"oxide_us": 2})"}};
}

std::vector<ResultCase> CasesOfHistory() {
  const std::string one = Junit({"K.a"});
  const std::string fast = Benchmarks({{"K", 100}});
  const std::string undated =
      "backend_name,op_name,op_params,test_mode,supported,error_message\nCUDA0,K,type=f16,test,1,\n";
  const auto requesting = [](std::string_view request, ResultCase each) {
    each.request = request;
    return each;
  };
  const auto with_new_source = [](ResultCase each) {
    each.changes_source = true;
    return each;
  };
  return {
      {"ABaselineWithoutResults", 2, "counts for the baseline", kTested, {one}, Files()},
      {"ABaselineWithARejectedFile",
       2,
       "the baseline lacks a file",
       kTested,
       {one},
       Files{Junit({"K.a"}), std::string("<")}},
      requesting(kAccept, {"ALostShard",
                           2,
                           "K.b is in build aaaaaaaa, and absent here",
                           kTested,
                           {one},
                           Files{Junit({"K.a"}), Junit({"K.b"})}}),
      requesting(kAccept, {"ATestThatIsGoneForGood",
                           0,
                           "may newly skip",
                           kAllowing,
                           {one},
                           Files{Junit({"K.a", "K.b"})},
                           kTested}),
      {"ANewCheck",
       0,
       "new since",
       "checks: [parity, timing], tests: [K.*], benchmarks: [K]",
       {one, fast},
       Files{Junit({"K.a"})},
       kTested},
      {"TheBaselinesFileAgain", 0, "left over from another run", kTested, {one}, Files{one}},
      with_new_source(
          {"TheSameFileForOtherSources", 2, "came before, with other sources", kSourced, {one}, Files{one}}),
      with_new_source({"AFileThatIsTheSameOnEveryRun",
                       0,
                       "attested",
                       "checks: [parity], tests: [K], sources: [k.cu]",
                       {undated},
                       Files{undated}}),
      with_new_source(
          {"ALeftOverFileAndANewRun", 0, "attested", kSourced, {one, Junit({"K.a"})}, Files{one}}),
      {"ABaselineThatLostItsTests",
       2,
       "has no test from this host",
       "tests: [K.*], benchmarks: [K]",
       {one, Benchmarks({{"K", 99}})},
       Files{fast}},
      {"ANewPattern",
       0,
       "new since",
       "checks: [parity], tests: [K.*, L.*]",
       {Junit({"K.a", "L.a"})},
       Files{one},
       kTested},
      {"SourcesWhereThereWereNone",
       2,
       "newly has `sources`",
       kSourced,
       {Junit({"K.a"})},
       Files{one},
       kTested},
      {"UnchangedSources", 0, "reused: true", kSourced, {}, Files{one}},
      requesting("scope { fresh: true }",
                 {"UnchangedSourcesAfresh", 2, "STATE_STALE", kSourced, {}, Files{one}}),
      {"UnchangedSourcesThatFailed", 1, "failed", kSourced, {one}, Files{Junit({"K.a:fail"})}},
      {"UnchangedSourcesNowSkipped",
       2,
       "K.b was skipped",
       kSourced,
       {Junit({"K.a", "K.b:skip"})},
       Files{Junit({"K.a", "K.b"})}},
      with_new_source({"ChangedSources", 2, "measured at revision", kSourced, {}, Files{one}}),
      {"NoSources", 2, "measured at build", kTested, {}, Files{one}}};
}

class ResultVerdict : public testing::TestWithParam<ResultCase> {
 protected:
  std::vector<std::string> Write(const std::string& name, const std::string& build, std::string_view kernel,
                                 const Files& files, std::string_view receipt) const {
    TestCheckout checkout{{{"kernelgraph.yaml", SettingsOf(kernel, GetParam().project)},
                           {"k.cu", GetParam().changes_source ? name : ""}},
                          files};
    if (!receipt.empty()) checkout.tree["evidence/kernels/" + name + ".json"] = Receipt(build, receipt);
    return project_.Write(name, checkout);
  }

  static std::string VerdictAndCells(const v1::GateResponse& gate) {
    std::string text = v1::Verdict_Name(gate.verdict());
    for (const v1::Cell& cell : gate.cells()) text += cell.DebugString();
    return text;
  }

  TestProject project_;
};

TEST_P(ResultVerdict, IsTheSameEverywhere) {
  const ResultCase& each = GetParam();
  v1::GateRequest request = TestProject::Request(kBuildB, std::string(each.request));
  LocalFiles local{.paths = Write("new", kBuildB, each.kernel, each.files, each.receipt),
                   .host = request.default_host(),
                   .build = kBuildB};
  if (each.before) {
    request.set_baseline(local.baseline = kBuildA);
    local.baseline_paths =
        Write("old", kBuildA, each.was.empty() ? each.kernel : each.was, *each.before, each.receipt_before);
    project_.Ingest(local.baseline_paths, kBuildA);
  }
  const v1::GateResponse on_files = Unwrap(Answer(*Unwrap(Catalog::OfFiles(local)), request));
  EXPECT_EQ(on_files.exit_code(), each.exit_code);
  EXPECT_EQ(on_files.verdict() == v1::VERDICT_PROVEN, each.exit_code == 0);
  EXPECT_THAT(on_files.DebugString(), testing::HasSubstr(each.says));

  v1::GateRequest sending = request;
  *sending.mutable_refused() = project_.Ingest(local.paths, kBuildB, local.host).refused();
  EXPECT_EQ(Unwrap(Answer(project_.catalog(), sending)).DebugString(), on_files.DebugString());
  project_.Restart();
  EXPECT_EQ(VerdictAndCells(Unwrap(Answer(project_.catalog(), request))), VerdictAndCells(on_files));
  project_.RestartWithEmptyCache();
  EXPECT_EQ(VerdictAndCells(Unwrap(Answer(project_.catalog(), request))), VerdictAndCells(on_files));
}

std::string NameOfResultCase(const testing::TestParamInfo<ResultCase>& info) {
  return std::string(info.param.name);
}

INSTANTIATE_TEST_SUITE_P(Tests, ResultVerdict, testing::ValuesIn(CasesOfTests()), NameOfResultCase);
INSTANTIATE_TEST_SUITE_P(Times, ResultVerdict, testing::ValuesIn(CasesOfTimes()), NameOfResultCase);
INSTANTIATE_TEST_SUITE_P(History, ResultVerdict, testing::ValuesIn(CasesOfHistory()), NameOfResultCase);

}  // namespace
}  // namespace kernelgraph::server
