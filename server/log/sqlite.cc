#include <absl/cleanup/cleanup.h>
#include <sqlite3.h>

#include <cerrno>
#include <system_error>

#include "base/status.h"
#include "base/string_map.h"
#include "server/log/database.h"

namespace kernelgraph::server {
namespace {

// "kgph", in the header of the database file.
constexpr int64_t kApplicationId = 0x6b677068;

int Bind(sqlite3_stmt* statement, int index, const Database::Value& value) {
  if (const auto* integer = std::get_if<int64_t>(&value))
    return sqlite3_bind_int64(statement, index, *integer);
  const auto* text = std::get_if<std::string_view>(&value);
  const std::string_view content = text != nullptr ? *text : std::get<Database::Bytes>(value).bytes;
  // A null pointer would bind NULL.
  const char* const data = content.empty() ? "" : content.data();
  return text != nullptr
             ? sqlite3_bind_text64(statement, index, data, content.size(), SQLITE_STATIC, SQLITE_UTF8)
             : sqlite3_bind_blob64(statement, index, data, content.size(), SQLITE_STATIC);
}

class SqliteRow final : public Database::Row {
 public:
  explicit SqliteRow(sqlite3_stmt* statement) : statement_(statement) {}

  int64_t Integer(int column) const override { return sqlite3_column_int64(statement_, column); }

  std::string_view Content(int column) const override {
    const auto* data = static_cast<const char*>(sqlite3_column_blob(statement_, column));
    return {data, static_cast<size_t>(sqlite3_column_bytes(statement_, column))};
  }

 private:
  sqlite3_stmt* statement_;
};

class Sqlite final : public Database {
 public:
  explicit Sqlite(std::filesystem::path file) : file_(std::move(file)) {}
  Sqlite(const Sqlite&) = delete;
  Sqlite& operator=(const Sqlite&) = delete;
  ~Sqlite() override {
    for (const auto& [sql, statement] : statements_) sqlite3_finalize(statement);
    sqlite3_close(connection_);
  }

  absl::Status Open(int flags) {
    // A name that starts with "file:" would be taken for a URI.
    std::error_code error;
    if (sqlite3_open_v2(std::filesystem::absolute(file_, error).c_str(), &connection_,
                        flags | SQLITE_OPEN_NOMUTEX, nullptr) != SQLITE_OK) {
      return LastError();
    }
    // A backup, `kernelgraph token` or the sqlite3 shell may be at the file.
    constexpr int kBusyMilliseconds = 10'000;
    sqlite3_busy_timeout(connection_, kBusyMilliseconds);
    return absl::OkStatus();
  }

  // A transaction that writes has the whole file to itself, and there are no other servers.
  absl::Status Lock(std::string_view /*name*/) override { return absl::OkStatus(); }
  absl::Status LockShared(std::string_view /*name*/) override { return absl::OkStatus(); }
  absl::Status Announce() override { return absl::OkStatus(); }

  absl::StatusOr<int64_t> Format() override {
    KG_ASSIGN_OR_RETURN(const int64_t application, Integer("PRAGMA application_id"));
    if (application == kApplicationId) return Integer("PRAGMA user_version");
    KG_ASSIGN_OR_RETURN(const int64_t tables, Integer("SELECT count(*) FROM sqlite_schema"));
    if (tables == 0) return 0;
    return Error(absl::StatusCode::kFailedPrecondition, "{} is not a kernelgraph log", name());
  }

  absl::Status SetFormat(int64_t format) override {
    KG_RETURN_IF_ERROR(Run(fmt::format("PRAGMA application_id = {}", kApplicationId)));
    return Run(fmt::format("PRAGMA user_version = {}", format));
  }

  bool IsSound() override { return sqlite3_get_autocommit(connection_) != 0; }

