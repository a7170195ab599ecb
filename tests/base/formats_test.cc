#include <cmath>

#include "base/json.h"
#include "base/json_writer.h"
#include "base/value_limit.h"
#include "base/yaml.h"
#include "support/status_matchers.h"

namespace kernelgraph {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

std::string JsonOutcome(std::string_view text) { return Outcome(JsonDocument::Parse("bad.json", text)); }
std::string YamlOutcome(std::string_view text) { return Outcome(YamlNode::Parse("bad.yaml", text)); }

TEST(Json, KnowsThePlaceOfEveryValue) {
  const auto json = Unwrap(JsonDocument::Parse("f", "{\"é\\n\": [1, true],\r\n \"b\": {\"c\": \"x\"}}"));
  const auto place = [&](const JsonValue& value) { return json->ProblemAt(value, "").ToString(); };
  std::vector<std::string> items;
  for (const JsonValue& item : *json->root().Find("é\n")) items.push_back(place(item));
  EXPECT_THAT(items, testing::ElementsAre("f:1:10: ", "f:1:13: "));
  EXPECT_EQ(place(*json->root().Find("b")), "f:2:7: ");
  EXPECT_EQ(place(*json->root().Find("b")->Find("c")), "f:2:13: ");
}

TEST(Json, RefusesWhatWouldBeLostInSilence) {
  EXPECT_EQ(JsonOutcome(R"({"cos": 0, "cos": 1})"), "bad.json:1:12: the key \"cos\" stands twice");
  EXPECT_THAT(JsonOutcome("{} {}"), StartsWith("bad.json:1:4: "));
  EXPECT_THAT(JsonOutcome({"{}\0{}", 5}), StartsWith("bad.json:1:3: "));
  for (const char* misspelt : {"[NInf]", "[NaN.5]", "[Infinitye+7]", "[-Inf.0]"})
    EXPECT_THAT(JsonOutcome(misspelt), StartsWith("bad.json:1:2: "));
  EXPECT_THAT(JsonOutcome(R"(["\udc00"])"), HasSubstr("surrogate"));
  EXPECT_THAT(JsonOutcome("{\"a\": [1,"), HasSubstr("ends early"));
  EXPECT_EQ(JsonOutcome(std::string(1'000'000, '[')), "bad.json:1:65: nested more than 64 deep");
}

TEST(Json, CountsNoCommaInAStringAsAValue) {
  EXPECT_EQ(JsonOutcome(R"(["\")" + std::string(kMaxValues, ',') + R"("])"), "ok");
}

TEST(Json, ReadsWhatTheWriterWrote) {
  JsonWriter writer;
  writer.BeginObject().Key("nan").Number(NAN).Key("low").Number(-HUGE_VAL).Key("tiny").Number(5e-324);
  const auto json = Unwrap(JsonDocument::Parse("f", writer.Key("\"").String("a\nb").EndObject().Finish()));
  EXPECT_TRUE(std::isnan(json->root().Find("nan")->number()));
  EXPECT_EQ(json->root().Find("low")->number(), -HUGE_VAL);
  EXPECT_EQ(json->root().Find("tiny")->number(), 5e-324);
  EXPECT_EQ(json->root().Find("\"")->text(), "a\nb");
}

TEST(Yaml, KeepsScalarsAsTextAndFollowsAliases) {
  const YamlNode root = Unwrap(YamlNode::Parse("f", "# note\ra: &hosts [no, 1.10]\rb: *hosts\r"));
  EXPECT_THAT(Unwrap(root.Get("b")->AsTexts()), testing::ElementsAre("no", "1.10"));
}

TEST(Yaml, SuggestsTheNearestKey) {
  const YamlNode root = Unwrap(YamlNode::Parse("f", "hosts: a\nthresolds: b"));
  EXPECT_EQ(Outcome(root.ExpectKeys({"hosts", "thresholds"})),
            "f:2:1: unknown key \"thresolds\"; did you mean `thresholds`?");
  EXPECT_EQ(Outcome(root.Get("hosts")->AsNumber()), "f:1:8: expected a number for `hosts`, found \"a\"");
}

TEST(Yaml, RefusesWhatWouldBeLostInSilence) {
  EXPECT_EQ(YamlOutcome("a: 1\na: 2"), "bad.yaml:2:1: invalid YAML: the key \"a\" stands twice");
  EXPECT_THAT(YamlOutcome("a: 1\n---\nb: 2"), StartsWith("bad.yaml:3:1: "));
  EXPECT_THAT(YamlOutcome(",a"), StartsWith("bad.yaml:1:1: "));
  EXPECT_EQ(YamlOutcome("---\na: 1\n---\n"), "ok");
}

TEST(Yaml, PlacesAnEscapeThatIsCutOffAtTheEnd) {
  EXPECT_THAT(YamlOutcome("a: 1\nb: \"\\U1"), StartsWith("bad.yaml:2:8: "));
}

TEST(Yaml, RefusesFilesThatWouldExhaustMemory) {
  std::string bomb = "l0: &l0 [x, x, x, x, x, x, x, x]\n";
  for (int level = 1; level < 20; ++level) {
    bomb += fmt::format("l{0}: &l{0} [*l{1}, *l{1}, *l{1}, *l{1}]\n", level, level - 1);
  }
  EXPECT_THAT(YamlOutcome(bomb), HasSubstr("more than 500,000 values"));
  EXPECT_THAT(YamlOutcome(std::string(1000, '[') + std::string(1000, ']')), HasSubstr("nested more than 64"));
}

}  // namespace
}  // namespace kernelgraph
