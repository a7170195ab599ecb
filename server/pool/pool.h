// A server's workers and their jobs. A thread of its own ends the leases of workers that have fallen silent.
#pragma once

#include <absl/status/statusor.h>
#include <absl/synchronization/notification.h>

#include <memory>
#include <thread>

#include "server/pool/job_queue.h"
#include "server/pool/roster.h"

namespace kernelgraph::server {

class Pool {
 public:
  // A worker that is silent for `lease_time` is offline, and loses its jobs.
  static absl::StatusOr<std::unique_ptr<Pool>> Open(Log& log, absl::Duration lease_time);
  ~Pool() { closing_.Notify(); }

  Roster roster;
  JobQueue queue;

 private:
  Pool(Log& log, absl::Duration lease_time) : roster(log, lease_time), queue(log, roster, lease_time) {}

  void TidyUntilClosed();

  absl::Notification closing_;
  std::jthread tidier_;
};

}  // namespace kernelgraph::server
