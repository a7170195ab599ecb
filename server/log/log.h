// The durable log: every change to every project, in order, and the bytes that the changes refer to.
// Its database also has the jobs, workers and tokens. All else in a server is rebuilt from these.
// schema.h gives the format.
//
// Thread-safe, and on PostgreSQL shared by any number of servers. Reads do not wait for a write.
// Entries become visible in the order of their sequence, so whoever has seen one has missed none before.
#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/clock.h"
#include "log/change.pb.h"
#include "server/log/connections.h"
#include "server/log/database.h"

namespace kernelgraph::server {

struct StoredJob;

struct LogEntry {
  uint64_t sequence = 0;  // from 1
  std::string project;
  absl::Time time;
  std::string writer;  // as the client named itself
  std::string token;   // that which it was let in with, if any
  storage::Change change;
};

class Log {
 public:
  enum class Use {
    kServe,   // A data folder is for one server at a time.
    kBeside,  // For a command, while a server may be running.
  };

  // Held by whoever deletes blobs, since a writer does not insert one that is there.
  static constexpr std::string_view kLockOfBlobs = "blobs";

  // What is stored together or not at all.
  struct Addition {
    LogEntry entry;
    std::vector<Blob> blobs;
    std::span<const StoredJob> jobs;
    // Stores what follows from the entry, once that has its sequence. May be empty.
    std::function<absl::Status(Database&)> derive;
  };

  // A project's last entry. The time tells it from one that took its number after the database was rewound.
  struct Head {
    uint64_t sequence = 0;
    absl::Time time;

    bool operator==(const Head&) const = default;
  };

  // Creates or upgrades the log if need be. One of an unknown format is an error, and is left untouched.
  static absl::StatusOr<std::unique_ptr<Log>> Open(const LogLocation& location, Use use = Use::kServe,
                                                   const Clock& clock = Clock::System());
  ~Log();

  // Whether other servers may write to it.
  bool is_shared() const { return !location_.url.empty(); }
  // That of all who keep their state here.
  const Clock& clock() const { return clock_; }
  // For messages.
  const std::string& name() const { return name_; }

  // Calls `decide`, which may read the log and fills in the addition, while nobody else can add to the
  // entry's project. Then stores the addition unless it is empty, sets the entry's sequence and time, and has
  // synced when it returns. Aborted if one of the jobs has changed since it was read.
  absl::Status Append(Addition& addition, absl::FunctionRef<absl::Status()> decide);
  // As Append(), for jobs alone.
  absl::Status SaveJobs(std::span<const StoredJob> jobs, std::span<const Blob> blobs);

  absl::StatusOr<Head> HeadOf(std::string_view project) const;
  // Those with entries after `sequence`, which it advances.
  absl::StatusOr<std::vector<std::string>> ProjectsChangedSince(uint64_t& sequence) const;
  // Oldest first.
  absl::StatusOr<std::vector<LogEntry>> Entries(std::string_view project, uint64_t after,
                                                int64_t limit) const;
  // All of them, holding only a few at a time. It stops at the first error.
  absl::Status VisitEntries(std::string_view project, uint64_t after,
                            absl::FunctionRef<absl::Status(const LogEntry&)> visit) const;
  // For one who holds all up to `head`: DataLoss if the log itself no longer does.
  absl::Status CheckStillHas(std::string_view project, const Head& head) const;

  absl::StatusOr<std::string> ReadBlob(const std::string& digest) const;

  // For the other tables. Here each statement stands alone, and `body` must not call the log.
  // It returns what `body` does: an absl::Status, or an absl::StatusOr.
  template <typename Body>
  auto Read(const Body& body) const {
    decltype(body(std::declval<Database&>())) result;
    const absl::Status lent = readers_->With([&](Database& database) {
      result = body(database);
      return absl::OkStatus();
    });
    if (!lent.ok()) result = lent;
    return result;
  }
  // Here all are one transaction, and `body` may read the log.
  absl::Status Write(absl::FunctionRef<absl::Status(Database&)> body);

 private:
  Log(LogLocation location, const Clock& clock);

  absl::Status EnterFolder(Use use);

  const LogLocation location_;
  const Clock& clock_;
  std::string name_;
  int folder_lock_ = -1;
  // Apart, so that writers cannot take all the connections that they need for reading.
  std::unique_ptr<Connections> readers_;
  std::unique_ptr<Connections> writers_;
};

}  // namespace kernelgraph::server
