#include "server/access/authenticator.h"

#include "base/digest.h"
#include "base/status.h"
#include "base/strings.h"
#include "base/token_text.h"
#include "server/log/log.h"

namespace kernelgraph::server::access {
namespace {

absl::Status NeedsToken() {
  return absl::UnauthenticatedError(
      "this server needs a token: --token-file FILE or KERNELGRAPH_TOKEN for a command, and else the header "
      "`Authorization: Bearer TOKEN`");
}

// Empty if the header is of another scheme.
std::string_view BearerOf(std::string_view authorization) {
  constexpr std::string_view kScheme = "bearer ";
  if (AsciiLower(authorization.substr(0, kScheme.size())) != kScheme) return "";
  return Trim(authorization.substr(kScheme.size()));
}

Caller OwnWorkers(const std::string& digest) {
  Caller caller{.digest = digest};
  caller.token.set_id("serve");
  caller.token.add_roles(v1::ROLE_WORKER);
  return caller;
}

}  // namespace

Authenticator::Authenticator(Log* log, int calls_per_second)
    : clock_(log == nullptr ? Clock::System() : log->clock()),
      own_secret_(NewSecret()),
      own_digest_(Sha256(own_secret_)),
      calls_per_second_(calls_per_second),
      limiter_(calls_per_second) {
  if (log != nullptr) tokens_.emplace(*log);
}

absl::StatusOr<bool> Authenticator::IsClosed() {
  if (is_closed_ || !tokens_) return is_closed_.load();
  KG_ASSIGN_OR_RETURN(const bool has_tokens, tokens_->HasAny());
  if (has_tokens) is_closed_ = true;
  return has_tokens;
}

absl::StatusOr<Caller> Authenticator::Identify(const Credentials& credentials) {
  const bool is_session = credentials.authorization.empty();
  const std::string_view secret = is_session ? credentials.session : BearerOf(credentials.authorization);
  const std::string digest = secret.empty() ? "" : Sha256(secret);
  if (digest == own_digest_) return OwnWorkers(digest);
  // Before the database is asked, which the limit protects too.
  KG_RETURN_IF_ERROR(CountCall(digest, credentials.address));
  KG_ASSIGN_OR_RETURN(const bool is_closed, IsClosed());
  if (!is_closed) return Caller::Unrestricted();
  if (secret.empty()) return NeedsToken();

  absl::StatusOr<Caller> caller = LookUp(digest, is_session);
  const absl::MutexLock lock(&mutex_);
  // Sessions come and go.
  constexpr size_t kMostOwners = 100'000;
  if (owners_.size() >= kMostOwners) owners_.clear();
  if (caller.ok()) owners_[digest] = caller->digest;
  if (absl::IsUnauthenticated(caller.status())) owners_.erase(digest);
  return caller;
}

absl::Status Authenticator::Confirm(const Caller& caller) {
  if (caller.digest == own_digest_) return absl::OkStatus();
  if (!caller.digest.empty()) return LookUp(caller.digest, /*is_session=*/false).status();
  KG_ASSIGN_OR_RETURN(const bool is_closed, IsClosed());
  return is_closed ? NeedsToken() : absl::OkStatus();
}

absl::Status Authenticator::CountCall(const std::string& digest, const std::string& address) {
  const absl::MutexLock lock(&mutex_);
  const std::string* owner = FindOrNull(owners_, digest);
  if (limiter_.Allow(owner == nullptr ? address : *owner, clock_.Steady())) return absl::OkStatus();
  return Error(absl::StatusCode::kResourceExhausted,
               "this {} makes more than {} a second; wait and try again, or see `serve --max-rate`",
               owner == nullptr ? "address" : "token", Counted(calls_per_second_, "call"));
}

absl::StatusOr<Caller> Authenticator::LookUp(const std::string& digest, bool is_session) {
  KG_ASSIGN_OR_RETURN(std::optional<Caller> caller,
                      is_session ? tokens_->FindBySession(digest) : tokens_->Find(digest));
  if (!caller)
    return absl::UnauthenticatedError(is_session ? "the session is over"
                                                 : "this server does not know that token");
  if (const std::optional<std::string> end = WhyEnded(caller->token, clock_.Now()))
    return Error(absl::StatusCode::kUnauthenticated, "the token {} {}", caller->token.id(), *end);
  if (is_session) {
    caller->token.clear_roles();
    caller->token.add_roles(v1::ROLE_READ);
  }
  return *std::move(caller);
}

}  // namespace kernelgraph::server::access
