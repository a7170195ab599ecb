// Which addresses a server may listen on.
#pragma once

#include <absl/status/status.h>

#include "server/access/options.h"
#include "server/address.h"

namespace kernelgraph::server::access {

// Beyond loopback it needs tokens and TLS, or a flag that does without.
absl::Status CheckExposure(const Address& address, const ServingOptions& options, bool has_tokens);

}  // namespace kernelgraph::server::access
