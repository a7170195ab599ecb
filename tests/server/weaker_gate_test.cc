// A change that asks for less than its baseline did is not proven until that is accepted.
#include "server/queries/queries.h"
#include "server/test_project.h"

namespace kernelgraph::server {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Keys = std::map<std::string, std::string>;

const std::string kAgainstA = "baseline: '" + kBuildA + "'";

std::string Spell(Keys keys, const Keys& defaults, std::string_view separator) {
  keys.insert(defaults.begin(), defaults.end());
  std::vector<std::string> lines;
  for (const auto& [key, value] : keys) lines.push_back(fmt::format("{}: {}", key, value));
  return Join(lines, separator);
}

TestCheckout TestedOnTwoHosts(const Keys& kernel, Keys project) {
  const Keys of_kernel = {{"tests", "[K.*]"}, {"benchmarks", "[K]"}, {"sources", "[k.cu]"}};
  const Keys of_project = {{"schema", "kernelgraph/v1"},
                           {"kernels", "{k: {" + Spell(kernel, of_kernel, ", ") + "}}"},
                           {"hosts", "{h: {device: H1*}, g: {device: G*}}"},
                           {"waivers", "[{kernel: k, reason: later, expires: 2999-01-01}]"}};
  TestCheckout checkout{{{"kernelgraph.yaml", Spell(std::move(project), of_project, "\n")}, {"k.cu", ""}}};
  for (const char* host : {"h", "g"}) {
    checkout.results.emplace_back(Junit({"K.a"}), host);
    checkout.results.emplace_back(Benchmarks({{"K", 1}}), host);
  }
  return checkout;
}

TEST(WeakerGate, HasToBeAccepted) {
  for (const auto& [change, kernel, more] : std::vector<std::tuple<std::string, Keys, Keys>>{
           {"the check timing is removed", {{"checks", "[parity]"}}, {}},
           {"is no longer required on g", {}, {{"hosts", "{h: {device: H1*}}"}}},
           {"is removed, with all its cells", {}, {{"kernels", "{j: {checks: [parity], tests: [K.*]}}"}}},
           {"`ratio` is loosened from 1.2 to 2", {}, {{"thresholds", "{ratio: 2}"}}},
           {"`cos` is loosened", {{"thresholds", "{cos: 0.9}"}}, {}},
           {"`tests` no longer has", {{"tests", "[K.a]"}}, {}},
           {"`sources` no longer has", {{"sources", "[kernelgraph.yaml]"}}, {}},
           {"may newly skip", {{"allow_skip", "[{tests: K.b, reason: no FP8}]"}}, {}},
           {"newly not applicable on g", {{"not_applicable", "[{hosts: [g], reason: slow}]"}}, {}},
           {"`device` was", {}, {{"hosts", "{h: {device: H1*}, g: {}}"}}},
           {"a new or longer waiver",
            {},
            {{"waivers", "[{kernel: k, reason: later, expires: 2999-01-02}]"}}}}) {
    SCOPED_TRACE(change);
    TestProject project;
    project.Send(TestedOnTwoHosts({}, {}), kBuildA);
    project.Send(TestedOnTwoHosts(kernel, more), kBuildB);
    const v1::GateResponse blocked = project.Gate(kBuildB, kAgainstA);
    EXPECT_EQ(blocked.exit_code(), 2);
    EXPECT_THAT(blocked.changes(), ElementsAre(HasSubstr(change)));
    const v1::GateResponse accepted = project.Gate(kBuildB, kAgainstA + " accept_changes: true");
    EXPECT_EQ(accepted.exit_code(), 0);
    EXPECT_THAT(accepted.changes(), ElementsAre(HasSubstr(change)));
  }
}

TEST(WeakerGate, IsNotOneThatAsksForMore) {
  TestProject project;
  project.Send(TestedOnTwoHosts({}, {}), kBuildA);
  project.Send(TestedOnTwoHosts({{"tests", "[K*]"}, {"thresholds", "{ratio: 1.1}"}},
                                {{"waivers", "[{kernel: k, host: g, reason: later, expires: 2999-01-01}]"}}),
               kBuildB);
  const v1::GateResponse gate = project.Gate(kBuildB, kAgainstA);
  EXPECT_EQ(gate.exit_code(), 0);
  EXPECT_THAT(gate.changes(), testing::IsEmpty());
}

std::string ChangesBetween(const TestCheckout& old, const TestCheckout& now) {
  TestProject project;
  project.Send(old, kBuildA);
  project.Send(now, kBuildB);
  const v1::GateResponse gate = project.Gate(kBuildB, kAgainstA);
  EXPECT_EQ(gate.exit_code(), 2) << gate.DebugString();
  return Join(gate.changes(), "\n");
}

std::string ParamsWith(std::string_view of_x, std::string_view y = "y", std::string_view length = "n") {
  return fmt::format(
      "[{{name: x, type: const float*, length: {0}, {1}}}, {{name: {2}, type: float*, length: {0}}}]", length,
      of_x, y);
}

TEST(WeakerProbe, IsListedUnderAnyName) {
  const std::string wide = "fill: 'uniform(-9, 9)'";
  const auto with = [&](Keys keys) {
    keys.insert(
        {{"variants", "{W: [0, 1]}"}, {"options", "{opencl: ['-DW=${W}']}"}, {"params", ParamsWith(wide)}});
    return ProbedCheckout(keys);
  };
  for (const auto& [keys, says] : std::vector<std::pair<Keys, std::string>>{
           {{{"params", ParamsWith(wide, "z")}}, "no longer has the parameter y"},
           {{{"sizes", "{m: 1..2}"},
             {"launch", "{items: m, group: 1}"},
             {"params", ParamsWith(wide, "y", "m")}},
            "no longer has the size n"},
           {{{"sizes", "{n: 1..2}"}}, "tries fewer values of n"},
           {{{"variants", "{W: [0, 1000]}"}}, "no longer has the variant W=1"},
           {{{"params", ParamsWith("fill: 'uniform(0, 1)'")}}, "no longer has a `fill` that x had"},
           {{{"params", ParamsWith(wide + ", align: 64")}}, "raises the `align` of x"}}) {
    EXPECT_EQ(ChangesBetween(with({}), with(keys)), "k: its probe " + says);
  }
  EXPECT_EQ(ChangesBetween(with({}), with({{"variants", "{W: [1, 0, 2]}"}, {"sizes", "{n: 1..200}"}})), "");
}

TEST(WeakerProbe, IsOneThatTriesFewerLayouts) {
  const auto output = [](std::string_view keys) {
    return fmt::format("[{{name: x, type: const float*, length: n}}, {{name: y, shape: [n], {}}}]", keys);
  };
  for (const auto& [key, old, now, says] : std::vector<std::array<std::string, 4>>{
           {"where", "[n > 1]", "[n > 1, n < 9]", "its probe now tries only sizes where n < 9"},
           {"derived", "{m: n + 1}", "{m: n}", "its probe no longer derives m as it did"},
           {"env", "{MODE: fast}", "", "its probe runs under another `env`"},
           {"params", output("type: float*, strides: [2]"), output("type: float*"),
            "its probe no longer has the `strides` that y had"},
           {"params", output("type: float*, may_alias: x"), output("type: float*"),
            "its probe no longer runs y in place of x"},
           {"params", output("type: void*, holds: int"), output("type: void*, holds: short"),
            "y now holds something else"},
           {"params", output("type: char*, holds: int"), output("type: char*, holds: short"),
            "y now holds something else"}}) {
    EXPECT_EQ(ChangesBetween(ProbedCheckout({{key, old}}), ProbedCheckout({{key, now}})), "k: " + says);
  }
  EXPECT_EQ(
      ChangesBetween(ProbedCheckout({{"where", "[n > 1, n < 9]"}}), ProbedCheckout({{"where", "[n<9]"}})),
      "");
}

TEST(WeakerProbe, IsOneThatSwapsWhatItTries) {
  const auto fixed = [](std::string_view sizes_and_values) {
    return fmt::format("[{{sizes: {}}}]", sizes_and_values);
  };
  const auto timing = [](int size, std::string_view baseline) {
    return fmt::format("{{sizes: [{{n: {}}}], baseline: {{{}}}}}", size, baseline);
  };
  for (const auto& [key, old, now, says] : std::vector<std::array<std::string, 4>>{
           {"cases", fixed("{n: 33}"), fixed("{n: 32}"), "has other `cases`"},
           {"cases", fixed("{n: 1}, given: {x: [-1]}"), fixed("{n: 1}, given: {x: [1]}"),
            "has other `cases`"},
           {"cases", fixed("{n: 1}, given: {x: [1]}, expect: {y: [1]}"), fixed("{n: 1}, given: {x: [1]}"),
            "has other `cases`"},
           {"sanitize", "[racecheck]", "[memcheck]", "has other tools under `sanitize`"},
           {"sanitize", "", "{none: too slow}", "opts out of the sanitizers"},
           {"params", ParamsWith("nonfinite: [nan]"), ParamsWith("nonfinite: [inf]"),
            "tries other `nonfinite` values in x"},
           {"reference", "k.c", "other.c", "has another `reference`"},
           {"timing", timing(99, "opencl: fast.cl"),
            timing(99, "opencl: fast.cl, launch: {items: n * 9, group: 1}"),
            "no longer has the `timing.baseline` that it had"},
           {"timing", timing(99, "opencl: fast.cl"),
            timing(99, "opencl: fast.cl, options: {opencl: [-cl-opt-disable]}"),
            "no longer has the `timing.baseline` that it had"},
           {"timing", timing(99, "opencl: fast.cl"), timing(1, "opencl: fast.cl"), "times other sizes"},
           {"timing", timing(99, "opencl: fast.cl"), timing(99, "opencl: slow.cl"),
            "no longer has the `timing.baseline` that it had"},
           {"timing", timing(99, "opencl: fast.cl"), timing(99, "opencl: fast.cl, entry: slow"),
            "no longer has the `timing.baseline` that it had"}}) {
    const auto with = [&, &name = key](const std::string& value, const std::string& source) {
      TestCheckout checkout = ProbedCheckout({{name, value}, {"cuda", name == "sanitize" ? "k.cu" : ""}});
      checkout.tree["k.cl"] = source;
      return checkout;
    };
    EXPECT_EQ(ChangesBetween(with(old, ""), with(now, "")), "k: its probe " + says) << now;
    EXPECT_EQ(ChangesBetween(with(old, ""), with(old, "// a change to the kernel alone")), "") << old;
  }
}

TEST(WeakerProbe, IsOneWhoseBaselineWasEdited) {
  const TestCheckout old = ProbedCheckout({{"timing", "{sizes: [{n: 9}], baseline: {opencl: fast.cl}}"}});
  TestCheckout now = old;
  now.tree["fast.cl"] = "// slower";
  EXPECT_THAT(ChangesBetween(old, now), HasSubstr("`timing.baseline`"));
}

TEST(WeakerProbe, IsNotOneWhoseKernelWasTuned) {
  const std::string timing = "{sizes: [{n: 9}], baseline: {opencl: fast.cl}}";
  EXPECT_EQ(ChangesBetween(ProbedCheckout({{"timing", timing}}),
                           ProbedCheckout({{"timing", timing},
                                           {"launch", "{items: n, group: 32}"},
                                           {"options", "{opencl: [-DTILE=4]}"}})),
            "");
}

TEST(Diff, CallsAFixExcusedOnlyIfLessIsAskedOfItsOwnCell) {
  using Comparison = v1::CompareBuildsResponse;
  for (const auto& [kernel, more, kind] : std::vector<std::tuple<std::string, std::string, Comparison::Kind>>{
           {"", "waivers: [{kernel: k, host: g, reason: later, expires: 2999-01-01}]",
            Comparison::KIND_FIXED},
           {", allow_skip: [{tests: K.a, hosts: [g], reason: no FP8}]", "", Comparison::KIND_FIXED},
           {", thresholds: {ratio: 2}", "", Comparison::KIND_FIXED},
           {", allow_skip: [{tests: K.a, hosts: [h], reason: no FP8}]", "", Comparison::KIND_EXCUSED},
           {", thresholds: {cos: 0.5}", "", Comparison::KIND_EXCUSED}}) {
    TestProject project;
    const std::string tested = "checks: [parity], tests: [K.*]";
    project.Send({{{"kernelgraph.yaml", SettingsOf(tested, "hosts: [h, g]")}}, {Junit({"K.a:fail"})}},
                 kBuildA);
    project.Send(
        {{{"kernelgraph.yaml", SettingsOf(tested + kernel, "hosts: [h, g]\n" + more)}}, {Junit({"K.a"})}},
        kBuildB);
    v1::CompareBuildsRequest request;
    request.set_before(kBuildA);
    request.set_after(kBuildB);
    const Comparison comparison = Unwrap(Answer(project.catalog(), request));
    const auto on_h = std::find_if(comparison.changes().begin(), comparison.changes().end(),
                                   [](const Comparison::Change& change) { return change.host() == "h"; });
    ASSERT_NE(on_h, comparison.changes().end());
    EXPECT_EQ(on_h->kind(), kind) << kernel << more;
  }
}

}  // namespace
}  // namespace kernelgraph::server
