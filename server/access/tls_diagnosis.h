// Why a client could not connect. gRPC only says that a socket was closed or a handshake failed, so we make
// one handshake of our own, over which nothing is sent.
#pragma once

#include <optional>
#include <string>

#include "server/access/options.h"

namespace kernelgraph::server::access {

// Absent unless TLS is what client and server disagree on. It takes at most a few seconds.
std::optional<std::string> DiagnoseTls(const std::string& address, const DialOptions& options);

}  // namespace kernelgraph::server::access
