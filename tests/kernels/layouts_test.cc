// Records, strides, conditions and the other keys for kernels as projects write them.
#include <algorithm>

#include "kernels/manifests.h"
#include "kernels/probe/plan.h"
#include "kernels/values/array.h"

namespace kernelgraph::kernels {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

std::vector<Case> CasesWith(const Texts& changes) {
  const Manifest manifest = Unwrap(ReadWith(changes));
  return Unwrap(PlanCases(manifest, manifest.implementations.at(Backend::kOpenCl).launch, 1));
}

Texts::value_type Output(const std::string& keys) {
  return {"params", "[{name: x, type: const float*, length: 2 * n}, {name: y, " + keys + "}]"};
}

TEST(Manifest, ThatContradictsItselfIsRefusedWithItsLine) {
  const std::vector<std::tuple<Texts::value_type, int, std::string>> faults = {
      {First("{name: x, type: const void*, length: n}"), 6, "needs `holds`"},
      {First("{name: x, type: const void*, holds: block, length: n}"), 6, "unknown type"},
      {First("{name: x, type: const float**, count: 2, length: n}"), 6, "OpenCL cannot take"},
      {First("{name: x, type: const float*, length: n, strides: [2]}"), 6, "without a `shape`"},
      {First("{name: x, type: const float*, shape: [n, 2], strides: [2]}"), 6, "expected 2 strides"},
      {First("{name: x, type: float2, value: [1, 2, 3]}"), 6, "expected 2 values"},
      {First("{name: x, type: const fp8_e4m3*, length: n, nonfinite: [inf]}"), 6, "has no infinity"},
      {Output("type: float*, shape: [n, 2], strides: [1, 1]"), 6, "in one place"},
      {Output("type: float*, length: n, may_alias: z"), 6, "no `const` pointer"},
      {Output("type: double*, length: n, may_alias: x"), 6, "cannot be one buffer"},
      {{"launch", "{items: n, group: 64, cooperative: true}"}, 7, "no cooperative or cluster launch"},
      {{"where", "[n > 1000]"}, 8, "holds for no sizes"},
      {{"where", "[n % 2 == 0, n % 4 == 1]"}, 8, "hold together for no sizes"},
      {{"derived", "{n: 2}"}, 8, "is a size already"},
      {{"derived", "{a: b, b: n}"}, 8, "`b`"},
      {{"records", "{r: [{name: p, type: float*}]}"}, 8, "holds no pointers"},
      {{"records", "{r: [{name: p, type: r}]}"}, 8, "unknown type"},
      {{"records", "{r: [{name: p, type: int, count: 20000}]}"}, 8, "at most 65,536 bytes"},
      {{"packed", "[r]"}, 8, "there is no record"},
      {{"returns", "status"}, 8, "goes with a `library`"},
      {{"env", "{CUDA_VISIBLE_DEVICES: 1}"}, 8, "for the probe's host to set"},
  };
  for (const auto& [change, line, cause] : faults) {
    const std::string message = Outcome(ReadWith({change}));
    EXPECT_THAT(message, StartsWith(fmt::format("m.probe.yaml:{}:", line))) << change.second;
    EXPECT_THAT(message, HasSubstr(cause));
  }
}

TEST(Record, IsLaidOutAsCDoesUnlessPacked) {
  const auto layout = [](const std::string& packed) {
    const Manifest manifest = Unwrap(
        ReadWith({{"records",
                   "{inner: [{name: a, type: char}, {name: b, type: int}], outer: [{name: c, type: half}, "
                   "{name: d, type: inner, count: 2}, {name: e, type: float3}, {name: f, type: uchar}]}"},
                  {"packed", packed},
                  First("{name: x, type: const outer*, length: n}")}));
    const Record& record = *manifest.parameters[0].record;
    std::vector<size_t> places;
    places.reserve(record.fields.size() + 1);
    for (const Record::Field& field : record.fields) places.push_back(field.offsets.back());
    places.push_back(record.size_bytes);
    return places;
  };
  EXPECT_THAT(layout("[]"), ElementsAre(0, 12, 16, 40, 48, 64));
  EXPECT_THAT(layout("[inner, outer]"), ElementsAre(0, 7, 8, 20, 28, 29));
}

TEST(Where, KeepsEveryCaseInsideAndReachesItsEdge) {
  const std::vector<Case> cases = CasesWith({{"sizes", "{n: 1..1000, m: 0..1000}"},
                                             {"derived", "{sum: n + m}"},
                                             {"where", "['sum <= 777 && (m == 0 || m % 3 == 1)']"}});
  for (const Case& each : cases) {
    EXPECT_LE(each.sizes[0] + each.sizes[1], 777);
    EXPECT_TRUE(each.sizes[1] == 0 || each.sizes[1] % 3 == 1);
  }
  for (const Sizes& edge : {Sizes{777, 0}, Sizes{1, 0}})
    EXPECT_GT(std::ranges::count(cases, edge, &Case::sizes), 0);
  EXPECT_GT(std::ranges::count_if(cases, [](const Case& each) { return each.sizes[1] == 775; }), 0);
}

TEST(Where, ReachesTheEdgesOfEachSideOfAnOr) {
  for (const auto& [condition, corner] :
       std::map<std::string, Sizes>{{"m == 1 || n % 256 == 0", {63, 3840}},
                                    {"m == 1 || n % 700 == 0", {63, 3500}},
                                    {"m == 1 || m % 16 == 0 && n % 256 == 0", {48, 3840}}}) {
    const std::vector<Case> cases =
        CasesWith({{"sizes", "{m: 1..63, n: 1..4000}"}, {"where", "['" + condition + "']"}});
    EXPECT_GT(std::ranges::count(cases, corner, &Case::sizes), 0) << condition;
    EXPECT_GT(std::ranges::count(cases, Sizes{1, 4000}, &Case::sizes), 0) << condition;
  }
}

TEST(MayAlias, IsRefusedWhereOnlyASingleRowCouldRunInPlace) {
  const auto planned = [](const std::string& pads) {
    const Manifest manifest =
        Unwrap(ReadWith({{"sizes", "{n: 1..9, pad: " + pads + "}"},
                         {"params",
                          "[{name: x, type: const float*, shape: [n, 4], strides: [4 + pad, 1]},"
                          " {name: y, type: float*, shape: [n, 4], may_alias: x}]"}}));
    return Outcome(PlanCases(manifest, manifest.implementations.at(Backend::kOpenCl).launch, 1));
  };
  EXPECT_EQ(planned("0..3"), "ok");
  EXPECT_THAT(planned("1..3"),
              testing::AllOf(StartsWith("m.probe.yaml:6:"), HasSubstr("only at the lowest sizes")));
}

TEST(Revision, CoversEachKeyThatChangesWhatIsProven) {
  std::set<std::string> revisions = {Unwrap(ReadWith({})).revision};
  for (const Texts::value_type& change :
       {Texts::value_type{"env", "{MODE: a}"}, Texts::value_type{"env", "{MODE: b}"},
        Texts::value_type{"where", "[n > 1]"}, Output("type: float*, length: 2 * n"),
        Output("type: float*, length: 2 * n, may_alias: x")})
    EXPECT_TRUE(revisions.insert(Unwrap(ReadWith({change})).revision).second) << change.second;

  const auto with_forced = [](const std::string& header) {
    return Unwrap(ReadWith({{"options", "{opencl: [-include, first.h]}"}},
                           {{"first.h", "#include \"second.h\""}, {"second.h", header}}))
        .revision;
  };
  EXPECT_NE(with_forced("#define A 1"), with_forced("#define A 2"));
}

TEST(Fp8, HasTheRangesOfTheOcpFormats) {
  const auto code_of = [](ElementType type, double value) {
    return static_cast<uint8_t>(Array::FromDoubles(type, {&value, 1}).bytes()[0]);
  };
  EXPECT_EQ(HighestOf(ElementType::kFp8E4m3), 448);
  EXPECT_EQ(HighestOf(ElementType::kFp8E5m2), 57344);
  EXPECT_EQ(code_of(ElementType::kFp8E4m3, 0x1p-9), 1);
  EXPECT_EQ(code_of(ElementType::kFp8E4m3, -448), 0xFE);
  EXPECT_EQ(code_of(ElementType::kFp8E4m3, 17), code_of(ElementType::kFp8E4m3, 16));
  EXPECT_EQ(code_of(ElementType::kFp8E5m2, 0x1p-16), 1);
  EXPECT_EQ(code_of(ElementType::kFp8E5m2, 1.25), 0x3D);
  EXPECT_EQ(ParseElementType("__nv_fp8_e5m2"), ElementType::kFp8E5m2);
}

}  // namespace
}  // namespace kernelgraph::kernels
