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
  return database.Run(fmt::format("CREATE TABLE {} ({}PRIMARY KEY ({})) {}", table.name, columns, table.key,
                                  dialect.table_options));
}

absl::Status RunAll(Database& database, std::initializer_list<std::string_view> statements) {
  for (const std::string_view statement : statements) KG_RETURN_IF_ERROR(database.Run(statement));
  return absl::OkStatus();
}

absl::Status CreateLog(Database& database) {
  for (const LogTable& table : LogTables()) KG_RETURN_IF_ERROR(CreateTable(database, table));
  return RunAll(database, {"CREATE INDEX entries_by_project ON entries (project, sequence)",
                           "CREATE INDEX jobs_by_version ON jobs (version)"});
}

// Formats 1 and 2 are SQLite's alone, and may lack the tables of the pool.
absl::Status UpgradeToFormat3(Database& database) {
  return RunAll(database, {"ALTER TABLE entries ADD COLUMN token TEXT NOT NULL DEFAULT ''",
                           R"(CREATE TABLE IF NOT EXISTS jobs (id INTEGER PRIMARY KEY, ended INTEGER NOT NULL,
                                  job BLOB NOT NULL, detail BLOB NOT NULL) STRICT)",
                           "ALTER TABLE jobs ADD COLUMN version INTEGER NOT NULL DEFAULT 0",
                           "UPDATE jobs SET version = id", "CREATE INDEX jobs_by_version ON jobs (version)",
                           R"(CREATE TABLE IF NOT EXISTS workers (host TEXT NOT NULL, machine TEXT NOT NULL,
                                  worker BLOB NOT NULL, PRIMARY KEY (host, machine)) STRICT)",
                           "CREATE TABLE tokens (digest TEXT PRIMARY KEY, token BLOB NOT NULL) STRICT",
                           R"(CREATE TABLE sessions (digest TEXT PRIMARY KEY, token TEXT NOT NULL,
                                  expires INTEGER NOT NULL) STRICT)"});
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
  if (format <= kLogFormat) return format;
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

absl::Status Upgrade(Database& database) {
  return database.InTransaction([&]() -> absl::Status {
    KG_RETURN_IF_ERROR(database.Lock("schema"));
    KG_ASSIGN_OR_RETURN(const int64_t format, KnownFormat(database));
    if (format == kLogFormat) return absl::OkStatus();
    KG_RETURN_IF_ERROR(format == 0 ? CreateLog(database) : UpgradeToFormat3(database));
    return database.SetFormat(kLogFormat);
  });
}

}  // namespace kernelgraph::server
