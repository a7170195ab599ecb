// The text that a client shows to prove that a token is its own. No message ever quotes one.
#pragma once

#include <absl/status/statusor.h>

#include <string>
#include <string_view>

#include "server/access/options.h"

namespace kernelgraph::server::access {

// "kg_" and 32 hex digits: a scanner can find one that has leaked, and it is too long to guess, so a plain
// digest is enough to store it by.
std::string NewSecret();
bool ContainsSecret(std::string_view text);

// The secret that the options give; empty if they give none.
absl::StatusOr<std::string> LoadSecret(const DialOptions& options);

}  // namespace kernelgraph::server::access
