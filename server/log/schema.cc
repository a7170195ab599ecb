#include "server/log/schema.h"

#include <string>

#include "base/status.h"

namespace kernelgraph::server {
namespace {

absl::Status CreateTable(Database& database, const LogTable& table) {
  const Database::Dialect& dialect = database.dialect();
  std::string columns;
  for (const auto& [name, type] : table.columns) {
    columns += fmt::format("{} {} NOT NULL, ", name,
                           type == LogTable::Type::kInteger ? dialect.integer_type
                           : type == LogTable::Type::kBytes ? dialect.bytes_type
                                                            : "TEXT");
  }
  return database.Run(fmt::format("CREATE TABLE IF NOT EXISTS {} ({}PRIMARY KEY ({})) {}", table.name,
                                  columns, table.key, dialect.table_options));
}

}  // namespace

std::span<const LogTable> LogTables() {
  using enum LogTable::Type;
  static const std::vector<LogTable> tables = {
      {"entries",
       {{"sequence", kInteger},
        {"project", kText},
        {"time_us", kInteger},
        {"writer", kText},
        {"change", kBytes},
        {"token", kText}},
       "sequence"},
      {"blobs", {{"digest", kText}, {"zstd", kBytes}}, "digest"},
      {"jobs",
       {{"id", kInteger}, {"ended", kInteger}, {"job", kBytes}, {"detail", kBytes}, {"version", kInteger}},
       "id"},
      {"workers", {{"host", kText}, {"machine", kText}, {"worker", kBytes}}, "host, machine"},
      {"tokens", {{"digest", kText}, {"token", kBytes}}, "digest"},
      {"sessions", {{"digest", kText}, {"token", kText}, {"expires", kInteger}}, "digest"}};
  return tables;
}

absl::StatusOr<int64_t> KnownFormat(Database& database) {
  KG_ASSIGN_OR_RETURN(const int64_t format, database.Format());
  if (format == 0 || (format >= kOldestLogFormat && format <= kLogFormat)) return format;
  if (format < kLogFormat) {
    return Error(absl::StatusCode::kFailedPrecondition,
                 "{} has format {}, which is from before the first release and cannot be read; ingest the "
                 "documents into a new log",
                 database.name(), format);
  }
  return Error(absl::StatusCode::kFailedPrecondition,
               "{} has format {}, and this kernelgraph reads up to format {}; use a newer one",
               database.name(), format, kLogFormat);
}

absl::Status CheckNoEntryIsMissing(Database& database) {
  KG_ASSIGN_OR_RETURN(const int64_t missing,
                      database.Integer("SELECT max(sequence) - count(*) FROM entries"));
  if (missing == 0) return absl::OkStatus();
  return Error(absl::StatusCode::kDataLoss, "the log is damaged: it lacks {} of its entries", missing);
}

absl::Status CreateOrUpgradeLog(Database& database) {
  return database.InTransaction([&]() -> absl::Status {
    KG_RETURN_IF_ERROR(database.Lock("schema"));
    KG_ASSIGN_OR_RETURN(const int64_t format, KnownFormat(database));
    // A server fills it when it first reads a project.
    using enum LogTable::Type;
    KG_RETURN_IF_ERROR(
        CreateTable(database, {"records",
                               {{"grp", kBytes}, {"item", kBytes}, {"sequence", kInteger}, {"value", kBytes}},
                               "grp, item, sequence"}));
    if (format == kLogFormat) return absl::OkStatus();
    if (format == kOldestLogFormat) return database.SetFormat(kLogFormat);
    for (const LogTable& table : LogTables()) KG_RETURN_IF_ERROR(CreateTable(database, table));
    KG_RETURN_IF_ERROR(database.Run("CREATE INDEX entries_by_project ON entries (project, sequence)"));
    KG_RETURN_IF_ERROR(database.Run("CREATE INDEX jobs_by_version ON jobs (version)"));
    return database.SetFormat(kLogFormat);
  });
}

}  // namespace kernelgraph::server
