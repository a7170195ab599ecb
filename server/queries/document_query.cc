#include "base/json.h"
#include "base/json_writer.h"
#include "base/numbers.h"
#include "base/status.h"
#include "base/strings.h"
#include "base/text.h"
#include "ontology/formats/results/place.h"
#include "server/queries/queries.h"
#include "server/queries/query_context.h"

namespace kernelgraph::server {
namespace {

absl::Status NoSuchDocument(const std::string& name) {
  return Error(absl::StatusCode::kNotFound, "the project has no document {}", Quoted(name));
}

void CopyJson(const JsonValue& value, JsonWriter& json) {
  using Type = JsonValue::Type;
  if (value.Is(Type::kObject)) {
    json.BeginObject();
    for (const JsonValue& member : value) CopyJson(member, json.Key(member.key()));
    json.EndObject();
  } else if (value.Is(Type::kArray)) {
    json.BeginArray();
    for (const JsonValue& item : value) CopyJson(item, json);
    json.EndArray();
  } else if (value.Is(Type::kString)) {
    json.String(value.text());
  } else {
    json.Raw(value.text());
  }
}

const JsonValue* ItemAt(const JsonValue* list, size_t index) {
  if (list == nullptr || !list->Is(JsonValue::Type::kArray)) return nullptr;
  for (const JsonValue& item : *list) {
    if (index-- == 0) return &item;
  }
  return nullptr;
}

const JsonValue& LastWithin(const JsonValue& value) {
  const JsonValue* last = nullptr;
  for (const JsonValue& inner : value) last = &inner;
  return last == nullptr ? value : LastWithin(*last);
}

std::string TextOfMember(const JsonValue& object, std::string_view key) {
  const JsonValue* member = object.Get(key);
  if (member == nullptr) return "";
  return AsUtf8(member->text());
}

// Of a receipt or a ledger.
void DescribeRow(const std::string& bytes, size_t index, v1::GetDocumentResponse& response) {
  const auto document = JsonDocument::Parse("", bytes);
  if (!document.ok()) return;
  const JsonValue& top = (*document)->root();
  const JsonValue* row = nullptr;
  for (const JsonValue* rows : {&top, top.Get("rows"), top.Get("receipts")}) {
    if (row == nullptr) row = ItemAt(rows, index);
  }
  if (row == nullptr) return;
  response.set_first_marked_line((*document)->ProblemAt(*row, "").position.line);
  response.set_last_marked_line((*document)->ProblemAt(LastWithin(*row), "").position.line);
  JsonWriter json;
  CopyJson(*row, json);
  response.set_row_json(json.Finish());
  const JsonValue* details = row->Get("details");
  if (details == nullptr) return;
  for (const JsonValue& detail : *details) {
    if (detail.Get("finding") == nullptr) continue;
    v1::GetDocumentResponse::Finding& finding = *response.add_findings();
    finding.set_name(TextOfMember(detail, "finding"));
    finding.set_message(TextOfMember(detail, "message"));
    finding.set_case_name(TextOfMember(detail, "case"));
    finding.set_replay(TextOfMember(detail, "replay"));
  }
}

void AddLines(std::string_view text, v1::GetDocumentResponse& response) {
  constexpr size_t kMostLines = 1000;
  constexpr size_t kLongestLine = 2000;
  if (text.ends_with('\n')) text.remove_suffix(1);
  const std::vector<std::string_view> lines = Split(text, '\n');
  const size_t marked = std::min<size_t>(response.first_marked_line(), lines.size());
  const size_t first = lines.size() > kMostLines && marked > kMostLines / 2 ? marked - kMostLines / 2 : 0;
  response.set_first_line(static_cast<uint32_t>(first + 1));
  response.set_total_lines(static_cast<uint32_t>(lines.size()));
  for (size_t index = first; index < std::min(first + kMostLines, lines.size()); ++index) {
    const std::string_view line = lines[index];
    std::string shown(line.substr(0, std::min(kLongestLine, line.size() - (line.ends_with('\r') ? 1 : 0))));
    shown = AsUtf8(shown);
    if (line.size() > kLongestLine)
      shown += fmt::format(" ... ({} bytes in all)", WithThousands(line.size()));
    response.add_lines(std::move(shown));
  }
}

absl::StatusOr<ontology::Document> FindDocument(Catalog& catalog, const v1::GetDocumentRequest& request) {
  KG_ASSIGN_OR_RETURN(
      const QueryContext context,
      QueryContext::OpenToList(catalog, request.project(), ScopeOfBuild(request.build()), ""));
  const std::string& name = request.document();
  if (context.state().sequence == 0) return NoSuchDocument(name);
  KG_ASSIGN_OR_RETURN(
      std::optional<ontology::Document> document,
      catalog.DocumentOf(context.project_name(), context.state(), context.set_digest(), name));
  if (!document) return NoSuchDocument(name);
  return *std::move(document);
}

}  // namespace

absl::StatusOr<std::string> DocumentBytes(Catalog& catalog, const v1::GetDocumentRequest& request) {
  KG_ASSIGN_OR_RETURN(ontology::Document document, FindDocument(catalog, request));
  return std::move(document.bytes);
}

absl::StatusOr<v1::GetDocumentResponse> Answer(Catalog& catalog, const v1::GetDocumentRequest& request) {
  KG_ASSIGN_OR_RETURN(ontology::Document document, FindDocument(catalog, request));
  v1::GetDocumentResponse response;
  response.set_first_marked_line(request.line());
  response.set_last_marked_line(request.line());
  std::string& bytes = document.bytes;
  if (const auto place =
          request.has_row_index() ? PlaceOfResult(document, request.row_index()) : std::nullopt) {
    constexpr size_t kLongestElement = size_t{64} << 10;
    response.set_first_marked_line(place->first_line);
    response.set_last_marked_line(place->last_line);
    response.set_row_xml(AsUtf8(place->element.substr(0, kLongestElement)));
    response.set_file_of_run(AsUtf8(place->file));
    if (!place->file.empty()) bytes = document.dependencies.at(place->file);
  } else if (request.has_row_index()) {
    DescribeRow(bytes, request.row_index(), response);
  }
  KG_ASSIGN_OR_RETURN(const std::string text, DecodeText(request.document(), bytes));
  AddLines(text, response);
  return response;
}

}  // namespace kernelgraph::server
