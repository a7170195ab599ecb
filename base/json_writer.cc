#include "base/json_writer.h"

#include <rapidjson/prettywriter.h>
#include <rapidjson/stringbuffer.h>

#include <cmath>

#include "base/numbers.h"
#include "base/text.h"

namespace kernelgraph {

struct JsonWriter::Output {
  rapidjson::StringBuffer buffer;
  rapidjson::PrettyWriter<rapidjson::StringBuffer> writer{buffer};
};

JsonWriter::JsonWriter() : output_(std::make_unique<Output>()) { output_->writer.SetIndent(' ', 2); }

JsonWriter::~JsonWriter() = default;

JsonWriter& JsonWriter::BeginObject() {
  output_->writer.StartObject();
  return *this;
}

JsonWriter& JsonWriter::EndObject() {
  output_->writer.EndObject();
  return *this;
}

JsonWriter& JsonWriter::BeginArray() {
  output_->writer.StartArray();
  return *this;
}

JsonWriter& JsonWriter::EndArray() {
  output_->writer.EndArray();
  return *this;
}

JsonWriter& JsonWriter::Key(std::string_view key) { return String(key); }

JsonWriter& JsonWriter::String(std::string_view text) {
  if (!IsUtf8(text)) return String(Printable(text));
  output_->writer.String(text.empty() ? "" : text.data(), static_cast<rapidjson::SizeType>(text.size()));
  return *this;
}

JsonWriter& JsonWriter::Boolean(bool value) {
  output_->writer.Bool(value);
  return *this;
}

JsonWriter& JsonWriter::Integer(int64_t value) {
  output_->writer.Int64(value);
  return *this;
}

JsonWriter& JsonWriter::Number(double value) {
  const char* const infinity = value < 0 ? "-Infinity" : "Infinity";
  return Raw(std::isinf(value) ? infinity : FormatDouble(value));
}

JsonWriter& JsonWriter::Raw(std::string_view text) {
  output_->writer.RawValue(text.data(), text.size(), rapidjson::kNumberType);
  return *this;
}

std::string JsonWriter::Finish() const {
  return std::string(output_->buffer.GetString(), output_->buffer.GetSize()) + '\n';
}

}  // namespace kernelgraph
