// Finds out who is calling, on either port. Thread-safe.
//
// A server is open until its database has a token, and closed from then on. Each call is looked up there,
// and denied if the database does not answer.
//
// A revocation also ends a worker's attendance, a watch of jobs and an upload that is under way.
//
// Calls count against their token's rate, with bursts of five seconds' worth. Those with no token, or with
// one that this replica has not yet seen, count against the client's address, which behind a proxy is the
// proxy's. What needs no token is not counted, but for a public badge. Past the rate, HTTP answers 429 with
// Retry-After.
#pragma once

#include <absl/status/statusor.h>
#include <absl/synchronization/mutex.h>

#include <atomic>
#include <optional>
#include <string>

#include "base/clock.h"
#include "base/string_map.h"
#include "server/access/caller.h"
#include "server/access/rate_limiter.h"
#include "server/access/token_store.h"

namespace kernelgraph::server::access {

// What a call shows. Any part may be empty.
struct Credentials {
  std::string authorization;  // the header's value
  std::string session;        // the cookie's; it counts only without the header, and only for reading
  std::string address;        // the client's, without a port
};

class Authenticator {
 public:
  // `log` is borrowed. On files there is none, and the server stays open.
  Authenticator(Log* log, int calls_per_second);

  absl::StatusOr<bool> IsClosed();

  // Unauthenticated, or ResourceExhausted if the caller is past the limit on rate.
  absl::StatusOr<Caller> Identify(const Credentials& credentials);
  // For a call that lasts: whether the caller would still be let in.
  absl::Status Confirm(const Caller& caller);

  // Only if the server is closed.
  TokenStore& tokens() { return *tokens_; }
  // Lets in the workers of this very process. It is stored nowhere.
  const std::string& own_secret() const { return own_secret_; }

 private:
  absl::Status CountCall(const std::string& digest, const std::string& address);
  absl::StatusOr<Caller> LookUp(const std::string& digest, bool is_session);

  const Clock& clock_;
  std::optional<TokenStore> tokens_;
  const std::string own_secret_;
  const std::string own_digest_;
  const int calls_per_second_;
  std::atomic<bool> is_closed_ = false;
  absl::Mutex mutex_;
  RateLimiter limiter_ ABSL_GUARDED_BY(mutex_);
  // The token behind each digest that was good when last seen. It only says whose rate a call counts against.
  StringMap<std::string> owners_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace kernelgraph::server::access
