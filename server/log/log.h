// The durable log: every change to every project, in order, and the bytes that the changes refer to.
// Beside it stand the jobs and the workers. All else in a server is rebuilt from these. docs/log.md gives the
// format.
//
// Thread-safe. Reads have a connection of their own, so they do not wait for a write.
#pragma once

#include <absl/status/statusor.h>
#include <absl/synchronization/mutex.h>
#include <absl/time/time.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "kernelgraph/v1/jobs.pb.h"
#include "log/change.pb.h"
#include "log/job_detail.pb.h"
#include "server/log/blob.h"

namespace kernelgraph::server {

class Sqlite;

// The newest. A log stays at format 1 until an entry needs more, so that an older server can still open it.
inline constexpr int64_t kLogFormatVersion = 2;

struct LogEntry {
  uint64_t sequence = 0;  // from 1
  std::string project;
  absl::Time time;
  std::string writer;
  storage::Change change;
};

inline bool HasEnded(const v1::Job& job) { return job.state() > v1::Job::STATE_RUNNING; }

struct StoredJob {
  v1::Job job;
  storage::JobDetail detail;

  bool HasEnded() const { return server::HasEnded(job); }
};

class Log {
 public:
  // Creates the folder and the log if need be. A folder that another server uses, and a log of a
  // newer format, are refused untouched.
  static absl::StatusOr<std::unique_ptr<Log>> Open(const std::filesystem::path& folder);
  ~Log();

  // Stores all or nothing, the job too if there is one, and has synced when it returns the entry's
  // sequence.
  absl::StatusOr<uint64_t> Append(const LogEntry& entry, std::span<const Blob> blobs,
                                  const StoredJob* job = nullptr);

  absl::StatusOr<std::vector<std::string>> Projects() const;
  // Oldest first.
  absl::StatusOr<std::vector<LogEntry>> Entries(std::string_view project, uint64_t after = 0,
                                                int64_t limit = INT64_MAX) const;
  absl::StatusOr<std::string> ReadBlob(const std::string& digest) const;

  // These replace the job with the same id, and the worker with the same host and machine.
  absl::Status SaveJobs(std::span<const StoredJob> jobs, std::span<const Blob> blobs);
  absl::Status SaveWorker(const v1::Worker& worker);
  // By id: all that have not ended, and the last `ended` that have.
  absl::StatusOr<std::vector<StoredJob>> Jobs(size_t ended) const;
  absl::StatusOr<std::vector<v1::Worker>> Workers() const;

 private:
  Log();

  int folder_lock_ = -1;
  absl::Mutex write_mutex_;
  std::unique_ptr<Sqlite> writer_ ABSL_PT_GUARDED_BY(write_mutex_);
  mutable absl::Mutex read_mutex_;
  std::unique_ptr<Sqlite> reader_ ABSL_PT_GUARDED_BY(read_mutex_);
};

}  // namespace kernelgraph::server
