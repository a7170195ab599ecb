#include "server/http/messages.h"

#include <absl/strings/ascii.h>
#include <google/protobuf/util/json_util.h>

#include "base/json_writer.h"
#include "base/numbers.h"
#include "base/status.h"
#include "base/strings.h"
#include "base/text.h"
#include "server/access/rules.h"
#include "server/queries/queries.h"

namespace kernelgraph::server::http {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using FieldPath = std::vector<const FieldDescriptor*>;

constexpr const char* kJsonType = "application/json";

std::map<std::string, FieldPath> ScalarFieldsOf(const Descriptor& type) {
  std::map<std::string, FieldPath> fields;
  for (int index = 0; index < type.field_count(); ++index) {
    const FieldDescriptor* field = type.field(index);
    if (field->message_type() == nullptr) {
      fields[field->name()] = {field};
    } else if (!field->is_repeated()) {
      for (auto& [name, path] : ScalarFieldsOf(*field->message_type())) {
        path.insert(path.begin(), field);
        fields.try_emplace(name, path);
      }
    }
  }
  return fields;
}

const google::protobuf::EnumValueDescriptor* EnumValueOf(const FieldDescriptor& field,
                                                         const std::string& text) {
  std::string name = absl::AsciiStrToUpper(text);
  std::ranges::replace(name, '-', '_');
  const auto& type = *field.enum_type();
  const auto* value = type.FindValueByName(name);
  return value != nullptr ? value : type.FindValueByName(absl::AsciiStrToUpper(type.name()) + "_" + name);
}

// False if the text is no value of the field.
bool SetField(Message& message, const FieldDescriptor* field, const std::string& text) {
  using Reflection = google::protobuf::Reflection;
  const auto store = [&](auto set, auto add, auto value) {
    (message.GetReflection()->*(field->is_repeated() ? add : set))(&message, field, std::move(value));
    return true;
  };
  const int64_t whole = ParseInteger(text).value_or(-1);
  switch (field->cpp_type()) {
    case FieldDescriptor::CPPTYPE_STRING:
      return IsUtf8(text) && store(&Reflection::SetString, &Reflection::AddString, text);
    case FieldDescriptor::CPPTYPE_BOOL:
      return (text == "true" || text == "false") &&
             store(&Reflection::SetBool, &Reflection::AddBool, text == "true");
    case FieldDescriptor::CPPTYPE_UINT32:
      return whole >= 0 && whole <= UINT32_MAX &&
             store(&Reflection::SetUInt32, &Reflection::AddUInt32, static_cast<uint32_t>(whole));
    case FieldDescriptor::CPPTYPE_UINT64:
      return whole >= 0 &&
             store(&Reflection::SetUInt64, &Reflection::AddUInt64, static_cast<uint64_t>(whole));
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return ParseDouble(text) && store(&Reflection::SetDouble, &Reflection::AddDouble, *ParseDouble(text));
    case FieldDescriptor::CPPTYPE_ENUM:
      return EnumValueOf(*field, text) != nullptr &&
             store(&Reflection::SetEnum, &Reflection::AddEnum, EnumValueOf(*field, text));
    default:
      return false;
  }
}

}  // namespace

absl::Status FillRequest(const Parameters& parameters, Message& request) {
  const std::map<std::string, FieldPath> fields = ScalarFieldsOf(*request.GetDescriptor());
  for (const auto& [name, text] : parameters) {
    const FieldPath* path = FindOrNull(fields, name);
    if (path == nullptr) {
      std::vector<std::string_view> names;
      names.reserve(fields.size());
      for (const auto& known : fields) names.push_back(known.first);
      return InvalidArgument("there is no parameter {}; expected one of {}", Quoted(name), Join(names, ", "));
    }
    Message* owner = &request;
    for (const FieldDescriptor* step : std::span(*path).first(path->size() - 1))
      owner = owner->GetReflection()->MutableMessage(owner, step);
    const FieldDescriptor* field = path->back();
    if (!field->is_repeated() && parameters.count(name) > 1)
      return InvalidArgument("`{}` is given twice", name);
    if (const auto* choice = field->containing_oneof()) {
      if (const FieldDescriptor* rival = owner->GetReflection()->GetOneofFieldDescriptor(*owner, choice))
        return InvalidArgument("give `{}` or `{}`, not both", rival->name(), name);
    }
    if (!SetField(*owner, field, text)) {
      return InvalidArgument("expected a {} for `{}`, found {}",
                             field->enum_type() == nullptr ? field->type_name() : field->enum_type()->name(),
                             name, Quoted(text));
    }
  }
  return absl::OkStatus();
}

absl::Status FillDefaultScope(Catalog& catalog, v1::GateRequest& request) {
  if (request.scope().rows_case() != v1::Scope::ROWS_NOT_SET) return absl::OkStatus();
  KG_ASSIGN_OR_RETURN(const std::string project, ProjectName(request.project()));
  KG_ASSIGN_OR_RETURN(const auto state, catalog.StateOf(project));
  KG_ASSIGN_OR_RETURN(const v1::Scope scope, DefaultScope(catalog, *state));
  request.mutable_scope()->MergeFrom(scope);
  return absl::OkStatus();
}

Response JsonResponse(const Message& message) {
  google::protobuf::util::JsonPrintOptions options;
  options.always_print_primitive_fields = true;
  options.preserve_proto_field_names = true;
  Response response{.content_type = kJsonType};
  const auto written = google::protobuf::util::MessageToJsonString(message, &response.body, options);
  return written.ok() ? response : JsonError(absl::InternalError(written.ToString()));
}

Response JsonError(const absl::Status& error) {
  JsonWriter json;
  json.BeginObject().Key("code").String(absl::StatusCodeToString(error.code()));
  json.Key("message").String(MessageOf(error)).EndObject();
  return {.status = HttpStatusOf(error.code()), .content_type = kJsonType, .body = json.Finish()};
}

Route JsonRoute(std::string path, std::string summary,
                std::function<absl::StatusOr<Response>(const Request&)> answer) {
  return {.path = std::move(path),
          .audience = Audience::kReader,
          .summary = std::move(summary),
          .handle =
              [answer = std::move(answer)](const Request& request) {
                absl::StatusOr<Response> response = answer(request);
                return response.ok() ? *std::move(response) : JsonError(response.status());
              },
          .deny = [](const Request& /*request*/, const absl::Status& why) { return JsonError(why); }};
}

}  // namespace kernelgraph::server::http
