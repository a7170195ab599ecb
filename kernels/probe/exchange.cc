#include "kernels/probe/exchange.h"

#include <re2/re2.h>

#include "base/files.h"
#include "base/json_writer.h"
#include "base/status.h"
#include "kernels/probe/staging.h"
#include "kernels/values/npy.h"

namespace kernelgraph::kernels {
namespace {

using Shape = std::vector<int64_t>;

constexpr size_t kMaxNpyHeaderBytes = 1 << 20;

// The axes have been evaluated at these sizes before.
Shape ShapeIn(const Exchange& exchange, size_t index) {
  const Parameter& parameter = exchange.manifest.parameters[index];
  if (parameter.role == Role::kScalar && parameter.shape.empty()) return {};
  if (parameter.shape.empty()) return {static_cast<int64_t>(exchange.inputs[index].length)};
  Shape shape;
  for (const Expression& axis : parameter.shape)
    shape.push_back(axis.Evaluate(exchange.probe_case.sizes).value_or(0));
  return shape;
}

// As text, a flag of 0 would be true in most languages. C's suffixes and hexadecimals count too.
void WriteVariantValue(JsonWriter& json, const std::string& text) {
  int64_t integer = 0;
  double number = 0;
  if (RE2::FullMatch(text, "(?i)true|false")) {
    json.Boolean(RE2::FullMatch(text, "(?i)true"));
  } else if (RE2::FullMatch(text, R"((?i)([+-]?\d+)[ul]*)", &integer) ||
             RE2::FullMatch(text, R"((?i)([+-]?0x[\da-f]+)[ul]*)", RE2::CRadix(&integer))) {
    json.Integer(integer);
  } else if (RE2::FullMatch(text, R"((?i)([+-]?(?:(?:\d+\.\d*|\.\d+)(?:e[+-]?\d+)?|\d+e[+-]?\d+))f?)",
                            &number)) {
    json.Number(number);
  } else {
    json.String(text);
  }
}

// The axes that all fields of a record share, and the strides of what has some.
void WriteStorage(JsonWriter& json, const Exchange& exchange) {
  json.Key("records").BeginObject();
  for (const Parameter& parameter : exchange.manifest.parameters) {
    if (parameter.field == 0 && parameter.name != parameter.entry)
      json.Key(parameter.entry)
          .Integer(std::ssize(parameter.storage.axes) + (parameter.storage.buffers ? 1 : 0));
  }
  json.EndObject().Key("strides").BeginObject();
  for (const Parameter& parameter : exchange.manifest.parameters) {
    if (parameter.field > 0 || parameter.storage.strides.empty() || parameter.storage.buffers) continue;
    json.Key(parameter.entry).BeginArray();
    for (const Expression& stride : parameter.storage.strides)
      json.Integer(stride.Evaluate(exchange.probe_case.sizes).value_or(0));
    json.EndArray();
  }
  json.EndObject();
}

std::string RequestText(const Exchange& exchange, const std::vector<std::string>& inputs) {
  const Manifest& manifest = exchange.manifest;
  JsonWriter json;
  json.BeginObject()
      .Key("kernel")
      .String(manifest.kernel)
      .Key("seed")
      .Integer(static_cast<int64_t>(exchange.seed));
  json.Key("variant").BeginObject();
  for (const auto& [name, value] : manifest.bindings) WriteVariantValue(json.Key(name), value);
  json.EndObject().Key("sizes").BeginObject();
  for (size_t i = 0; i < manifest.size_names.size(); ++i)
    json.Key(manifest.size_names[i]).Integer(exchange.probe_case.sizes[i]);
  for (const auto& [name, value] : manifest.derived) {
    if (const absl::StatusOr<int64_t> size = value->Evaluate(exchange.probe_case.sizes); size.ok())
      json.Key(name).Integer(*size);
  }
  WriteStorage(json.EndObject(), exchange);
  json.Key("inputs").Strings(inputs).Key("null").BeginArray();
  for (const size_t index : exchange.probe_case.nulls) json.String(manifest.parameters[index].entry);
  json.EndArray().Key("outputs").BeginObject();
  for (const size_t index : exchange.wanted) {
    const Parameter& parameter = manifest.parameters[index];
    json.Key(parameter.name).BeginObject().Key("dtype").String(NpyTypeOf(ReferenceTypeOf(parameter.element)));
    json.Key("shape").BeginArray();
    for (const int64_t extent : ShapeIn(exchange, index)) json.Integer(extent);
    json.EndArray().EndObject();
  }
  return json.EndObject().EndObject().Finish();
}

absl::Status WriteRequest(const Exchange& exchange, const std::filesystem::path& folder) {
  // An answer to an earlier request must not stand in for one that is left out.
  for (const char* name : {"in", "out"}) {
    std::error_code error;
    remove_all(folder / name, error);
    if (error) return absl::ErrnoToStatus(error.value(), (folder / name).string());
    KG_RETURN_IF_ERROR(MakeFolder(folder / name));
  }
  std::vector<std::string> names;
  for (size_t index = 0; index < exchange.inputs.size(); ++index) {
    const Parameter& parameter = exchange.manifest.parameters[index];
    if (!parameter.IsFilled() || exchange.inputs[index].is_null) continue;
    names.push_back(parameter.name);
    const Array values = AsStored(parameter, exchange.probe_case.sizes,
                                  exchange.inputs[index].values.As(ReferenceTypeOf(parameter.element)));
    KG_RETURN_IF_ERROR(
        ReplaceFile(folder / "in" / (parameter.name + ".npy"), WriteNpy(values, ShapeIn(exchange, index))));
  }
  return ReplaceFile(folder / "request.json", RequestText(exchange, names));
}

absl::StatusOr<Array> ReadAnswer(const Exchange& exchange, size_t index, const std::filesystem::path& file) {
  const Parameter& parameter = exchange.manifest.parameters[index];
  const size_t length = exchange.inputs[index].length;
  const Shape shape = ShapeIn(exchange, index);
  // Room to tell the shape of one that is too long, too.
  absl::StatusOr<std::string> bytes = ReadFile(file, 4 * sizeof(double) * length + kMaxNpyHeaderBytes);
  if (!bytes.ok()) {
    return FailedPrecondition("its `{}`, which should have the shape {}, cannot be read: {}", parameter.name,
                              NpyShapeText(shape), MessageOf(bytes.status()));
  }
  const absl::StatusOr<NpyArray> answer = ParseNpy(std::exchange(*bytes, {}));
  if (!answer.ok()) return FailedPrecondition("its `{}` {}", parameter.name, MessageOf(answer.status()));

  const Array& values = answer->values;
  // A transposed result has the right length, and only a stated shape can show it.
  const bool shape_fits = parameter.shape.empty() || answer->shape.size() <= 1 || answer->shape == shape;
  if (values.length() != length || !shape_fits) {
    return FailedPrecondition("it gave `{}` the shape {}, but that has to be {}", parameter.name,
                              NpyShapeText(answer->shape), NpyShapeText(shape));
  }
  const ElementType type = ReferenceTypeOf(parameter.element);
  if (IsFloat(type) && IsFloat(values.type())) {
    if (SizeOf(values.type()) >= SizeOf(parameter.element)) return values.As(type);
    return FailedPrecondition("it gave `{}` as {}, which is too coarse for {}", parameter.name,
                              NameOf(values.type()), NameOf(parameter.element));
  }
  const std::optional<size_t> at = values.FirstMisfit(type);
  if (!at) return values.As(type);
  return FailedPrecondition("it gave {}[{}] as {}, which does not fit in {}", parameter.name, *at,
                            values.TextAt(*at), NameOf(type));
}

}  // namespace

absl::StatusOr<std::map<size_t, Array>> RunExchange(CommandProcess& command, const Exchange& exchange,
                                                    absl::Duration deadline) {
  if (const absl::Status written = WriteRequest(exchange, command.folder()); !written.ok())
    return absl::ResourceExhaustedError(written.message());
  KG_RETURN_IF_ERROR(command.Ask(deadline));
  std::map<size_t, Array> answers;
  for (const size_t index : exchange.wanted) {
    const std::filesystem::path file =
        command.folder() / "out" / (exchange.manifest.parameters[index].name + ".npy");
    std::error_code ignored;
    if (exchange.inputs[index].is_null || !exists(file, ignored)) continue;
    KG_ASSIGN_OR_RETURN(answers[index], ReadAnswer(exchange, index, file));
  }
  return answers;
}

}  // namespace kernelgraph::kernels
