#include "server/access/exposure.h"

#include "base/files.h"
#include "base/status.h"
#include "server/access/token_store.h"
#include "server/log/log.h"

namespace kernelgraph::server::access {
namespace {

absl::StatusOr<bool> HasTokens(const LogLocation* location) {
  if (location == nullptr || (location->url.empty() && !Exists(location->folder))) return false;
  KG_ASSIGN_OR_RETURN(const std::unique_ptr<Log> log, Log::Open(*location, Log::Use::kBeside));
  return TokenStore(*log).HasAny();
}

}  // namespace

absl::Status CheckExposure(const Address& address, const ServingOptions& options, const LogLocation* log) {
  if (options.insecure || IsLoopback(address.host)) return absl::OkStatus();
  KG_ASSIGN_OR_RETURN(const bool has_tokens, HasTokens(log));
  if (!has_tokens) {
    return InvalidArgument(
        "{} is beyond loopback, and without tokens anyone who can connect could do all that the server does, "
        "such "
        "as run code on its workers; make one with `kernelgraph token create`, or pass --insecure if the "
        "network "
        "is trusted",
        address.ToString());
  }
  if (options.plaintext || !options.certificate_file.empty()) return absl::OkStatus();
  return InvalidArgument(
      "{} is beyond loopback, where tokens would travel in the clear; pass --tls-cert and --tls-key, or "
      "--plaintext behind a proxy that has TLS",
      address.ToString());
}

}  // namespace kernelgraph::server::access
