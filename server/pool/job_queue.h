// The queue of probe jobs. Thread-safe.
//
// The database has the jobs, leases too, so a restart loses nothing and any number of servers share the
// queue. Each decides a change from its copy in memory, and decides again if another was first. A job
// ends once: its receipt and its end are one transaction, which only the holder of its lease can make.
//
// A server claims a job with FOR UPDATE SKIP LOCKED, and so passes over those that another is giving out.
// LISTEN wakes waiting workers, but no answer depends on a notification. Heartbeats travel through the table
// `heartbeats`, timed by the database's clock; while the database is away, no lease runs out.
//
// Builds that want the same revision on the same host share a job. Its receipt, `jobs/ID.json`, is of the
// first, and the others reuse it. A kernel that uses files outside its revision gets a job for each build. A
// broken reference or manifest ends a job as `broken`, with no retry. A job for a host that is unknown waits,
// and ends as `refused` if that host turns out unable to run it.
#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>
#include <absl/synchronization/mutex.h>

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "kernelgraph/v1/worker.pb.h"
#include "server/log/log.h"
#include "server/pool/job_table.h"
#include "server/pool/worker_registry.h"

namespace kernelgraph::server {

class JobQueue {
 public:
  // A lease that no heartbeat has named for `lease_time` ends.
  JobQueue(Log& log, WorkerRegistry& registry, absl::Duration lease_time)
      : log_(log), registry_(registry), lease_time_(lease_time) {}

  // Brings the copy in memory up to date. Only version() and List() do not do that themselves.
  absl::Status Refresh();
  // Ends all waiting, for good.
  void Stop();
  bool stopped() const;
  absl::Duration lease_time() const { return lease_time_; }

  uint64_t version() const;
  // Queues each job or joins an equal one, and returns their ids. `blobs` are the jobs' files.
  // `version` is from before the evidence was looked at: a job that is done since is joined too.
  absl::StatusOr<std::vector<uint64_t>> Submit(const std::vector<StoredJob>& wanted,
                                               std::span<const Blob> blobs, uint64_t version);
  // `build` is in full, or empty.
  absl::StatusOr<std::vector<uint64_t>> Cancel(const std::string& project, std::span<const uint64_t> ids,
                                               const std::string& build);

  // Waits for a job, and asks `keep_waiting` before each try.
  absl::StatusOr<std::optional<StoredJob>> Lease(const v1::LeaseRequest& request,
                                                 absl::FunctionRef<bool()> keep_waiting);
  // These two return false if the lease had ended, or its holder's id does not start with `owner`. `store`
  // has to append the receipt to the log together with the job that it is given, and is called again if that
  // is Aborted.
  absl::StatusOr<bool> Finish(const std::string& lease, const std::string& owner,
                              absl::FunctionRef<absl::Status(StoredJob&)> store);
  absl::StatusOr<bool> EndWithoutReceipt(const v1::CompleteRequest& request, const std::string& owner);

  // Of a trial that is done.
  absl::StatusOr<std::string> TrialReceipt(uint64_t id) const;

  // Takes back the leases that have run out between the two times, and ends the queued jobs that all
  // devices which their host has had lately cannot run.
  // Both times are of the steady clock.
  absl::Status Sweep(absl::Time listening_since, absl::Time now);

  // Newest first, below the id `before`. A queued job's note says what it waits for.
  std::vector<v1::Job> List(absl::FunctionRef<bool(const v1::Job&)> wanted, uint64_t before = UINT64_MAX,
                            size_t limit = SIZE_MAX) const;
  // Those of the jobs that have changed since `version`, which it advances; it waits a moment for one.
  absl::StatusOr<std::vector<v1::Job>> Changes(const std::string& project, std::span<const uint64_t> ids,
                                               uint64_t& version);

 private:
  using Jobs = std::vector<StoredJob>;
  template <typename Value>
  using ByProjectAndHost = std::map<std::pair<std::string, std::string>, std::vector<Value>>;

  absl::Time Now() const { return log_.clock().Now(); }
  // Calls `attempt` on a fresh copy until it is not Aborted.
  absl::Status RetryOnConflict(absl::FunctionRef<absl::Status()> attempt);
  // Stores the jobs that `decide` adds to the list.
  absl::Status Change(absl::FunctionRef<absl::Status(const JobTable&, Jobs&)> decide,
                      std::span<const Blob> blobs = {});
  absl::StatusOr<v1::Worker> FindRequester(const v1::LeaseRequest& request);
  absl::StatusOr<std::optional<StoredJob>> TakeNext(const v1::Worker& worker, uint32_t device);
  v1::Job Explained(const StoredJob& stored, ByProjectAndHost<v1::Worker>& workers) const
      ABSL_SHARED_LOCKS_REQUIRED(mutex_);

  Log& log_;
  WorkerRegistry& registry_;
  const absl::Duration lease_time_;
  // This server's changes take turns, or most would be overtaken.
  absl::Mutex turn_mutex_ ABSL_ACQUIRED_BEFORE(mutex_);
  // Never held while the database is asked.
  mutable absl::Mutex mutex_;
  absl::CondVar job_queued_;
  absl::CondVar job_changed_;
  JobTable table_ ABSL_GUARDED_BY(mutex_);
  bool stopped_ ABSL_GUARDED_BY(mutex_) = false;
};

}  // namespace kernelgraph::server
