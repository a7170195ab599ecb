#include "base/json.h"

#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/numbers.h"
#include "base/status.h"
#include "base/strings.h"
#include "base/text.h"
#include "base/value_limit.h"

namespace kernelgraph {

// Receives RapidJSON's events. Numbers arrive as text, because version 1.1.0 misreads valid ones.
class JsonBuilder : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, JsonBuilder> {
 public:
  using Type = JsonValue::Type;

  JsonBuilder(const rapidjson::InsituStringStream& stream, std::vector<JsonValue>& values)
      : stream_(stream), values_(values), has_escapes_(std::strchr(stream.src_, '\\') != nullptr) {}

  bool Null() { return AddJustRead(Type::kNull, "null"); }
  bool Bool(bool value) { return AddJustRead(Type::kBoolean, value ? "true" : "false"); }

  bool RawNumber(const char* text, size_t size, bool /*copy*/) {
    // RapidJSON lets misspellings such as `NInf` and `NaN.5` through.
    const bool is_word = text[text[0] == '-' ? 1 : 0] > '9';
    if (is_word && !ParseDouble({text, size})) return Reject(text, "invalid value");
    return Add(Type::kNumber, {text, size}, text);
  }

  bool String(const char* text, size_t size, bool /*copy*/) {
    return CheckEscapes({text, size}) && Add(Type::kString, {text, size}, text - 1);
  }

  bool Key(const char* text, size_t size, bool /*copy*/) {
    key_ = {text, size};
    return CheckEscapes(key_);
  }

  bool StartObject() { return Open(Type::kObject); }
  bool StartArray() { return Open(Type::kArray); }
  bool EndObject(size_t size) { return IndexKeys(Close(size)); }

  bool EndArray(size_t size) {
    Close(size);
    return true;
  }

  const std::string& rejection() const { return rejection_; }
  size_t rejection_offset() const { return rejection_offset_; }

 private:
  bool Add(Type type, std::string_view text, const char* start) {
    JsonValue& value = values_.emplace_back();
    value.type_ = type;
    value.key_ = std::exchange(key_, {});
    value.text_ = text;
    value.offset_ = static_cast<uint32_t>(start - stream_.head_);
    return true;
  }

  bool AddJustRead(Type type, std::string_view word) { return Add(type, word, stream_.src_ - word.size()); }

  bool Open(Type type) {
    const char* const start = stream_.src_ - 1;
    if (open_.size() == kMaxJsonDepth) {
      return Reject(start, fmt::format("nested more than {} deep", kMaxJsonDepth));
    }
    open_.push_back(values_.size());
    return Add(type, {}, start);
  }

  JsonValue& Close(size_t size) {
    JsonValue& value = values_[open_.back()];
    value.extent_ = static_cast<uint32_t>(values_.size() - open_.back());
    value.size_ = static_cast<uint32_t>(size);
    open_.pop_back();
    return value;
  }

  // The file is valid UTF-8, but an escape can still spell half of a surrogate pair.
  bool CheckEscapes(std::string_view text) { return !has_escapes_ || CheckSurrogates(text); }
  [[gnu::noinline]] bool CheckSurrogates(std::string_view text) {
    return IsUtf8(text) || Reject(text.data() - 1, "a \\u escape is half of a surrogate pair");
  }

  bool IndexKeys(JsonValue& object) {
    uint64_t shared_bits = 0;
    for (const JsonValue& member : object) {
      const uint64_t bit = JsonValue::KeyBit(member.key());
      shared_bits |= object.key_bits_ & bit;
      object.key_bits_ |= bit;
    }
    if (shared_bits == 0) return true;
    keys_.clear();
    for (const JsonValue& member : object) {
      if ((JsonValue::KeyBit(member.key()) & shared_bits) != 0) keys_.push_back(member.key());
    }
    std::ranges::sort(keys_, [](std::string_view a, std::string_view b) {
      return a.size() != b.size() ? a.size() < b.size() : a < b;
    });
    const auto twice = std::ranges::adjacent_find(keys_);
    return twice == keys_.end() || Reject(std::max(twice[0].data(), twice[1].data()) - 1,
                                          fmt::format("the key {} stands twice", Quoted(*twice)));
  }

