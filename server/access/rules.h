// Which role each request needs. A request is known by its message, so one rule holds on both ports.
//
// A request that no rule allows is refused.
//
// A token for one project is refused for any other, whether that exists or not, and no list or hint names
// one. If it is an admin's, it sees and makes only that project's tokens. If it is a worker's, it leases only
// that project's jobs, and its devices count only for that project's verdicts.
//
// A token for one host may have the roles read, ingest and worker. Its whole call is refused if it would
// store a row of another host or of none, store a ledger (which is of no host), leave or lift another host's
// note of a refused file (which keeps a build unproven), change declarations (which say what hosts are
// required), or attend as another host. It may send a checkout whose declarations equal the build's. Workers'
// ids and leases belong to their token, so no other can use them.
#pragma once

#include <absl/status/statusor.h>

#include <optional>
#include <string>

#include "server/access/caller.h"

namespace kernelgraph::server {

// The name that a request's `project` stands for.
absl::StatusOr<std::string> ProjectName(const std::string& requested);

}  // namespace kernelgraph::server

namespace kernelgraph::server::access {

// Checks the role, and the project if the request has one. A request without a rule is denied to everyone.
absl::Status Authorize(const Caller& caller, const google::protobuf::Message& request);

absl::Status RequireRole(const Caller& caller, v1::Role role);
// As a request has it, where the empty name means "default".
absl::Status RequireProject(const Caller& caller, const std::string& requested);

// Passes unless the token is bound to another host. `subject` starts the sentence that names `host`, as in
// "a.json has a row of".
absl::Status RequireHost(const Caller& caller, const std::string& host, std::string_view subject);

// Its own, or that of the gate which it asks about. Absent if requests of its kind name none.
std::optional<std::string> RequestedProject(const google::protobuf::Message& request);

}  // namespace kernelgraph::server::access
