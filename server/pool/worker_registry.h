// The workers that are online, at this server or another, and the last one of every machine that is
// not. Thread-safe.
//
// A machine that has been offline for 30 days is retired, and listed no more. It is forgotten too, unless it
// is its host's last: that one still tells which driver the host has.
//
// Evidence of another build is reused while a host's online workers report its environment, or if none is
// online, while the one last seen did.
#pragma once

#include <absl/synchronization/mutex.h>

#include <atomic>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "kernelgraph/v1/jobs.pb.h"
#include "ontology/declarations/hosts.h"
#include "server/log/worker_store.h"

namespace kernelgraph::server {

inline bool Serves(const v1::Worker& worker, const std::string& project) {
  return worker.project().empty() || worker.project() == project;
}

class WorkerRegistry {
 public:
  // A worker that is silent for `lease_time` counts as offline.
  WorkerRegistry(Log& log, absl::Duration lease_time)
      : clock_(log.clock()), store_(log), lease_time_(lease_time) {}

  absl::Status Load();
  // Learns all that the other servers had heard when it was called.
  absl::Status Refresh();

  // A heartbeat with the whole worker, on one stream, which `attendance` tells from its earlier ones.
  // It fails if other servers would not learn of it, since a host's devices decide which evidence counts.
  absl::Status RecordHeartbeat(v1::AttendRequest heartbeat, uint64_t attendance);
  void Leave(const std::string& id, uint64_t attendance);

  // Absent unless it is online.
  std::optional<v1::Worker> Find(const std::string& id) const;
  // When a heartbeat of the worker last named the lease; the infinite past if none has lately.
  // By the steady clock.
  absl::Time LastNamed(const std::string& worker_id, const std::string& lease) const;
  // Those that serve the project as the host, by host and machine. An empty name stands for any.
  std::vector<v1::Worker> Workers(const std::string& project = "", const std::string& host = "") const;

  // The sound devices of each host's online workers; if it has none, of the machine last seen.
  ontology::HostDevices Devices(const std::string& project) const;
  // Those of a host's workers that are online or may be about to reconnect, as all may for a while
  // after `listening_since`, which is of the steady clock.
  std::vector<ontology::HostDevice> RecentDevices(const std::string& project, const std::string& host,
                                                  absl::Time listening_since) const;

 private:
  struct Attending {
    v1::Worker worker;
    uint64_t attendance = 0;
    absl::Time saved = absl::InfinitePast();
  };

  // With those that are retired and not yet forgotten.
  std::vector<v1::Worker> AllWorkers(const std::string& project, const std::string& host) const;
  void ForgetRetired();
  absl::Status ReadOthers() ABSL_EXCLUSIVE_LOCKS_REQUIRED(refresh_mutex_);
  void Remember(const v1::Worker& worker) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void RememberLeases(const v1::AttendRequest& heartbeat) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  // Null unless it is online.
  const v1::Worker* Online(const std::string& id) const ABSL_SHARED_LOCKS_REQUIRED(mutex_);

  const Clock& clock_;
  WorkerStore store_;
  const absl::Duration lease_time_;
  // Readings of the database take turns, and all who waited for one share the next.
  absl::Mutex refresh_mutex_ ABSL_ACQUIRED_BEFORE(mutex_);
  std::atomic<uint64_t> readings_begun_ = 0;
  absl::Status last_reading_ ABSL_GUARDED_BY(refresh_mutex_);
  mutable absl::Mutex mutex_;
  std::map<std::string, Attending> attending_ ABSL_GUARDED_BY(mutex_);   // by id
  std::map<std::string, v1::Worker> elsewhere_ ABSL_GUARDED_BY(mutex_);  // by id
  // By worker's id and lease.
  std::map<std::pair<std::string, std::string>, absl::Time> named_ ABSL_GUARDED_BY(mutex_);
  absl::Time last_forgetting_ ABSL_GUARDED_BY(mutex_) = absl::InfinitePast();
  std::map<WorkerPlace, v1::Worker> last_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace kernelgraph::server
