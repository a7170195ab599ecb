#include "server/log/log.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>

#include "base/status.h"
#include "server/log/sqlite.h"

namespace kernelgraph::server {
namespace {

// "kgph", in the header of the database file.
constexpr int64_t kApplicationId = 0x6b677068;

absl::Status CreateTables(Sqlite& database) {
  KG_RETURN_IF_ERROR(database.Run(R"(CREATE TABLE entries (
      sequence INTEGER PRIMARY KEY,
      project TEXT NOT NULL,
      time_us INTEGER NOT NULL,
      writer TEXT NOT NULL,
      change BLOB NOT NULL) STRICT)"));
  KG_RETURN_IF_ERROR(database.Run("CREATE INDEX entries_by_project ON entries (project, sequence)"));
  KG_RETURN_IF_ERROR(database.Run("CREATE TABLE blobs (digest TEXT PRIMARY KEY, zstd BLOB NOT NULL) STRICT"));
  KG_RETURN_IF_ERROR(database.Run(fmt::format("PRAGMA application_id = {}", kApplicationId)));
  return database.Run("PRAGMA user_version = 1");
}

absl::Status RaiseFormatFor(const storage::Change& change, Sqlite& database) {
  if (std::ranges::none_of(change.added(), &storage::Receipts::has_context)) return absl::OkStatus();
  return database.Run(fmt::format("PRAGMA user_version = {}", kLogFormatVersion));
}

// A log without these has no jobs and knows no workers.
absl::Status CreatePoolTables(Sqlite& database) {
  KG_RETURN_IF_ERROR(database.Run(R"(CREATE TABLE IF NOT EXISTS jobs (
      id INTEGER PRIMARY KEY,
      ended INTEGER NOT NULL,
      job BLOB NOT NULL,
      detail BLOB NOT NULL) STRICT)"));
  return database.Run(R"(CREATE TABLE IF NOT EXISTS workers (
      host TEXT NOT NULL,
      machine TEXT NOT NULL,
      worker BLOB NOT NULL,
      PRIMARY KEY (host, machine)) STRICT)");
}

absl::Status InsertBlobs(Sqlite& database, std::span<const Blob> blobs) {
  for (const Blob& blob : blobs) {
    KG_RETURN_IF_ERROR(database.Run("INSERT INTO blobs VALUES (?, ?) ON CONFLICT DO NOTHING",
                                    {blob.digest, Sqlite::Bytes{blob.compressed}}));
  }
  return absl::OkStatus();
}

absl::Status ReplaceJob(Sqlite& database, const StoredJob& stored) {
  return database.Run(
      "REPLACE INTO jobs VALUES (?, ?, ?, ?)",
      {static_cast<int64_t>(stored.job.id()), int64_t{stored.HasEnded() ? 1 : 0},
       Sqlite::Bytes{stored.job.SerializeAsString()}, Sqlite::Bytes{stored.detail.SerializeAsString()}});
}

// Keeps the first error in `damage`.
void ParseStored(std::string_view bytes, google::protobuf::Message& message, absl::Status& damage) {
  if (message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) return;
  damage.Update(Error(absl::StatusCode::kDataLoss, "a {} in the log is damaged", message.GetTypeName()));
}

absl::Status PrepareForWriting(Sqlite& database, const std::filesystem::path& file) {
  KG_ASSIGN_OR_RETURN(const int64_t tables, database.Integer("SELECT count(*) FROM sqlite_schema"));
  KG_ASSIGN_OR_RETURN(const int64_t application, database.Integer("PRAGMA application_id"));
  KG_ASSIGN_OR_RETURN(const int64_t version, database.Integer("PRAGMA user_version"));
  if (tables > 0 && application != kApplicationId) {
    return Error(absl::StatusCode::kFailedPrecondition, "{} is not a kernelgraph log", file.string());
  }
  if (version > kLogFormatVersion) {
    return Error(absl::StatusCode::kFailedPrecondition,
                 "{} has format {}, and this kernelgraph reads up to format {}; use a newer one",
                 file.string(), version, kLogFormatVersion);
  }
  KG_RETURN_IF_ERROR(database.Run("PRAGMA journal_mode = WAL"));
  // Sync at every commit: an acknowledged receipt has to survive a loss of power.
  KG_RETURN_IF_ERROR(database.Run("PRAGMA synchronous = FULL"));
  // Otherwise the write-ahead file keeps the size of the largest batch for good.
  KG_RETURN_IF_ERROR(database.Run("PRAGMA journal_size_limit = 16777216"));
  if (tables == 0) KG_RETURN_IF_ERROR(database.InTransaction([&] { return CreateTables(database); }));
  return CreatePoolTables(database);
}

}  // namespace

Log::Log() = default;

Log::~Log() {
  reader_.reset();
  writer_.reset();
  if (folder_lock_ >= 0) close(folder_lock_);
}

absl::StatusOr<std::unique_ptr<Log>> Log::Open(const std::filesystem::path& folder) {
  std::unique_ptr<Log> log(new Log);
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (!error) log->folder_lock_ = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (log->folder_lock_ < 0) {
    return Error(absl::StatusCode::kFailedPrecondition, "cannot use {} as the data folder: {}",
                 folder.string(), error ? error.message() : std::generic_category().message(errno));
  }
  // A second server would answer from a memory that lacks the first one's writes.
  if (flock(log->folder_lock_, LOCK_EX | LOCK_NB) != 0) {
    return Error(absl::StatusCode::kFailedPrecondition, "another server is using {}", folder.string());
  }
  const std::filesystem::path file = std::filesystem::absolute(folder, error) / "log.sqlite";
  KG_ASSIGN_OR_RETURN(log->writer_, Sqlite::Open(file));
  KG_RETURN_IF_ERROR(PrepareForWriting(*log->writer_, file));
  KG_ASSIGN_OR_RETURN(log->reader_, Sqlite::Open(file));
  return log;
}

