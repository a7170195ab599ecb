#include "server/rpc/grpc_port.h"

#include <absl/time/clock.h>
#include <grpc/grpc_security.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/resource_quota.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/status.h"
#include "server/access/dial.h"
#include "server/ops/events.h"

namespace kernelgraph::server {
namespace {

ino_t InodeOf(int descriptor) {
  struct stat status {};
  return fstat(descriptor, &status) == 0 && S_ISSOCK(status.st_mode) ? status.st_ino : 0;
}

// gRPC's C++ has no credentials that ask for the certificate at each handshake.
class RenewedCredentials final : public grpc::ServerCredentials {
 public:
  explicit RenewedCredentials(const access::TlsFiles& files) : files_(files) {}

  void SetAuthMetadataProcessor(const std::shared_ptr<grpc::AuthMetadataProcessor>& /*processor*/) override {}

 private:
  int AddPortToServer(const std::string& address, grpc_server* server) override {
    grpc_server_credentials* const credentials = grpc_ssl_server_credentials_create_with_options(
        grpc_ssl_server_credentials_create_options_using_config_fetcher(
            GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE, Fetch, this));
    const int port = grpc_server_add_http2_port(server, address.c_str(), credentials);
    grpc_server_credentials_release(credentials);
    return port;
  }

  // gRPC makes one call at a time.
  static grpc_ssl_certificate_config_reload_status Fetch(void* data,
                                                         grpc_ssl_server_certificate_config** config) {
    auto& self = *static_cast<RenewedCredentials*>(data);
    const std::shared_ptr<const access::TlsIdentity> now = self.files_.Current();
    if (std::exchange(self.given_, now) == now) return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_UNCHANGED;
    const grpc_ssl_pem_key_cert_pair pair{now->key().c_str(), now->certificates().c_str()};
    // It insists on authorities for clients, although none is asked for a certificate.
    *config = grpc_ssl_server_certificate_config_create(pair.cert_chain, &pair, 1);
    return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_NEW;
  }

  const access::TlsFiles& files_;
  std::shared_ptr<const access::TlsIdentity> given_;
};

std::shared_ptr<grpc::ServerCredentials> ServerCredentialsFor(const access::TlsFiles* tls) {
  if (tls == nullptr) return grpc::InsecureServerCredentials();
  return std::make_shared<RenewedCredentials>(*tls);
}

}  // namespace

absl::StatusOr<std::unique_ptr<GrpcPort>> GrpcPort::Bind(const Address& address, const access::TlsFiles* tls,
                                                         const access::TrafficLimits& limits,
                                                         grpc::ServerBuilder& builder) {
  auto port = std::make_unique<GrpcPort>();
  port->most_connections_ = limits.connections;
  // As gRPC itself would.
  KG_ASSIGN_OR_RETURN(port->listener_, access::Listener::Bind(address, /*any_protocol=*/true));
  port->acceptor_ = builder.experimental().AddExternalConnectionAcceptor(
      grpc::ServerBuilder::experimental_type::ExternalConnectionType::FROM_FD, ServerCredentialsFor(tls));
  builder.SetResourceQuota(grpc::ResourceQuota().SetMaxThreads(limits.calls));
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, access::kKeepaliveMilliseconds);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS,
                             access::kKeepaliveMilliseconds / 2);
  // A connection that says nothing, or has no call, gives up its place.
  builder.AddChannelArgument(GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS, 30'000);
  builder.AddChannelArgument(GRPC_ARG_MAX_CONNECTION_IDLE_MS, 600'000);
  return port;
}

GrpcPort::GrpcPort() = default;

GrpcPort::~GrpcPort() = default;

void GrpcPort::StartAccepting() {
  listener_->Start([this](int socket) {
    if (!TakePlace(socket)) {
      close(socket);
      return;
    }
    grpc::experimental::ExternalConnectionAcceptor::NewConnectionParameters connection;
    connection.fd = socket;
    acceptor_->HandleNewConnection(&connection);
  });
}

bool GrpcPort::TakePlace(int socket) {
  const absl::MutexLock lock(&mutex_);
  if (handed_over_.size() >= most_connections_)
    std::erase_if(handed_over_, [](const auto& entry) { return InodeOf(entry.first) != entry.second; });
  if (handed_over_.size() < most_connections_) {
    handed_over_[socket] = InodeOf(socket);
    return true;
  }
  if (absl::Now() - warned_ >= absl::Minutes(1)) {
    warned_ = absl::Now();
    LogEvent(Severity::kWarning, "the gRPC port turns connections away; see --max-connections",
             {{"connections", most_connections_}});
  }
  return false;
}

}  // namespace kernelgraph::server
