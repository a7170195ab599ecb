// The readers and writers of base/: encodings, numbers, JSON and YAML.
//
// Beyond not crashing, it asserts that JSON and numbers read as they were written, and printable text has no
// controls. An error has a cause and a place inside its file.
#include <algorithm>
#include <bit>
#include <cmath>

#include "base/json.h"
#include "base/json_writer.h"
#include "base/numbers.h"
#include "base/status.h"
#include "base/strings.h"
#include "base/text.h"
#include "base/yaml.h"
#include "fuzz/fuzzer.h"

namespace kernelgraph::fuzz {
namespace {

void CheckText(std::string_view input) {
  const std::string shown = Printable(input);
  Require(IsUtf8(shown) && Printable(shown) == shown, "printable text stays as it is", shown);
  Require(std::ranges::none_of(shown, [](unsigned char byte) { return byte < ' '; }),
          "printable text has no controls", shown);
  Require(DisplayWidth(shown) <= 2 * shown.size(), "no character is wider than two columns", shown);
  Require(Trim(Trim(input)) == Trim(input), "trimming once is enough");

  const absl::StatusOr<std::string> text = DecodeText("f", input);
  RequirePlace(text.status(), "f", input);
  Require(!text.ok() || IsUtf8(*text), "decoded text is UTF-8");
  Require(!text.ok() || IsUtf8(Quoted(*text)), "a quotation is cut between characters");
}

void CheckNumber(std::string_view input) {
  const std::optional<double> number = ParseDouble(input);
  if (const std::optional<int64_t> whole = ParseInteger(input))
    Require(number == static_cast<double>(*whole), "a whole number is a number", input);
  if (!number || std::isnan(*number)) return;
  const double again = ParseDouble(FormatDouble(*number)).value_or(NAN);
  Require(std::bit_cast<uint64_t>(again) == std::bit_cast<uint64_t>(*number), "a number keeps every bit",
          input);
}

void Write(const JsonValue& value, JsonWriter& writer) {
  using Type = JsonValue::Type;
  if (value.Is(Type::kObject)) {
    writer.BeginObject();
    for (const JsonValue& member : value) {
      Require(value.Find(member.key()) == &member, "a key finds its member", member.key());
      Write(member, writer.Key(member.key()));
    }
    writer.EndObject();
  } else if (value.Is(Type::kArray)) {
    writer.BeginArray();
    for (const JsonValue& item : value) Write(item, writer);
    writer.EndArray();
  } else if (value.Is(Type::kString)) {
    writer.String(value.text());
  } else {
    Require(!value.Is(Type::kNumber) || ParseDouble(value.text()), "a number can be read", value.text());
    writer.Raw(value.text());
  }
}

bool AreSame(const JsonValue& left, const JsonValue& right) {
  if (left.TypeName() != right.TypeName() || left.key() != right.key() || left.text() != right.text() ||
      left.size() != right.size()) {
    return false;
  }
  JsonValue::Iterator other = right.begin();
  for (const JsonValue& child : left) {
    if (!AreSame(child, *other)) return false;
    ++other;
  }
  return true;
}

void CheckJson(std::string_view input) {
  const auto json = JsonDocument::Parse("f", input);
  RequirePlace(json.status(), "f", input);
  if (!json.ok()) return;
  JsonWriter writer;
  Write((*json)->root(), writer);
  const auto again = JsonDocument::Parse("f", writer.Finish());
  Require(again.ok() && AreSame((*json)->root(), (*again)->root()), "JSON reads as it was written",
          MessageOf(again.status()));
}

bool AreSame(const YamlNode& left, const YamlNode& right) {
  return left.key() == right.key() && left.text() == right.text() &&
         std::ranges::equal(left.children(), right.children(),
                            [](const YamlNode& a, const YamlNode& b) { return AreSame(a, b); });
}

void CheckYaml(std::string_view input) {
  const absl::StatusOr<YamlNode> yaml = YamlNode::Parse("f", input);
  RequirePlace(yaml.status(), "f", input);
  if (!yaml.ok()) return;
  for (const YamlNode& child : yaml->children()) {
    Require(IsUtf8(child.key()) && IsUtf8(child.text()), "YAML has only UTF-8");
    RequirePlace(child.AsNumber().status(), "f", input);
  }
  const absl::StatusOr<YamlNode> plain = YamlNode::ParsePlain("f", *DecodeText("f", input), 1);
  RequirePlace(plain.status(), "f", input);
  Require(!plain.ok() || AreSame(*plain, *yaml), "plain YAML means the same as any");
}

}  // namespace

void Fuzz(std::string_view input) {
  CheckText(input);
  CheckNumber(input);
  CheckJson(input);
  CheckYaml(input);
}

}  // namespace kernelgraph::fuzz
