// What the database has of workers: the last one of each machine, and, where servers share it, the
// heartbeats that each of them hears. Thread-safe.
#pragma once

#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include <string>
#include <vector>

#include "base/digest.h"
#include "kernelgraph/v1/worker.pb.h"
#include "server/log/log.h"

namespace kernelgraph::server {

// Host and machine. A worker for one project has a place of its own, so that it displaces no other.
using WorkerPlace = std::pair<std::string, std::string>;
WorkerPlace PlaceOf(const v1::Worker& worker);

class WorkerStore {
 public:
  explicit WorkerStore(Log& log) : log_(log) {}

  // Before anything else.
  absl::Status Prepare();
  bool is_shared() const { return log_.is_shared(); }

  // Replaces the one in the same place, unless that was seen later.
  absl::Status Save(const v1::Worker& worker);
  // Unless it has been seen again.
  absl::Status Forget(const v1::Worker& worker);
  absl::StatusOr<std::vector<v1::Worker>> LastOfEachMachine() const;

  // `heartbeat` has the whole worker, and `attendance` numbers its stream among this server's.
  absl::Status Share(const v1::AttendRequest& heartbeat, uint64_t attendance);
  // Unless the worker has gone on to another stream.
  absl::Status Withdraw(const std::string& worker_id, uint64_t attendance);
  // Only if it is shared: each worker's last, if it is that recent. Its `last_seen` is by this machine's
  // clock.
  absl::StatusOr<std::vector<v1::AttendRequest>> HeardElsewhere(absl::Duration within) const;

 private:
  Log& log_;
  const std::string this_server_ = RandomToken();
};

}  // namespace kernelgraph::server
