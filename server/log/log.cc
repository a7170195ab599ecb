#include "server/log/log.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>

#include "base/status.h"
#include "server/log/database.h"
#include "server/log/job_store.h"
#include "server/log/postgres.h"
#include "server/log/schema.h"

namespace kernelgraph::server {
namespace {

// A server then takes at most 13 of PostgreSQL's 100 connections, with the one that listens.
constexpr size_t kReadingConnections = 8;
constexpr size_t kWritingConnections = 4;

absl::Status InsertBlobs(Database& database, std::span<const Blob> blobs) {
  // In one order, or two transactions could each wait for a blob that the other has inserted.
  std::vector<const Blob*> sorted;
  for (const Blob& blob : blobs) sorted.push_back(&blob);
  std::ranges::sort(sorted, {}, &Blob::digest);
  for (const Blob* blob : sorted) {
    KG_RETURN_IF_ERROR(database.Run("INSERT INTO blobs VALUES (?, ?) ON CONFLICT DO NOTHING",
                                    {blob->digest, Database::Bytes{blob->compressed}}));
  }
  return absl::OkStatus();
}

// After this the transaction is the next to commit, so what it numbers is numbered in the order of commits.
// All that is slow, or may wait, comes before the lock.
absl::Status StoreAndTakeTurn(Database& database, std::span<const StoredJob> jobs,
                              std::span<const Blob> blobs) {
  KG_RETURN_IF_ERROR(ClaimJobs(database, jobs));
  KG_RETURN_IF_ERROR(database.LockShared(Log::kLockOfBlobs));
  KG_RETURN_IF_ERROR(InsertBlobs(database, blobs));
  KG_RETURN_IF_ERROR(database.Announce());
  KG_RETURN_IF_ERROR(database.Lock("turn"));
  return WriteJobs(database, jobs);
}

}  // namespace

Log::Log(LogLocation location, const Clock& clock) : location_(std::move(location)), clock_(clock) {
  const Connections::Connector connect = [this]() -> absl::StatusOr<std::unique_ptr<Database>> {
    if (is_shared()) return Postgres::Connect(location_.url);
    return OpenSqlite(LogFileIn(location_.folder));
  };
  readers_ = std::make_unique<Connections>(connect, kReadingConnections);
  writers_ = std::make_unique<Connections>(connect, is_shared() ? kWritingConnections : 1);
}

Log::~Log() {
  readers_.reset();
  writers_.reset();
  if (folder_lock_ >= 0) close(folder_lock_);
}

absl::StatusOr<std::unique_ptr<Log>> Log::Open(const LogLocation& location, Use use, const Clock& clock) {
  std::unique_ptr<Log> log(new Log(location, clock));
  if (!log->is_shared()) KG_RETURN_IF_ERROR(log->EnterFolder(use));
  KG_RETURN_IF_ERROR(log->writers_->With([&](Database& database) -> absl::Status {
    log->name_ = database.name();
    KG_RETURN_IF_ERROR(KnownFormat(database).status());
    if (!log->is_shared()) KG_RETURN_IF_ERROR(database.Run("PRAGMA journal_mode = WAL"));
    return CreateOrUpgradeLog(database);
  }));
  return log;
}

absl::Status Log::EnterFolder(Use use) {
  const std::filesystem::path& folder = location_.folder;
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (!error) folder_lock_ = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder_lock_ < 0) {
    return Error(absl::StatusCode::kFailedPrecondition, "cannot use {} as the data folder: {}",
                 folder.string(), error ? error.message() : std::generic_category().message(errno));
  }
  // A second server would not hear of the first one's workers.
  if (use == Use::kServe && flock(folder_lock_, LOCK_EX | LOCK_NB) != 0)
    return Error(absl::StatusCode::kFailedPrecondition, "another server is using {}", folder.string());
  return absl::OkStatus();
}

absl::Status Log::Write(absl::FunctionRef<absl::Status(Database&)> body) {
  return writers_->With([&](Database& database) {
    return database.InTransaction([&] {
      // A newer server may have upgraded it since.
      KG_RETURN_IF_ERROR(KnownFormat(database).status());
      return body(database);
    });
  });
}

absl::Status Log::Append(Addition& addition, absl::FunctionRef<absl::Status()> decide) {
  LogEntry& entry = addition.entry;
  return Write([&](Database& database) -> absl::Status {
    KG_RETURN_IF_ERROR(database.Lock("project " + entry.project));
    entry.time = absl::FromUnixMicros(absl::ToUnixMicros(clock_.Now()));
    KG_RETURN_IF_ERROR(decide());
    if (entry.change.ByteSizeLong() == 0 && addition.jobs.empty()) return absl::OkStatus();
    entry.change.set_format(kLogFormat);
    const std::string change = Packed(entry.change.SerializeAsString());
    KG_RETURN_IF_ERROR(StoreAndTakeTurn(database, addition.jobs, addition.blobs));
    KG_ASSIGN_OR_RETURN(
        entry.sequence,
        database.Integer(
            "INSERT INTO entries SELECT coalesce(max(sequence), 0) + 1, ?, ?, ?, ?, ? FROM entries "
            "RETURNING sequence",
            {entry.project, absl::ToUnixMicros(entry.time), entry.writer, Database::Bytes{change},
             entry.token}));
    return addition.derive ? addition.derive(database) : absl::OkStatus();
  });
}

