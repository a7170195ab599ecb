#include "server/access/exposure.h"

#include "base/status.h"

namespace kernelgraph::server::access {

absl::Status CheckExposure(const Address& address, const ServingOptions& options, bool has_tokens) {
  if (options.insecure || IsLoopback(address.host)) return absl::OkStatus();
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
