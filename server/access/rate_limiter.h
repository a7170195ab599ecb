// Counts calls for each of any number of callers. Thread-safe.
#pragma once

#include <absl/synchronization/mutex.h>

#include <chrono>
#include <string>

#include "base/string_map.h"

namespace kernelgraph::server::access {

class RateLimiter {
 public:
  using Clock = std::chrono::steady_clock;

  // After a pause, the calls of this time may come at once.
  static constexpr std::chrono::seconds kBurst{5};

  explicit RateLimiter(int calls_per_second)
      : cost_(Clock::duration(std::chrono::seconds(1)) / calls_per_second) {}

  // A call that is refused is not counted.
  bool Allow(const std::string& caller, Clock::time_point now = Clock::now());

 private:
  const Clock::duration cost_;
  absl::Mutex mutex_;
  // When the calls so far would have ended at the allowed rate.
  StringMap<Clock::time_point> paid_off_ ABSL_GUARDED_BY(mutex_);
  Clock::time_point swept_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace kernelgraph::server::access
