#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace kernelgraph {

// Writes indented JSON. Calls chain: `json.BeginObject().Key("rows").Integer(3).EndObject()`.
class JsonWriter {
 public:
  JsonWriter();
  ~JsonWriter();

  JsonWriter& BeginObject();
  JsonWriter& EndObject();
  JsonWriter& BeginArray();
  JsonWriter& EndArray();
  JsonWriter& Key(std::string_view key);

  // Text that is not UTF-8 is written as Printable() shows it.
  JsonWriter& String(std::string_view text);
  JsonWriter& Boolean(bool value);
  JsonWriter& Integer(int64_t value);
  // Every bit is kept. NaN and the infinities are written bare, as JsonDocument reads them.
  JsonWriter& Number(double value);
  // A number, `true`, `false` or `null`, as JSON spells it.
  JsonWriter& Raw(std::string_view text);

  template <typename Range>
  JsonWriter& Strings(const Range& texts) {
    BeginArray();
    for (const auto& text : texts) String(text);
    return EndArray();
  }

  // All that was written, and a line break.
  std::string Finish() const;

 private:
  struct Output;
  std::unique_ptr<Output> output_;
};

}  // namespace kernelgraph