absl::Status Log::SaveJobs(std::span<const StoredJob> jobs, std::span<const Blob> blobs) {
  return Write([&](Database& database) { return StoreAndTakeTurn(database, jobs, blobs); });
}

absl::StatusOr<Log::Head> Log::HeadOf(std::string_view project) const {
  Head head;
  KG_RETURN_IF_ERROR(Read([&](Database& database) {
    return database.Run(
        "SELECT sequence, time_us FROM entries WHERE project = ? ORDER BY sequence DESC LIMIT 1", {project},
        [&](const Database::Row& row) {
          head = {static_cast<uint64_t>(row.Integer(0)), absl::FromUnixMicros(row.Integer(1))};
        });
  }));
  return head;
}

absl::StatusOr<std::vector<std::string>> Log::ProjectsChangedSince(uint64_t& sequence) const {
  std::vector<std::string> projects;
  auto last = static_cast<int64_t>(sequence);
  KG_RETURN_IF_ERROR(Read([&](Database& database) -> absl::Status {
    if (last == 0) {
      // From each name to the next, since neither database skips through an index by itself.
      KG_ASSIGN_OR_RETURN(last, database.Integer("SELECT max(sequence) FROM entries"));
      return database.Run(
          "WITH RECURSIVE names (name) AS (SELECT min(project) FROM entries UNION ALL SELECT (SELECT "
          "min(project) FROM entries WHERE project > name) FROM names WHERE name IS NOT NULL) "
          "SELECT name FROM names WHERE name IS NOT NULL",
          {}, [&](const Database::Row& row) { projects.emplace_back(row.Content(0)); });
    }
    // To group by the column itself would make SQLite go through all entries, in their index by project.
    return database.Run("SELECT project || '', max(sequence) FROM entries WHERE sequence > ? GROUP BY 1",
                        {last}, [&](const Database::Row& row) {
                          projects.emplace_back(row.Content(0));
                          last = std::max(last, row.Integer(1));
                        });
  }));
  sequence = last;
  return projects;
}

absl::StatusOr<std::vector<LogEntry>> Log::Entries(std::string_view project, uint64_t after,
                                                   int64_t limit) const {
  std::vector<LogEntry> entries;
  const auto add = [&](const Database::Row& row) {
    LogEntry& entry = entries.emplace_back();
    entry.sequence = row.Integer(0);
    entry.project = project;
    entry.time = absl::FromUnixMicros(row.Integer(1));
    entry.writer = row.Content(2);
    entry.token = row.Content(3);
    row.Parse(4, entry.change);
  };
  KG_RETURN_IF_ERROR(Read([&](Database& database) {
    KG_RETURN_IF_ERROR(database.Run(
        "SELECT sequence, time_us, writer, token, change FROM entries WHERE project = ? AND sequence > ? "
        "ORDER BY sequence LIMIT ?",
        {project, static_cast<int64_t>(after), limit}, add));
    // Those of a newer server may say things that this one would pass over.
    return KnownFormat(database).status();
  }));
  return entries;
}

absl::Status Log::VisitEntries(std::string_view project, uint64_t after,
                               absl::FunctionRef<absl::Status(const LogEntry&)> visit) const {
  constexpr int64_t kAtOnce = 64;
  while (true) {
    KG_ASSIGN_OR_RETURN(const std::vector<LogEntry> entries, Entries(project, after, kAtOnce));
    for (const LogEntry& entry : entries) KG_RETURN_IF_ERROR(visit(entry));
    if (std::ssize(entries) < kAtOnce) return absl::OkStatus();
    after = entries.back().sequence;
  }
}

absl::Status Log::CheckStillHas(std::string_view project, const Head& head) const {
  return Read([&](Database& database) -> absl::Status {
    // A newer server may write things that this one would pass over.
    KG_RETURN_IF_ERROR(KnownFormat(database).status());
    KG_ASSIGN_OR_RETURN(
        const int64_t found,
        database.Integer("SELECT count(*) FROM entries WHERE sequence = ? AND project = ? AND time_us = ?",
                         {static_cast<int64_t>(head.sequence), project, absl::ToUnixMicros(head.time)}));
    if (found > 0 || head.sequence == 0) return absl::OkStatus();
    return Error(absl::StatusCode::kDataLoss,
                 "the database has lost entry {}, as after a restore or a failover to a standby that lagged; "
                 "restart the server, and send again what was lost",
                 head.sequence);
  });
}

absl::StatusOr<std::string> Log::ReadBlob(const std::string& digest) const {
  Blob blob{digest};
  KG_RETURN_IF_ERROR(Read([&](Database& database) {
    return database.Run("SELECT zstd FROM blobs WHERE digest = ?", {digest},
                        [&](const Database::Row& row) { blob.compressed = row.Content(0); });
  }));
  return blob.Open();
}

}  // namespace kernelgraph::server
