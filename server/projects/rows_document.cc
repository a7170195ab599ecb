#include "base/digest.h"
#include "base/json_writer.h"
#include "base/status.h"
#include "base/strings.h"
#include "kernels/environment.h"
#include "ontology/evidence/build_name.h"
#include "server/projects/batch.h"

namespace kernelgraph::server {
namespace {

void WriteUnlessEmpty(JsonWriter& json, std::string_view key, const std::string& text) {
  if (!text.empty()) json.Key(key).String(text);
}

void WriteNumbers(JsonWriter& json, const v1::Row& row) {
  json.Key("parity").BeginObject();
  if (row.has_cos()) json.Key("cos").Number(row.cos());
  if (row.has_maxdiff()) json.Key("maxdiff").Number(row.maxdiff());
  if (row.parity_failed()) json.Key("pass").Boolean(false);
  json.EndObject().Key("timing").BeginObject();
  if (row.has_time_us()) json.Key("oxide_us").Number(row.time_us());
  if (row.has_baseline_us()) json.Key("ptx_us").Number(row.baseline_us());
  if (row.timing_failed()) json.Key("pass").Boolean(false);
  json.EndObject();
  if (row.has_registers()) json.Key("register_budget").Integer(row.registers());
}

void WriteRow(JsonWriter& json, const v1::Row& row, const std::string& build) {
  json.BeginObject()
      .Key("kernel")
      .String(row.kernel())
      .Key("host")
      .String(row.host())
      .Key("sha")
      .String(build);
  WriteUnlessEmpty(json, "cc", row.cc());
  WriteUnlessEmpty(json, "case", row.case_name());
  WriteUnlessEmpty(json, "revision", row.revision());
  WriteUnlessEmpty(json, "authoring", row.authoring());
  WriteNumbers(json, row);
  if (!row.entries().empty()) json.Key("entries").Strings(row.entries());
  if (!row.findings().empty()) json.Key("findings").Strings(row.findings());
  if (row.tree_dirty()) json.Key("tree_dirty_paths").Integer(1);
  if (row.gpu_shared()) json.Key("foreign_gpu_procs").Integer(1);
  json.Key("environment").BeginObject();
  WriteUnlessEmpty(json, "device", row.environment().device());
  WriteUnlessEmpty(json, "backend", row.environment().backend());
  WriteUnlessEmpty(json, "driver", row.environment().driver());
  WriteUnlessEmpty(json, "compiler", row.environment().compiler());
  WriteUnlessEmpty(json, "probe", row.environment().probe());
  WriteUnlessEmpty(json, "python", row.environment().python());
  json.EndObject().EndObject();
}

}  // namespace

absl::StatusOr<ontology::Document> DocumentOfRows(const v1::AddRowsRequest& request) {
  const std::string build = ontology::NormalBuild(request.build());
  if (build.empty()) return InvalidArgument("`build` is blank");
  if (request.rows().empty()) return InvalidArgument("there are no rows");
  if (ontology::IsDeclaration(request.name()))
    return InvalidArgument("{} is a declaration's name", Quoted(request.name()));
  JsonWriter json;
  json.BeginObject()
      .Key("schema")
      .String(kernels::kReceiptSchema)
      .Key("sha")
      .String(build)
      .Key("rows")
      .BeginArray();
  for (int index = 0; index < request.rows_size(); ++index) {
    const v1::Row& row = request.rows(index);
    if (Trim(row.kernel()).empty() || Trim(row.host()).empty())
      return InvalidArgument("row {} needs a kernel and a host", index);
    WriteRow(json, row, build);
  }
  ontology::Document document{request.name(), json.EndArray().EndObject().Finish()};
  if (document.bytes.size() > ontology::kMaxDocumentBytes)
    return InvalidArgument("too many rows for one document; send them in parts");
  constexpr size_t kDigits = 16;
  if (document.name.empty())
    document.name = fmt::format("rows/{}.json", Sha256(document.bytes).substr(0, kDigits));
  return document;
}

}  // namespace kernelgraph::server
