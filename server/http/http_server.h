// The HTTP port, on Boost.Beast. Each connection has a thread, so a slow answer holds up no other client.
//
// It takes no compressed request.
#pragma once

#include <absl/status/statusor.h>

#include <memory>

#include "server/access/address.h"
#include "server/access/authenticator.h"
#include "server/access/tls.h"
#include "server/http/route.h"

namespace kernelgraph::server {
class Requests;
}

namespace kernelgraph::server::http {

struct PortOptions {
  Address address;
  const access::TlsFiles* tls = nullptr;  // borrowed; null for plain text
  int most_connections = 0;
  access::Authenticator* authenticator = nullptr;  // borrowed
  std::vector<std::string> allowed_origins;        // as browsers spell them
};

class HttpServer {
 public:
  // Returns once the port is open. It borrows `requests`, and reports each one there.
  static absl::StatusOr<std::unique_ptr<HttpServer>> Listen(const PortOptions& options, const Routes& routes,
                                                            Requests& requests);

  // Tells the handlers that their clients have left, and waits for them.
  virtual ~HttpServer() = default;

  // Closes the port. A connection that is open ends after its next answer.
  virtual void StopAccepting() = 0;

  // With the port that was taken.
  virtual const Address& address() const = 0;
};

}  // namespace kernelgraph::server::http
