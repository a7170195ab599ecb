// Which role each request needs. A request is known by its message, so one rule holds on both ports.
#pragma once

#include <absl/status/status.h>

#include <optional>
#include <string>

#include "server/access/caller.h"

namespace kernelgraph::server::access {

// Checks the role, and the project if the request has one. A request without a rule is refused to everyone.
absl::Status Authorize(const Caller& caller, const google::protobuf::Message& request);

absl::Status RequireRole(const Caller& caller, v1::Role role);
// As a request has it, where the empty name means "default".
absl::Status RequireProject(const Caller& caller, const std::string& requested);

// Its own, or that of the gate which it asks about. Absent if requests of its kind name none.
std::optional<std::string> RequestedProject(const google::protobuf::Message& request);

}  // namespace kernelgraph::server::access
