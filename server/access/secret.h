// The text that a client shows to prove that a token is its own. No message ever quotes one.
#pragma once

#include <absl/status/statusor.h>

#include <string>

#include "server/access/options.h"

namespace kernelgraph::server::access {

// The secret that the options give; empty if they give none.
absl::StatusOr<std::string> LoadSecret(const DialOptions& options);

}  // namespace kernelgraph::server::access
