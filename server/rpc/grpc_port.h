// The gRPC port. It accepts the connections and hands them to gRPC, which has no limit on their number.
//
// A message may be compressed with gzip or deflate. The limit on its size then holds for what it inflates to.
#pragma once

#include <absl/status/statusor.h>
#include <absl/synchronization/mutex.h>
#include <sys/types.h>

#include <map>
#include <memory>

#include "server/access/listener.h"
#include "server/access/options.h"
#include "server/access/tls.h"

namespace grpc {
class ServerBuilder;
namespace experimental {
class ExternalConnectionAcceptor;
}
}  // namespace grpc

namespace kernelgraph::server {

class Requests;

class GrpcPort {
 public:
  // Takes the port, and sets the builder up for it. `tls` is null for plain text.
  static absl::StatusOr<std::unique_ptr<GrpcPort>> Bind(const Address& address, const access::TlsFiles* tls,
                                                        const access::TrafficLimits& limits,
                                                        grpc::ServerBuilder& builder);
  GrpcPort();
  // Accepts no more; the open connections are gRPC's. It has to end before the server does.
  ~GrpcPort();

  // Once the builder's server has started.
  void StartAccepting();

  // With the port that was taken.
  const Address& address() const { return listener_->address(); }

 private:
  bool TakePlace(int socket);

  size_t most_connections_ = 0;
  std::unique_ptr<grpc::experimental::ExternalConnectionAcceptor> acceptor_;
  absl::Mutex mutex_;
  // gRPC does not say when it closes a socket, but its descriptor then has another inode or none.
  std::map<int, ino_t> handed_over_ ABSL_GUARDED_BY(mutex_);
  absl::Time warned_ ABSL_GUARDED_BY(mutex_);
  std::unique_ptr<access::Listener> listener_;
};

// Has each call of our services reported to `requests`, which it borrows. Those that write or fail are
// logged.
void InterceptCalls(grpc::ServerBuilder& builder, Requests& requests);

}  // namespace kernelgraph::server
