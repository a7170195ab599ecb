#include "base/files.h"
#include "base/scratch.h"
#include "kernels/builtin/builtin.h"
#include "kernels/manifest/shape.h"
#include "kernels/manifests.h"
#include "kernels/values/npy.h"

namespace kernelgraph::kernels {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Key;
using testing::StartsWith;

std::string Evaluated(const std::string& text) {
  const std::vector<std::string> names = {"n", "min"};
  const absl::StatusOr<Expression> expression = Expression::Parse(text, {names}, {"f"});
  const absl::StatusOr<int64_t> value = expression.ok() ? expression->Evaluate({7, 3}) : expression.status();
  return value.ok() ? std::to_string(*value) : Outcome(value);
}

std::string Npy(const std::string& fields, const std::string& data) {
  const std::string header = "{" + fields + "}\n";
  return std::string("\x93NUMPY\x01\x00", 8) + static_cast<char>(header.size()) + '\0' + header + data;
}

TEST(Expression, ComputesAsCDoes) {
  for (const auto& [text, value] : Texts{{"1 + 2 * n", "15"},
                                         {"(1 + 2) * n", "21"},
                                         {"n - 2 - 3", "2"},
                                         {"-n / 2", "-3"},
                                         {"-n % 4", "-3"},
                                         {"2 - -n", "9"},
                                         {"0x10", "16"},
                                         {"ceil_div(n, 2)", "4"},
                                         {"ceil_div(-n, 2)", "-3"},
                                         {"max(min(n, 5), min)", "5"}}) {
    EXPECT_EQ(Evaluated(text), value) << text;
  }
}

TEST(Expression, RefusesWhatHasNoValue) {
  for (const auto& [text, cause] : Texts{{"n / (min - 3)", "divides by zero"},
                                         {"9223372036854775807 + 1", "overflows"},
                                         {"(-9223372036854775807 - 1) / -1", "overflows"},
                                         {"9223372036854775808", "does not fit"},
                                         {"nn", "did you mean `n`?"},
                                         {"n +", "is not an expression"},
                                         {"1.5", "has to be of integers"},
                                         {"min(n)", "is not an expression"},
                                         {std::string(100'000, '('), "more than 1,000 bytes"}}) {
    EXPECT_THAT(Evaluated(text), HasSubstr(cause));
  }
}

TEST(Manifest, NamesTheLineAndCauseOfAFault) {
  const std::vector<std::tuple<Texts::value_type, int, std::string>> faults = {
      {{"schema", "other/v1"}, 1, "expected the schema"},
      {{"kernel", "''"}, 2, "expected text"},
      {{"kernel", "a b"}, 2, "give that as `entry`"},
      {{"opencl", "absent.cl"}, 3, "does not exist"},
      {{"opencl", "/k.cl"}, 3, "has to be relative"},
      {{"opencl", ""}, 1, "no source"},
      {{"reference", ""}, 1, "`reference` is missing"},
      {{"sizes", "{n: 9..1}"}, 5, "empty"},
      {{"sizes", "{n: -1..1}"}, 5, "expected a size"},
      {{"sizes", "{n: 1..9 step 0}"}, 5, "at least 1"},
      {{"sizes", "{n: 1..1000000000000}"}, 5, "past the `memory_limit`"},
      {{"memory_limit", "7999"}, 5, "need 8,000 bytes"},
      {{"params", "[]"}, 6, "no parameter is an output"},
      {First("{name: y, type: int, value: 1}"), 6, "two parameters"},
      {First("{name: x, type: float5*, length: n}"), 6, "unknown type"},
      {First("{name: x, type: const float*}"), 6, "`length` is missing"},
      {First("{name: x, type: const float*, length: n - 2}"), 6, "is -1 (at n=1)"},
      {First("{name: x, type: const float*, length: min(n, 2)}"), 6, "needs quotes"},
      {First("{name: x, type: const float*, length: n, fill: bits}"), 6, "integers only"},
      {First("{name: x, type: const float*, length: n, align: 6}"), 6, "power of two"},
      {First("{name: m, type: int}"), 6, "needs a size of that name"},
      {First("{name: n, type: uchar}"), 6, "does not fit in uint8_t (at n=1000)"},
      {{"launch", "{items: n, group: n - 1}"}, 7, "at least 1"},
      {{"launch", "{cuda: {items: n, group: 1}}"}, 1, "`launch` is missing for opencl"},
      {{"tolerence", "{abs: 1}"}, 8, "did you mean `tolerance`?"},
      {{"tolerance", "{abs: -1}"}, 8, "cannot be negative"},
      {{"deadline", "0"}, 8, "above 0"},
      {{"timing", "{sizes: [{m: 1}]}"}, 8, "did you mean `n`?"},
      {{"cases", "[{sizes: {n: 2}, given: {x: [1]}}]"}, 8, "has 2 elements"},
      {{"cases", "[{sizes: {n: 2}, given: {y: 1}}]"}, 8, "is not an input"},
      {{"cases", "[{sizes: {n: 2}, expect: {y: 1}}]"}, 8, "has to be `given` `x`"},
  };
  for (const auto& [change, line, cause] : faults) {
    const std::string message = Outcome(ReadWith({change}));
    EXPECT_THAT(message, StartsWith(fmt::format("m.probe.yaml:{}:", line))) << change.second;
    EXPECT_THAT(message, HasSubstr(cause));
  }
}

TEST(Manifest, RoundsALaunchUpToWholeGroupsAndTheLeastItems) {
  const Manifest manifest = Unwrap(ReadWith(
      {{"sizes", "{n: 0..99}"}, {"launch", "{items: [n, 3], group: [8, 2]}"}, {"min_work_items", "70"}}));
  const LaunchRule& launch = manifest.implementations.at(Backend::kOpenCl).launch;
  EXPECT_THAT(Unwrap(GeometryAt(manifest, launch, {33})).groups, ElementsAre(5, 2, 1));
  EXPECT_THAT(Unwrap(GeometryAt(manifest, launch, {0})).groups, ElementsAre(3, 2, 1));
}

TEST(Manifest, HoldsWhatItsSourcesIncludeAndWritesItInsideItsFolder) {
  const Manifest manifest = Unwrap(ReadWith(
      {{"options", "{opencl: [-I, inc]}"}},
      {{"k.cl", "#include \"../../up.h\"\n# include <found.h>\n// #include \"not.h\"\n#include <math.h>"},
       {"../../up.h", "#include \"beside.h\""},
       {"../../beside.h", "#include \"up.h\"\n"},
       {"inc/found.h", ""},
       {"not.h", ""}}));
  EXPECT_THAT(manifest.files.contents(), ElementsAre(Key("../../beside.h"), Key("../../up.h"),
                                                     Key("inc/found.h"), Key("k.c"), Key("k.cl")));
  const ScratchFolder scratch = Unwrap(ScratchFolder::Create());
  const auto written = (Unwrap(manifest.files.WriteUnder(scratch.path())) / "../../up.h").lexically_normal();
  EXPECT_THAT(written.string(), StartsWith(scratch.path().string()));
  EXPECT_EQ(Unwrap(ReadFile(written, 100)), "#include \"beside.h\"");
  EXPECT_THAT(Outcome(ReadWith({}, {{"k.cl", "\n#include \"/a.h\""}})), StartsWith("k.cl:2:1: "));
}

TEST(Revision, CoversAllThatDecidesAResult) {
  const Texts files = {{"k.cl", "#include \"a.h\"\n"}, {"a.h", "1\n"}, {"old.cl", "1"}};
  const Texts timed = {{"timing", "{baseline: {opencl: old.cl}}"}};
  std::set<std::string> revisions = {Unwrap(ReadWith(timed, files)).revision};
  for (const char* path : {"k.cl", "k.c", "a.h", "old.cl"}) {
    Texts edited = files;
    edited[path] += "\n2";
    EXPECT_TRUE(revisions.insert(Unwrap(ReadWith(timed, edited)).revision).second) << path;
  }
  for (const auto& change : Texts{{"tolerance", "{abs: 1}"}, {"sizes", "{n: 1..9}"}, {"deadline", "1"}}) {
    EXPECT_TRUE(revisions.insert(Unwrap(ReadWith({change, *timed.begin()}, files)).revision).second)
        << change.first;
  }
}

TEST(Revision, IgnoresNotesLayoutAndHowFilesWereSaved) {
  const std::string revision = Unwrap(ReadWith({}, {{"k.cl", "a\n"}})).revision;
  const Texts idle = {{"hosts", "[h]"},
                      {"tags", "[t]"},
                      {"safety_notes", "a (note"},
                      {"launch", "\n  group: '64' # c\n  items: n"}};
  for (const std::string& saved : {std::string("\xEF\xBB\xBF"
                                               "a\r\n"),
                                   std::string("\xFF\xFE"
                                               "a\0\r\0\n\0",
                                               8)}) {
    EXPECT_EQ(Unwrap(ReadWith(idle, {{"k.cl", saved}})).revision, revision);
  }
}

TEST(Sources, StayBytesUnlessAMarkSaysWhatTheyAre) {
  const auto read = [](const std::string& bytes) { return ReadWith({}, {{"k.cl", bytes}}); };
  for (const std::string& bytes : {std::string("// caf\xE9\n"), std::string("\xE9 \0", 3)})
    EXPECT_EQ(Unwrap(read(bytes)).files.contents().at("k.cl"), bytes);
  EXPECT_EQ(Outcome(read("\xEF\xBB\xBF\n// \xE9")),
            "k.cl:2:4: byte 0xE9 is not UTF-8; save the file as UTF-8");
  EXPECT_EQ(Outcome(read("\xFF\xFEz")), "k.cl:1:1: not valid UTF-16LE");
}

TEST(Npy, ReadsOnlyWhatItCanReadRightly) {
  const std::string data("\x01\x00\xFF\xFF\x00\x00\x02\x00", 8);
  const auto parse = [&](std::string_view type, std::string_view order, std::string_view shape) {
    return ParseNpy(
        Npy(fmt::format("'descr': '{}', 'fortran_order': {}, 'shape': ({}), ", type, order, shape), data));
  };
  EXPECT_EQ(Unwrap(parse("<i2", "False", "2, 2")).values.At(1), -1);
  EXPECT_EQ(Unwrap(parse("<f8", "False", "")).values.length(), 1);
  EXPECT_THAT(Outcome(parse(">i2", "False", "4,")), HasSubstr("little-endian"));
  EXPECT_THAT(Outcome(parse("<i2", "True", "2, 2")), HasSubstr("Fortran"));
  EXPECT_THAT(Outcome(parse("<i2", "False", "5,")), HasSubstr("should hold 5 elements"));
  EXPECT_THAT(Outcome(parse("<i2", "False", "4294967296, 4294967296")), HasSubstr("impossible"));
  EXPECT_THAT(Outcome(ParseNpy("1, 2, 3, 4, 5, 6")), HasSubstr("not a .npy"));
}

TEST(Builtin, HasEveryKernelForBothBackEnds) {
  for (const std::string_view name : kBuiltinKernels) {
    EXPECT_EQ(Unwrap(BuiltinManifest(name)).implementations.size(), 2) << name;
  }
  EXPECT_EQ(Unwrap(BuiltinManifest("resolve_family")).cases.size(), 1 + 19 + 1 + 2 + 24 + 48);
  EXPECT_THAT(Outcome(BuiltinManifest("other")), HasSubstr("negate_u8"));
}

}  // namespace
}  // namespace kernelgraph::kernels