absl::StatusOr<uint64_t> Log::Append(const LogEntry& entry, std::span<const Blob> blobs,
                                     const StoredJob* job) {
  const std::string change = entry.change.SerializeAsString();
  const absl::MutexLock lock(&write_mutex_);
  uint64_t sequence = 0;
  KG_RETURN_IF_ERROR(writer_->InTransaction([&]() -> absl::Status {
    KG_RETURN_IF_ERROR(InsertBlobs(*writer_, blobs));
    KG_RETURN_IF_ERROR(RaiseFormatFor(entry.change, *writer_));
    if (job != nullptr) KG_RETURN_IF_ERROR(ReplaceJob(*writer_, *job));
    KG_ASSIGN_OR_RETURN(
        sequence, writer_->Integer(
                      "INSERT INTO entries VALUES (NULL, ?, ?, ?, ?) RETURNING sequence",
                      {entry.project, absl::ToUnixMicros(entry.time), entry.writer, Sqlite::Bytes{change}}));
    return absl::OkStatus();
  }));
  return sequence;
}

absl::StatusOr<std::vector<std::string>> Log::Projects() const {
  std::vector<std::string> projects;
  const absl::MutexLock lock(&read_mutex_);
  KG_RETURN_IF_ERROR(reader_->Run("SELECT DISTINCT project FROM entries", {},
                                  [&](const Sqlite::Row& row) { projects.emplace_back(row.Content(0)); }));
  return projects;
}

absl::StatusOr<std::vector<LogEntry>> Log::Entries(std::string_view project, uint64_t after,
                                                   int64_t limit) const {
  std::vector<LogEntry> entries;
  absl::Status damage;
  const auto add = [&](const Sqlite::Row& row) {
    LogEntry& entry = entries.emplace_back();
    entry.sequence = row.Integer(0);
    entry.project = project;
    entry.time = absl::FromUnixMicros(row.Integer(1));
    entry.writer = row.Content(2);
    ParseStored(row.Content(3), entry.change, damage);
  };
  const absl::MutexLock lock(&read_mutex_);
  KG_RETURN_IF_ERROR(
      reader_->Run("SELECT sequence, time_us, writer, change FROM entries WHERE project = ? AND sequence > ? "
                   "ORDER BY sequence LIMIT ?",
                   {project, static_cast<int64_t>(after), limit}, add));
  KG_RETURN_IF_ERROR(damage);
  return entries;
}

absl::StatusOr<std::string> Log::ReadBlob(const std::string& digest) const {
  Blob blob{digest};
  {
    const absl::MutexLock lock(&read_mutex_);
    KG_RETURN_IF_ERROR(reader_->Run("SELECT zstd FROM blobs WHERE digest = ?", {digest},
                                    [&](const Sqlite::Row& row) { blob.compressed = row.Content(0); }));
  }
  return blob.Open();
}

absl::Status Log::SaveJobs(std::span<const StoredJob> jobs, std::span<const Blob> blobs) {
  const absl::MutexLock lock(&write_mutex_);
  return writer_->InTransaction([&] {
    for (const StoredJob& stored : jobs) KG_RETURN_IF_ERROR(ReplaceJob(*writer_, stored));
    return InsertBlobs(*writer_, blobs);
  });
}

absl::Status Log::SaveWorker(const v1::Worker& worker) {
  const absl::MutexLock lock(&write_mutex_);
  return writer_->Run("REPLACE INTO workers VALUES (?, ?, ?)",
                      {worker.host(), worker.machine(), Sqlite::Bytes{worker.SerializeAsString()}});
}

absl::StatusOr<std::vector<StoredJob>> Log::Jobs(size_t ended) const {
  std::vector<StoredJob> jobs;
  absl::Status damage;
  const absl::MutexLock lock(&read_mutex_);
  KG_RETURN_IF_ERROR(
      reader_->Run("SELECT job, detail FROM jobs WHERE NOT ended OR id IN (SELECT id FROM jobs WHERE ended "
                   "ORDER BY id DESC LIMIT ?) ORDER BY id",
                   {static_cast<int64_t>(ended)}, [&](const Sqlite::Row& row) {
                     ParseStored(row.Content(0), jobs.emplace_back().job, damage);
                     ParseStored(row.Content(1), jobs.back().detail, damage);
                   }));
  KG_RETURN_IF_ERROR(damage);
  return jobs;
}

absl::StatusOr<std::vector<v1::Worker>> Log::Workers() const {
  std::vector<v1::Worker> workers;
  absl::Status damage;
  const absl::MutexLock lock(&read_mutex_);
  KG_RETURN_IF_ERROR(reader_->Run("SELECT worker FROM workers", {}, [&](const Sqlite::Row& row) {
    ParseStored(row.Content(0), workers.emplace_back(), damage);
  }));
  KG_RETURN_IF_ERROR(damage);
  return workers;
}

}  // namespace kernelgraph::server
