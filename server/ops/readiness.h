// Whether a server should be sent work: it can read its log, and it is not stopping. Thread-safe.
//
// A thread of its own asks the database, so that probes, which need no token, cannot load it and never wait
// for it.
//
// It asks once a second, and gives the database ten seconds to answer. One damaged project does not count.
#pragma once

#include <absl/status/status.h>
#include <absl/synchronization/mutex.h>
#include <absl/synchronization/notification.h>

#include <functional>
#include <string_view>
#include <thread>

namespace kernelgraph::server {

class Readiness {
 public:
  // It starts ready. `on_change` is told whether it is, by one thread at a time.
  Readiness(std::function<absl::Status()> check_log, std::function<void(bool)> on_change);
  ~Readiness();

  // For good.
  void BeginStopping();

  // Empty if it is ready. Anyone may be told this.
  std::string_view WhyNot() const;
  // As of the last check.
  bool LogIsReadable() const;

 private:
  void CheckUntilStopping();
  void Note(const absl::Status& answer);

  const std::function<absl::Status()> check_log_;
  const std::function<void(bool)> on_change_;
  absl::Notification stopping_;
  mutable absl::Mutex mutex_;
  bool log_is_readable_ ABSL_GUARDED_BY(mutex_) = true;
  std::jthread checker_;
};

}  // namespace kernelgraph::server
