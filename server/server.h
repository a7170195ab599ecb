// A running server: on its gRPC and HTTP ports with a log, or inside this process on files.
#pragma once

#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include <memory>
#include <string>

#include "base/clock.h"
#include "server/access/options.h"
#include "server/files/local_files.h"
#include "server/log/database.h"
#include "server/projects/cache.h"
#include "server/sparql/limits.h"

namespace grpc {
class Channel;
}

namespace kernelgraph::v1 {
class GateRequest;
}

namespace kernelgraph::server {

class Catalog;

struct ServerOptions {
  // HOST:PORT; port 0 takes a free one. If empty, port 7433 of loopback, or with `files`, a free one.
  std::string listen;
  // Likewise, for HTTP. If empty, port 7480 of loopback, or a free one if that is taken or `listen`
  // asks for a free one.
  std::string http;
  LogLocation log;
  CacheOptions cache;
  // If it has paths, they are shown as they change, and nothing is stored or can be written.
  LocalFiles files;
  access::ServingOptions access;
  // The URL that hears when the verdict of a project's main branch changes; may be empty.
  std::string webhook;
  // How long a worker may be silent before it counts as offline and loses its jobs.
  absl::Duration lease_time = absl::Seconds(15);
  const Clock* clock = &Clock::System();  // borrowed
  QueryLimits query_limits;
  // When it stops: how long it serves on while it says that it is not ready, and how long calls that are then
  // under way may take.
  absl::Duration drain_time;
  absl::Duration grace_time = absl::Seconds(20);
};

class Server {
 public:
  // Returns once the log is open or the files are read, and the ports are open.
  static absl::StatusOr<std::unique_ptr<Server>> Listen(const ServerOptions& options);
  // Answers queries about the files, as the project "default", through Channel() alone.
  static absl::StatusOr<std::unique_ptr<Server>> Embed(const LocalFiles& files);
  // Likewise, but it keeps a log in the folder, and takes ingests. It has no workers and asks for no token.
  static absl::StatusOr<std::unique_ptr<Server>> EmbedLog(const std::filesystem::path& folder);

  // Takes no new calls, and waits for those that are under way.
  ~Server();

  // Only after EmbedLog(): see ProbeStoredBuild().
  absl::Status ProbeHere(const LocalProbing& probing, const std::filesystem::path& root,
                         v1::GateRequest& gate);

  // Says from now on that it is not ready, and returns when load balancers have had time to notice.
  void Drain();

  // With the ports that were taken.
  const std::string& address() const { return address_; }
  const std::string& http_url() const { return http_url_; }
  // For calls from this process. With a log, they are those of its own workers.
  std::shared_ptr<grpc::Channel> Channel() const;

 private:
  struct Parts;

  Server();
  static absl::StatusOr<std::unique_ptr<Server>> Embed(std::unique_ptr<Catalog> catalog);

  std::unique_ptr<Parts> parts_;
  std::string address_;
  std::string http_url_;
};

}  // namespace kernelgraph::server
