// The HTTP port. Each connection has a thread, so a slow answer holds up no other client.
#pragma once

#include <absl/status/statusor.h>

#include <memory>

#include "server/access/tls.h"
#include "server/address.h"
#include "server/http/route.h"

namespace kernelgraph::server::http {

struct PortOptions {
  Address address;
  const access::TlsIdentity* tls = nullptr;  // borrowed; null for plain text
  int most_connections = 0;
};

class HttpServer {
 public:
  // Returns once the port is open.
  static absl::StatusOr<std::unique_ptr<HttpServer>> Listen(const PortOptions& options, Routes routes);

  // Tells the handlers that their clients have left, and waits for them.
  virtual ~HttpServer() = default;

  // With the port that was taken.
  virtual const Address& address() const = 0;
};

}  // namespace kernelgraph::server::http
