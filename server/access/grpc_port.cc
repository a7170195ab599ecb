#include "server/access/grpc_port.h"

#include <absl/time/clock.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/resource_quota.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <spdlog/spdlog.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/status.h"
#include "server/access/dial.h"

namespace kernelgraph::server::access {
namespace {

void SetSocketOption(int socket, int level, int name, int value) {
  setsockopt(socket, level, name, &value, sizeof value);
}

ino_t InodeOf(int descriptor) {
  struct stat status {};
  return fstat(descriptor, &status) == 0 && S_ISSOCK(status.st_mode) ? status.st_ino : 0;
}

// It stands at the same place in an address of IPv6.
in_port_t& PortOf(const addrinfo& place) { return reinterpret_cast<sockaddr_in*>(place.ai_addr)->sin_port; }

std::shared_ptr<grpc::ServerCredentials> ServerCredentialsFor(const TlsIdentity* tls) {
  if (tls == nullptr) return grpc::InsecureServerCredentials();
  grpc::SslServerCredentialsOptions options;
  options.pem_key_cert_pairs.push_back({tls->key(), tls->certificates()});
  return grpc::SslServerCredentials(options);
}

}  // namespace

GrpcPort::GrpcPort(Address address, size_t most_connections)
    : address_(std::move(address)), most_connections_(most_connections) {}

GrpcPort::~GrpcPort() {
  for (const int listener : listeners_) shutdown(listener, SHUT_RDWR);
  threads_.clear();
  for (const int listener : listeners_) close(listener);
}

absl::StatusOr<std::unique_ptr<GrpcPort>> GrpcPort::Bind(const Address& address, const TlsIdentity* tls,
                                                         const TrafficLimits& limits,
                                                         grpc::ServerBuilder& builder) {
  std::unique_ptr<GrpcPort> port(new GrpcPort(address, limits.connections));
  // As in gRPC, either wildcard stands for both protocols, as far as the machine has them.
  const bool is_wildcard = address.host == "0.0.0.0" || address.host == "[::]";
  port->ListenOnAll(is_wildcard ? "::" : address.BareHost());
  if (is_wildcard && port->listeners_.empty()) port->ListenOnAll("0.0.0.0");
  if (port->listeners_.empty()) {
    return Error(absl::StatusCode::kUnavailable, "cannot listen on {}; is the port in use?",
                 address.ToString());
  }
  port->acceptor_ = builder.experimental().AddExternalConnectionAcceptor(
      grpc::ServerBuilder::experimental_type::ExternalConnectionType::FROM_FD, ServerCredentialsFor(tls));
  builder.SetResourceQuota(grpc::ResourceQuota().SetMaxThreads(limits.calls));
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, kKeepaliveMilliseconds);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS,
                             kKeepaliveMilliseconds / 2);
  // A connection that says nothing, or has no call, gives up its place.
  builder.AddChannelArgument(GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS, 30'000);
  builder.AddChannelArgument(GRPC_ARG_MAX_CONNECTION_IDLE_MS, 600'000);
  return port;
}

void GrpcPort::ListenOnAll(const std::string& host) {
  const addrinfo wanted{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* places = nullptr;
  if (getaddrinfo(host.c_str(), "0", &wanted, &places) != 0) return;
  for (addrinfo* place = places; place != nullptr; place = place->ai_next) {
    const int listener = socket(place->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (listener < 0) continue;
    SetSocketOption(listener, SOL_SOCKET, SO_REUSEADDR, 1);
    SetSocketOption(listener, IPPROTO_IPV6, IPV6_V6ONLY, 0);
    PortOf(*place) = htons(static_cast<uint16_t>(address_.port));
    if (bind(listener, place->ai_addr, place->ai_addrlen) != 0 || listen(listener, SOMAXCONN) != 0 ||
        getsockname(listener, place->ai_addr, &place->ai_addrlen) != 0) {
      close(listener);
      continue;
    }
    address_.port = ntohs(PortOf(*place));
    listeners_.push_back(listener);
  }
  freeaddrinfo(places);
}

void GrpcPort::StartAccepting() {
  for (const int listener : listeners_)
    threads_.emplace_back([this, listener] { AcceptUntilClosed(listener); });
}

void GrpcPort::AcceptUntilClosed(int listener) {
  for (absl::Time warned = absl::InfinitePast();;) {
    const int socket = accept4(listener, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (socket < 0 && errno == EINVAL) return;
    if (socket < 0) {
      // Such as for lack of descriptors.
      absl::SleepFor(absl::Milliseconds(10));
    } else if (TakePlace(socket)) {
      SetSocketOption(socket, IPPROTO_TCP, TCP_NODELAY, 1);
      grpc::experimental::ExternalConnectionAcceptor::NewConnectionParameters connection;
      connection.listener_fd = listener;
      connection.fd = socket;
      acceptor_->HandleNewConnection(&connection);
    } else {
      close(socket);
      if (absl::Now() - warned < absl::Minutes(1)) continue;
      warned = absl::Now();
      spdlog::warn("the gRPC port has {} connections and turns more away; see --max-connections",
                   most_connections_);
    }
  }
}

bool GrpcPort::TakePlace(int socket) {
  const absl::MutexLock lock(&mutex_);
  if (handed_over_.size() >= most_connections_)
    std::erase_if(handed_over_, [](const auto& entry) { return InodeOf(entry.first) != entry.second; });
  if (handed_over_.size() >= most_connections_) return false;
  handed_over_[socket] = InodeOf(socket);
  return true;
}

}  // namespace kernelgraph::server::access
