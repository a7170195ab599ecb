#include "server/access/rate_limiter.h"

namespace kernelgraph::server::access {

bool RateLimiter::Allow(const std::string& caller, Clock::time_point now) {
  const absl::MutexLock lock(&mutex_);
  if (now - swept_ > kBurst) {
    absl::erase_if(paid_off_, [&](const auto& entry) { return entry.second <= now; });
    swept_ = now;
  }
  Clock::time_point& paid_off = paid_off_[caller];
  const Clock::time_point with_this = std::max(paid_off, now) + cost_;
  if (with_this - now > kBurst) return false;
  paid_off = with_this;
  return true;
}

}  // namespace kernelgraph::server::access