  const Dialect& dialect() const override {
    static constexpr Dialect kDialect{.begin_writing = "BEGIN IMMEDIATE",
                                      .begin_snapshot = "BEGIN",
                                      .integer_type = "INTEGER",
                                      .bytes_type = "BLOB",
                                      .table_options = "STRICT"};
    return kDialect;
  }

  std::string name() const override { return file_.string(); }

 private:
  absl::Status Execute(std::string_view sql, absl::Span<const Value> parameters,
                       absl::FunctionRef<void(const Row&)> on_row) override {
    errno = 0;
    // It is taken out while it runs, since a row's callback may run the same one.
    auto kept = statements_.extract(sql);
    sqlite3_stmt* statement = kept.empty() ? nullptr : kept.mapped();
    if (statement == nullptr && sqlite3_prepare_v2(connection_, sql.data(), static_cast<int>(sql.size()),
                                                   &statement, nullptr) != SQLITE_OK)
      return LastError();
    const absl::Cleanup put_back = [&] {
      // To prepare a lookup takes longer than to run it.
      constexpr size_t kMostKept = 64;
      sqlite3_reset(statement);
      sqlite3_clear_bindings(statement);
      if (!sql.starts_with("SELECT") || statements_.size() >= kMostKept ||
          !statements_.try_emplace(sql, statement).second)
        sqlite3_finalize(statement);
    };
    int index = 0;
    for (const Value& value : parameters) {
      if (Bind(statement, ++index, value) != SQLITE_OK) return LastError();
    }
    int step = sqlite3_step(statement);
    for (; step == SQLITE_ROW; step = sqlite3_step(statement)) on_row(SqliteRow(statement));
    return step == SQLITE_DONE ? absl::OkStatus() : LastError();
  }

  absl::Status LastError() const {
    // SQLite knows only ENOSPC as a full disk, and does not always keep the system's error.
    const int cause = errno;
    const int code = sqlite3_errcode(connection_);
    if (code == SQLITE_FULL ||
        (code == SQLITE_IOERR && (cause == ENOSPC || cause == EDQUOT || cause == EFBIG))) {
      return Error(absl::StatusCode::kResourceExhausted,
                   "the server's disk is full, so nothing was stored; free space for {} and try again",
                   name());
    }
    const bool damaged = code == SQLITE_CORRUPT || code == SQLITE_NOTADB;
    const bool has_cause = (code == SQLITE_IOERR || code == SQLITE_CANTOPEN) && cause != 0;
    return Error(damaged ? absl::StatusCode::kDataLoss : absl::StatusCode::kUnavailable, "{}: {}{}", name(),
                 sqlite3_errmsg(connection_), has_cause ? ": " + std::generic_category().message(cause) : "");
  }

  std::filesystem::path file_;
  sqlite3* connection_ = nullptr;
  StringMap<sqlite3_stmt*> statements_;
};

}  // namespace

std::filesystem::path LogFileIn(const std::filesystem::path& folder) { return folder / "log.sqlite"; }

absl::StatusOr<std::unique_ptr<Database>> OpenSqliteToRead(const std::filesystem::path& file) {
  auto database = std::make_unique<Sqlite>(file);
  KG_RETURN_IF_ERROR(database->Open(SQLITE_OPEN_READONLY));
  return database;
}

absl::StatusOr<std::unique_ptr<Database>> OpenSqlite(const std::filesystem::path& file) {
  auto database = std::make_unique<Sqlite>(file);
  KG_RETURN_IF_ERROR(database->Open(SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE));
  // An acknowledged receipt has to survive a loss of power.
  KG_RETURN_IF_ERROR(database->Run("PRAGMA synchronous = FULL"));
  // Each connection has a cache of its own, between the system's and ours.
  KG_RETURN_IF_ERROR(database->Run("PRAGMA cache_size = -512"));
  // Otherwise the write-ahead file keeps the size of the largest batch for good.
  KG_RETURN_IF_ERROR(database->Run("PRAGMA journal_size_limit = 16777216"));
  return database;
}

}  // namespace kernelgraph::server