  bool Reject(const char* place, std::string message) {
    rejection_offset_ = place - stream_.head_;
    rejection_ = std::move(message);
    return false;
  }

  const rapidjson::InsituStringStream& stream_;
  std::vector<JsonValue>& values_;
  const bool has_escapes_;
  std::vector<size_t> open_;
  std::vector<std::string_view> keys_;
  std::string_view key_;
  std::string rejection_;
  size_t rejection_offset_ = 0;
};

namespace {

// At least as many as there are. Only a count past the limit is worth the time to leave strings out of it.
size_t CountValues(std::string_view text) {
  if (text.size() <= kMaxValues) return text.size();
  const auto starts_value = [](char byte) { return byte == ',' || byte == '[' || byte == '{'; };
  if (const size_t rough = std::ranges::count_if(text, starts_value); rough <= kMaxValues) return rough;
  size_t values = 0;
  bool in_string = false;
  for (size_t i = 0; i < text.size() && values <= kMaxValues; ++i) {
    if (text[i] == '\\') {
      ++i;
    } else if (text[i] == '"') {
      in_string = !in_string;
    } else if (!in_string && starts_value(text[i])) {
      ++values;
    }
  }
  return values;
}

std::string DescribeSyntaxError(const rapidjson::ParseResult& result, size_t size) {
  if (result.Code() == rapidjson::kParseErrorDocumentEmpty) return "expected JSON, but the file is empty";
  if (result.Offset() >= size) return "invalid JSON: the file ends early; was it cut off?";
  std::string sentence = rapidjson::GetParseError_En(result.Code());
  sentence.pop_back();
  return "invalid JSON: " + AsciiLower(sentence.substr(0, 1)) + sentence.substr(1);
}

}  // namespace

std::string_view JsonValue::TypeName() const {
  switch (type_) {
    case Type::kBoolean:
      return "a boolean";
    case Type::kNumber:
      return "a number";
    case Type::kString:
      return "a string";
    case Type::kArray:
      return "an array";
    case Type::kObject:
      return "an object";
    case Type::kNull:
      break;
  }
  return "null";
}

double JsonValue::number() const { return ParseDouble(text_).value_or(NAN); }

absl::StatusOr<std::unique_ptr<JsonDocument>> JsonDocument::Parse(std::string_view file,
                                                                  std::string_view bytes) {
  std::unique_ptr<JsonDocument> document(new JsonDocument);
  document->file_ = file;
  KG_ASSIGN_OR_RETURN(document->text_, DecodeText(file, bytes));
  const std::string& text = document->text_;
  // RapidJSON would take it for the end of the file.
  if (const size_t nul = text.find('\0'); nul != std::string::npos) {
    return InputError(file, PositionAt(text, nul), "invalid JSON: a NUL byte");
  }
  KG_RETURN_IF_ERROR(CheckValueCount(file, CountValues(text)));
  document->unescaped_ = text;
  constexpr size_t kTypicalBytesPerValue = 16;
  document->values_.reserve(text.size() / kTypicalBytesPerValue);

  rapidjson::InsituStringStream stream(document->unescaped_.data());
  JsonBuilder builder(stream, document->values_);
  constexpr unsigned kFlags =
      rapidjson::kParseInsituFlag | rapidjson::kParseNumbersAsStringsFlag | rapidjson::kParseNanAndInfFlag;
  const rapidjson::ParseResult result = rapidjson::Reader().Parse<kFlags>(stream, builder);
  if (!result.IsError()) return document;
  if (!builder.rejection().empty()) {
    return InputError(file, PositionAt(text, builder.rejection_offset()), builder.rejection());
  }
  return InputError(file, PositionAt(text, result.Offset()), DescribeSyntaxError(result, text.size()));
}

Problem JsonDocument::ProblemAt(const JsonValue& value, std::string message) const {
  return {file_, PositionAt(text_, value.offset_), std::move(message)};
}

absl::Status JsonDocument::ErrorAt(const JsonValue& value, std::string_view message) const {
  return InputError(file_, PositionAt(text_, value.offset_), message);
}

}  // namespace kernelgraph
