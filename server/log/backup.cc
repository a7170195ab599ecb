#include "server/log/backup.h"

#include <absl/cleanup/cleanup.h>
#include <fcntl.h>
#include <unistd.h>

#include <set>

#include "base/files.h"
#include "base/status.h"
#include "server/log/database.h"
#include "server/log/log.h"
#include "server/log/postgres.h"
#include "server/log/prunings.h"
#include "server/log/schema.h"

namespace kernelgraph::server {
namespace {

absl::Status CheckHoldsLog(Database& database) {
  KG_ASSIGN_OR_RETURN(const int64_t format, KnownFormat(database));
  return format == 0 ? Error(absl::StatusCode::kFailedPrecondition, "{} holds no log", database.name())
                     : absl::OkStatus();
}

// A copy that no server could open is no backup.
absl::Status CheckIsWhole(Database& log) {
  KG_RETURN_IF_ERROR(CheckNoEntryIsMissing(log));
  const auto visit_entries = [&](const auto& visit) {
    return log.Run("SELECT project, sequence, change FROM entries ORDER BY sequence", {},
                   [&](const Database::Row& row) {
                     storage::Change change;
                     row.Parse(2, change);
                     visit(std::string(row.Content(0)), row.Integer(1), change);
                   });
  };
  std::map<std::string, Prunings> prunings;  // by project
  KG_RETURN_IF_ERROR(
      visit_entries([&](const std::string& project, uint64_t sequence, const storage::Change& change) {
        prunings[project].Note(sequence, change);
      }));
  std::set<std::string> lacking;
  KG_RETURN_IF_ERROR(
      visit_entries([&](const std::string& project, uint64_t sequence, const storage::Change& change) {
        prunings[project].VisitUses(sequence, change, [&](const Prunings::Use& use) {
          if (!use.is_pruned) lacking.insert(use.digest);
        });
      }));
  absl::Status damage;
  KG_RETURN_IF_ERROR(log.Run("SELECT digest, zstd FROM blobs", {}, [&](const Database::Row& row) {
    const Blob blob{std::string(row.Content(0)), std::string(row.Content(1))};
    damage.Update(blob.Open().status());
    lacking.erase(blob.digest);
  }));
  if (!damage.ok() || lacking.empty()) return damage;
  return Error(absl::StatusCode::kDataLoss, "the log is damaged: it lacks the file {}", *lacking.begin());
}

absl::Status CopyRow(const LogTable& table, const Database::Row& row, const std::string& insert,
                     Database& target) {
  std::vector<Database::Value> values;
  for (int column = 0; column < std::ssize(table.columns); ++column) {
    switch (table.columns[column].type) {
      case LogTable::Type::kInteger:
        values.emplace_back(row.Integer(column));
        break;
      case LogTable::Type::kText:
        values.emplace_back(row.Content(column));
        break;
      case LogTable::Type::kBytes:
        values.emplace_back(Database::Bytes{row.Content(column)});
        break;
    }
  }
  return target.Run(insert, values);
}

absl::Status CopyTable(const LogTable& table, Database& source, Database& target, uint64_t& rows) {
  std::string columns;
  std::string places;
  for (const LogTable::Column& column : table.columns) {
    columns += fmt::format("{}{}", columns.empty() ? "" : ", ", column.name);
    places += places.empty() ? "?" : ", ?";
  }
  const std::string insert = fmt::format("INSERT INTO {} ({}) VALUES ({})", table.name, columns, places);
  absl::Status copied;
  KG_RETURN_IF_ERROR(
      source.Run(fmt::format("SELECT {} FROM {}", columns, table.name), {}, [&](const Database::Row& row) {
        if (copied.ok()) copied = CopyRow(table, row, insert, target);
        ++rows;
      }));
  return copied;
}

// `target` is in a transaction.
absl::Status CopyLog(Database& source, Database& target, RowsByTable& rows) {
  KG_RETURN_IF_ERROR(target.Lock("turn"));
  for (const LogTable& table : LogTables()) {
    KG_ASSIGN_OR_RETURN(const int64_t present,
                        target.Integer(fmt::format("SELECT count(*) FROM {}", table.name)));
    if (present > 0) {
      return Error(absl::StatusCode::kFailedPrecondition, "{} already has {}; restore into an empty one",
                   target.name(), table.name);
    }
  }
  return source.InSnapshot([&] {
    for (const LogTable& table : LogTables())
      KG_RETURN_IF_ERROR(CopyTable(table, source, target, rows[table.name]));
    return absl::OkStatus();
  });
}

absl::Status CannotWrite(const std::filesystem::path& file, int cause) {
  return Error(absl::StatusCode::kFailedPrecondition, "cannot write {}: {}", file.string(),
               std::generic_category().message(cause));
}

// Gives the file its name for good, unless that is taken.
absl::Status Publish(const std::string& partial, const std::filesystem::path& file) {
  // Some network file systems cannot rename on that condition.
  const bool named = renameat2(AT_FDCWD, partial.c_str(), AT_FDCWD, file.c_str(), RENAME_NOREPLACE) == 0 ||
                     (errno == EINVAL && rename(partial.c_str(), file.c_str()) == 0);
  if (!named) return CannotWrite(file, errno);
  const int folder = open(file.has_parent_path() ? file.parent_path().c_str() : ".", O_RDONLY | O_CLOEXEC);
  const absl::Cleanup close_folder = [&] { close(folder); };
  return fsync(folder) == 0 ? absl::OkStatus() : CannotWrite(file, errno);
}

}  // namespace

absl::StatusOr<RowsByTable> Backup(const LogLocation& source, const std::filesystem::path& file) {
  if (Exists(file)) return CannotWrite(file, EEXIST);
  KG_ASSIGN_OR_RETURN(const std::unique_ptr<Database> original,
                      source.url.empty()
                          ? OpenSqliteToRead(LogFileIn(source.folder))
                          : absl::StatusOr<std::unique_ptr<Database>>(Postgres::Connect(source.url)));
  KG_RETURN_IF_ERROR(CheckHoldsLog(*original));
  // mkstemp() lets only this user read it.
  std::string partial = file.string() + ".partial-XXXXXX";
  const int descriptor = mkstemp(partial.data());
  if (descriptor < 0) return CannotWrite(file, errno);
  close(descriptor);
  const absl::Cleanup remove_partial = [&] { unlink(partial.c_str()); };

  RowsByTable rows;
  KG_ASSIGN_OR_RETURN(const std::unique_ptr<Database> copy, OpenSqlite(partial));
  KG_RETURN_IF_ERROR(CreateOrUpgradeLog(*copy));
  KG_RETURN_IF_ERROR(copy->InTransaction([&] { return CopyLog(*original, *copy, rows); }));
  KG_RETURN_IF_ERROR(CheckIsWhole(*copy));
  KG_RETURN_IF_ERROR(Publish(partial, file));
  return rows;
}

absl::StatusOr<RowsByTable> Restore(const std::filesystem::path& file, const LogLocation& target) {
  KG_ASSIGN_OR_RETURN(const std::unique_ptr<Database> backup, OpenSqliteToRead(file));
  KG_RETURN_IF_ERROR(CheckHoldsLog(*backup));
  KG_RETURN_IF_ERROR(backup->InSnapshot([&] { return CheckIsWhole(*backup); }));
  KG_ASSIGN_OR_RETURN(const std::unique_ptr<Log> log, Log::Open(target));
  RowsByTable rows;
  KG_RETURN_IF_ERROR(log->Write([&](Database& database) { return CopyLog(*backup, database, rows); }));
  return rows;
}

}  // namespace kernelgraph::server
