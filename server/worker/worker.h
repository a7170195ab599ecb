// Runs probes for a server: one thread sends heartbeats, and one for each device takes jobs.
//
// Every ten minutes it prunes the cache of compiled kernels, beginning with what was used longest ago. It
// spares the last hour's, and the CUDA driver's own cache, which the driver bounds itself. When it is to
// stop, it waits 20 seconds for a server that does not answer.
#pragma once

#include <absl/status/statusor.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "server/worker/this_machine.h"

namespace grpc {
class Channel;
}

namespace kernelgraph::server {

// How a worker reaches its server.
struct ServerLink {
  std::shared_ptr<grpc::Channel> channel;
  // Asked when there is no contact, for a better reason than gRPC gives.
  std::function<std::optional<std::string>()> diagnose = [] { return std::nullopt; };
  // Called once, from any thread, if the server denies the worker's token. It gets no more jobs then.
  std::function<void(absl::Status)> on_denial = [](const absl::Status&) {};
};

class Worker {
 public:
  // Returns once the devices have passed the built-in probes; it is an error if none has, or if
  // `is_stopping` while it waits for the lock. The server need not be up yet.
  static absl::StatusOr<std::unique_ptr<Worker>> Start(const WorkerOptions& options, ServerLink link,
                                                       const std::function<bool()>& is_stopping);

  // Drains: takes no more jobs, and finishes and reports those that it has.
  virtual ~Worker() = default;
};

}  // namespace kernelgraph::server
