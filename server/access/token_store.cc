#include "server/access/token_store.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <set>

#include "base/digest.h"
#include "base/status.h"
#include "base/strings.h"
#include "base/text.h"
#include "base/token_text.h"
#include "server/access/rules.h"
#include "server/log/log.h"
#include "server/log/timestamps.h"

namespace kernelgraph::server::access {
namespace {

absl::Status CheckTokenName(const std::string& name) {
  constexpr size_t kLongest = 64;
  const auto is_plain = [](char c) { return absl::ascii_isalnum(c) || c == '.' || c == '_' || c == '-'; };
  if (!name.empty() && name.size() <= kLongest && std::ranges::all_of(name, is_plain))
    return absl::OkStatus();
  return InvalidArgument("a token's name has 1 to {} letters, digits, `.`, `_` and `-`; found {}", kLongest,
                         Quoted(name));
}

// The fields that a client may choose.
absl::StatusOr<v1::Token> CheckedToken(const v1::Token& wanted, absl::Time now) {
  if (ContainsSecret(wanted.name() + wanted.project() + wanted.host()))
    return InvalidArgument("a token's name, project and host are shown to others, and may not hold a secret");
  KG_RETURN_IF_ERROR(CheckTokenName(wanted.name()));
  KG_RETURN_IF_ERROR(ProjectName(wanted.project()).status());
  if (Printable(Trim(wanted.host())) != wanted.host())
    return InvalidArgument("a host's name is printable, with no spaces around it; found {}",
                           Quoted(wanted.host()));
  const std::set<int> roles(wanted.roles().begin(), wanted.roles().end());
  if (roles.empty() || *roles.begin() < v1::ROLE_READ || *roles.rbegin() > v1::Role_MAX)
    return InvalidArgument("a token needs some of the roles read, ingest, probe, worker and admin");
  if (!wanted.host().empty() && (roles.contains(v1::ROLE_PROBE) || roles.contains(v1::ROLE_ADMIN)))
    return InvalidArgument(
        "the roles probe and admin reach every host, so their token cannot be bound to one");
  if (wanted.has_expires() && FromProto(wanted.expires()) <= now)
    return InvalidArgument("the token would have expired already");

  v1::Token token;
  token.set_name(wanted.name());
  token.mutable_roles()->Add(roles.begin(), roles.end());
  token.set_project(wanted.project());
  token.set_host(wanted.host());
  if (wanted.has_expires()) *token.mutable_expires() = wanted.expires();
  return token;
}

// `rest` follows FROM tokens.
absl::StatusOr<std::vector<Caller>> SelectTokens(Database& database, std::string_view rest,
                                                 absl::Span<const Database::Value> parameters = {}) {
  std::vector<Caller> found;
  KG_RETURN_IF_ERROR(database.Run(fmt::format("SELECT tokens.digest, tokens.token FROM tokens {}", rest),
                                  parameters, [&](const Database::Row& row) {
                                    found.emplace_back().digest = row.Content(0);
                                    row.Parse(1, found.back().token);
                                  }));
  return found;
}

absl::StatusOr<std::optional<Caller>> SelectToken(const Log& log, std::string_view rest,
                                                  absl::Span<const Database::Value> parameters) {
  KG_ASSIGN_OR_RETURN(std::vector<Caller> found,
                      log.Read([&](Database& database) { return SelectTokens(database, rest, parameters); }));
  return found.empty() ? std::nullopt : std::optional(std::move(found.front()));
}

// Oldest first.
absl::StatusOr<std::vector<Caller>> TokensSeenBy(const Caller& admin, Database& database) {
  KG_ASSIGN_OR_RETURN(std::vector<Caller> tokens, SelectTokens(database, "ORDER BY digest"));
  std::erase_if(tokens, [&](const Caller& other) { return !admin.Sees(other.token.project()); });
  std::ranges::stable_sort(tokens, {}, [](const Caller& one) { return FromProto(one.token.created()); });
  return tokens;
}

// Tokens that have ended count too, or a retry would go on to revoke the successor.
absl::StatusOr<Caller> ChooseToken(std::vector<Caller> tokens, const std::string& wanted) {
  std::erase_if(tokens,
                [&](const Caller& one) { return one.token.id() != wanted && one.token.name() != wanted; });
  if (tokens.empty()) return Error(absl::StatusCode::kNotFound, "there is no token {}", Quoted(wanted));
  if (tokens.size() == 1) return tokens.front();
  std::vector<std::string> ids;
  ids.reserve(tokens.size());
  for (const Caller& one : tokens) ids.push_back(one.token.id());
  return InvalidArgument("{} have that name; give one of {}", Counted(ids.size(), "token"), ListOf(ids));
}

}  // namespace

std::optional<std::string> WhyEnded(const v1::Token& token, absl::Time now) {
  if (token.has_revoked()) return "was revoked on " + ForPeople(token.revoked());
  if (token.has_expires() && FromProto(token.expires()) <= now)
    return "expired on " + ForPeople(token.expires());
  return std::nullopt;
}

absl::StatusOr<v1::CreateTokenResponse> TokenStore::Create(const Caller& admin, const v1::Token& wanted) {
  v1::CreateTokenResponse response;
  v1::Token& token = *response.mutable_token();
  KG_ASSIGN_OR_RETURN(token, CheckedToken(wanted, log_.clock().Now()));
  if (!admin.Sees(token.project()))
    return admin.Deny(fmt::format("makes only tokens for the project {}", Quoted(admin.token.project())));
  response.set_secret(NewSecret());
  const std::string digest = Sha256(response.secret());
  constexpr size_t kDigits = 8;
  token.set_id(fmt::format("{}@{}", token.name(), digest.substr(0, kDigits)));
  *token.mutable_created() = ToProto(log_.clock().Now());
  token.set_created_by(admin.token.id());
  const std::string bytes = token.SerializeAsString();
  KG_RETURN_IF_ERROR(log_.Write([&](Database& database) {
    return database.Run("INSERT INTO tokens (digest, token) VALUES (?, ?)", {digest, Database::Bytes{bytes}});
  }));
  return response;
}

absl::StatusOr<v1::ListTokensResponse> TokenStore::List(const Caller& admin) const {
  KG_ASSIGN_OR_RETURN(const std::vector<Caller> seen,
                      log_.Read([&](Database& database) { return TokensSeenBy(admin, database); }));
  v1::ListTokensResponse response;
  for (const Caller& one : seen) *response.add_tokens() = one.token;
  return response;
}

absl::StatusOr<v1::RevokeTokenResponse> TokenStore::Revoke(const Caller& admin,
                                                           const std::string& id_or_name) {
  if (ContainsSecret(id_or_name)) return InvalidArgument("expected a token's id or name, found a secret");
  Caller chosen;
  KG_RETURN_IF_ERROR(log_.Write([&](Database& database) -> absl::Status {
    KG_RETURN_IF_ERROR(database.Lock("tokens"));
    KG_ASSIGN_OR_RETURN(std::vector<Caller> seen, TokensSeenBy(admin, database));
    KG_ASSIGN_OR_RETURN(chosen, ChooseToken(std::move(seen), id_or_name));
    if (chosen.token.has_revoked()) return absl::OkStatus();
    *chosen.token.mutable_revoked() = ToProto(log_.clock().Now());
    chosen.token.set_revoked_by(admin.token.id());
    const std::string bytes = chosen.token.SerializeAsString();
    return database.Run("UPDATE tokens SET token = ? WHERE digest = ?",
                        {Database::Bytes{bytes}, chosen.digest});
  }));
  v1::RevokeTokenResponse response;
  *response.mutable_token() = chosen.token;
  return response;
}

absl::StatusOr<bool> TokenStore::HasAny() const {
  KG_ASSIGN_OR_RETURN(const std::optional<Caller> any, SelectToken(log_, "LIMIT 1", {}));
  return any.has_value();
}

absl::StatusOr<std::optional<Caller>> TokenStore::Find(const std::string& digest) const {
  return SelectToken(log_, "WHERE digest = ?", {digest});
}

absl::StatusOr<std::string> TokenStore::OpenSession(const Caller& caller) {
  std::string secret = RandomToken();
  const std::string digest = Sha256(secret);
  const absl::Time now = log_.clock().Now();
  KG_RETURN_IF_ERROR(log_.Write([&](Database& database) -> absl::Status {
    KG_RETURN_IF_ERROR(database.Lock("tokens"));
    constexpr int64_t kMostOfOneToken = 10'000;
    KG_RETURN_IF_ERROR(
        database.Run("DELETE FROM sessions WHERE expires <= ? OR (token = ? AND expires <= "
                     "(SELECT expires FROM sessions WHERE token = ? ORDER BY expires DESC LIMIT 1 OFFSET ?))",
                     {absl::ToUnixMicros(now), caller.digest, caller.digest, kMostOfOneToken - 1}));
    return database.Run("INSERT INTO sessions (digest, token, expires) VALUES (?, ?, ?)",
                        {digest, caller.digest, absl::ToUnixMicros(now + kSessionTime)});
  }));
  return secret;
}

absl::StatusOr<std::optional<Caller>> TokenStore::FindBySession(const std::string& session_digest) const {
  return SelectToken(
      log_, "JOIN sessions ON sessions.token = tokens.digest WHERE sessions.digest = ? AND expires > ?",
      {session_digest, absl::ToUnixMicros(log_.clock().Now())});
}

absl::Status TokenStore::CloseSession(const std::string& session_digest) {
  return log_.Write([&](Database& database) {
    return database.Run("DELETE FROM sessions WHERE digest = ?", {session_digest});
  });
}

}  // namespace kernelgraph::server::access
