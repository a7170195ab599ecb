#include "server/server.h"

#include <absl/time/clock.h>
#include <grpc/grpc.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/impl/service_type.h>
#include <sys/resource.h>

#include <atomic>
#include <future>
#include <map>

#include "base/status.h"
#include "proto/field_limit.h"
#include "server/access/address.h"
#include "server/access/dial.h"
#include "server/access/listener.h"
#include "server/http/dispatch.h"
#include "server/http/http_server.h"
#include "server/http/routes.h"
#include "server/ops/readiness.h"
#include "server/ops/requests.h"
#include "server/ops/webhook.h"
#include "server/pool/pool.h"
#include "server/queries/catalog.h"
#include "server/queries/queries.h"
#include "server/rpc/call_authorizer.h"
#include "server/rpc/grpc_port.h"
#include "server/rpc/services.h"
#include "server/sparql/endpoint.h"

namespace kernelgraph::server {

struct Server::Parts {
  absl::Duration drain_time;
  absl::Duration grace_time;
  bool is_of_one_command = false;  // on files, so that its catalog holds nothing but memory
  Requests requests;
  std::unique_ptr<access::TlsFiles> tls;
  std::unique_ptr<Webhook> webhook;
  std::unique_ptr<Catalog> catalog;

  std::unique_ptr<access::Authenticator> authenticator;
  std::unique_ptr<CallAuthorizer> authorizer;
  std::unique_ptr<SparqlEndpoint> sparql;
  std::map<std::string, std::unique_ptr<grpc::Service>> services;
  std::unique_ptr<grpc::Server> server;
  std::unique_ptr<GrpcPort> port;
  std::unique_ptr<Readiness> readiness;
  std::unique_ptr<http::HttpServer> http;

  absl::Status OpenCatalog(const ServerOptions& options) {
    if (options.files.paths.empty()) {
      if (!options.webhook.empty()) {
        KG_ASSIGN_OR_RETURN(webhook, Webhook::Start(options.webhook));
      }
      LogEvent(Severity::kInfo, "opening the log");
      KG_ASSIGN_OR_RETURN(catalog, Catalog::Open(options.log, options.lease_time, options.cache,
                                                 *options.clock, webhook.get()));
      LogEvent(Severity::kInfo, "opened the log",
               {{"log", catalog->log()->name()}, {"projects", catalog->ProjectNames().size()}});
      return absl::OkStatus();
    }
    KG_ASSIGN_OR_RETURN(catalog, Catalog::OfFiles(options.files, /*watch=*/true));
    return absl::OkStatus();
  }

  absl::Status Start(grpc::ServerBuilder& builder, QueryLimits query_limits) {
    authorizer = std::make_unique<CallAuthorizer>(*catalog, *authenticator);
    sparql = std::make_unique<SparqlEndpoint>(*catalog, query_limits);
    services["SparqlService"] = NewSparqlService(*authorizer, *sparql);
    services["QueryService"] = NewQueryService(*authorizer);
    services["InspectService"] = NewInspectService(*authorizer);
    if (catalog->log() != nullptr) services["IngestService"] = NewIngestService(*authorizer);
    if (catalog->pool() != nullptr) {
      services["AccessService"] = NewAccessService(*authorizer);
      services["JobService"] = NewJobService(*authorizer);
      services["WorkerService"] = NewWorkerService(*authorizer);
    }
    builder.SetMaxReceiveMessageSize(kMaxMessageBytes);
    // gRPC 1.51 inflates a message before it checks the size, so one of 16 MiB could take 16 GiB.
    // field_limit.h does that instead.
    builder.AddChannelArgument(GRPC_ARG_ENABLE_PER_MESSAGE_DECOMPRESSION, 0);
    for (const auto& [name, service] : services) builder.RegisterService(service.get());
    server = builder.BuildAndStart();
    return server == nullptr ? absl::InternalError("gRPC could not start") : absl::OkStatus();
  }

  void Stop() {
    const absl::Time deadline = absl::Now() + grace_time;
    constexpr std::chrono::seconds kTimeToHangUp(1);
    if (readiness != nullptr) readiness->BeginStopping();
    if (http != nullptr) http->StopAccepting();
    port.reset();
    if (Pool* pool = catalog->pool()) pool->queue.Stop();
    // gRPC by itself would also wait for endless streams, and for idle clients to answer its farewell.
    const std::future<void> closed = std::async(
        std::launch::async, [&] { server->Shutdown(absl::ToChronoTime(deadline) + 2 * kTimeToHangUp); });
    requests.AwaitNone(deadline);
    const bool has_closed = closed.wait_for(kTimeToHangUp) == std::future_status::ready;
    if (const int64_t late = requests.AwaitNone(deadline); late > 0)
      LogEvent(Severity::kWarning, "cutting off requests", {{"requests", late}});
    if (!has_closed) grpc_server_cancel_all_calls(server->c_server());
    http.reset();
  }
};

namespace {

constexpr int kDefaultGrpcPort = 7433;
constexpr int kDefaultHttpPort = 7480;

// An address that nobody asked for is no reason not to start.
absl::StatusOr<std::unique_ptr<http::HttpServer>> ListenForHttp(http::PortOptions port, bool was_named,
                                                                const http::Routes& routes,
                                                                Requests& requests) {
  auto server = http::HttpServer::Listen(port, routes, requests);
  if (server.ok() || was_named) return server;
  port.address.port = 0;
  return http::HttpServer::Listen(port, routes, requests);
}

// The usual soft limit of 1,024 descriptors is for programs that use select(), and less than our connections.
void AllowAllDescriptors() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  constexpr rlim_t kPlenty = 1 << 20;
  limit.rlim_cur = std::max(limit.rlim_cur, std::min(limit.rlim_max, kPlenty));
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace

Server::Server() : parts_(std::make_unique<Parts>()) {}

Server::~Server() {
  if (parts_->server != nullptr) parts_->Stop();
  if (!parts_->is_of_one_command) return;
  // The process is about to end, and to free each row first would be a tenth of a large gate.
  static std::atomic<Catalog*> last = nullptr;
  delete last.exchange(parts_->catalog.release());
}

absl::Status Server::ProbeHere(const LocalProbing& probing, const std::filesystem::path& root,
                               v1::GateRequest& gate) {
  return ProbeStoredBuild(*parts_->catalog, probing, root, gate);
}

void Server::Drain() {
  parts_->readiness->BeginStopping();
  absl::SleepFor(parts_->drain_time);
}

absl::StatusOr<std::unique_ptr<Server>> Server::Listen(const ServerOptions& options) {
  // Someone who only looks at files must not take the port on which clients expect the real server.
  Address address{"127.0.0.1", options.files.paths.empty() ? kDefaultGrpcPort : 0};
  Address http_address{"127.0.0.1", kDefaultHttpPort};
  if (!options.listen.empty()) {
    KG_ASSIGN_OR_RETURN(address, Address::Parse(options.listen));
    if (address.port == 0) http_address.port = 0;
  }
  if (!options.http.empty()) {
    KG_ASSIGN_OR_RETURN(http_address, Address::Parse(options.http));
  }
  for (const Address& each : {address, http_address}) {
    KG_RETURN_IF_ERROR(
        access::CheckExposure(each, options.access, options.files.paths.empty() ? &options.log : nullptr));
  }
  std::vector<std::string> origins;
  for (const std::string& origin : options.access.allowed_origins) {
    KG_ASSIGN_OR_RETURN(origins.emplace_back(), http::ParseOrigin(origin));
  }
  std::unique_ptr<Server> server(new Server);
  Parts& parts = *server->parts_;
  if (!options.access.certificate_file.empty()) {
    KG_ASSIGN_OR_RETURN(parts.tls,
                        access::TlsFiles::Open(options.access.certificate_file, options.access.key_file));
  }
  AllowAllDescriptors();
  parts.drain_time = options.drain_time;
  parts.grace_time = options.grace_time;
  KG_RETURN_IF_ERROR(parts.OpenCatalog(options));
  parts.authenticator =
      std::make_unique<access::Authenticator>(parts.catalog->log(), options.access.limits.calls_per_second);
  // From here on it stays closed, whatever becomes of the database.
  KG_RETURN_IF_ERROR(parts.authenticator->IsClosed().status());

  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  InterceptCalls(builder, parts.requests);
  KG_ASSIGN_OR_RETURN(parts.port, GrpcPort::Bind(address, parts.tls.get(), options.access.limits, builder));
  address = parts.port->address();
  KG_RETURN_IF_ERROR(parts.Start(builder, options.query_limits));
  for (const auto& [name, service] : parts.services)
    parts.server->GetHealthCheckService()->SetServingStatus("kernelgraph.v1." + name, true);
  parts.readiness = std::make_unique<Readiness>(
      [&parts] { return parts.catalog->CheckReady(); },
      [&parts](bool ready) { parts.server->GetHealthCheckService()->SetServingStatus(ready); });
  parts.port->StartAccepting();
  server->address_ = address.ToString();
  const http::Routes routes =
      http::AllRoutes(*parts.catalog, *parts.authenticator, options.access.public_badges, *parts.sparql,
                      *parts.readiness, parts.requests, address.port);
  KG_ASSIGN_OR_RETURN(parts.http,
                      ListenForHttp({http_address, parts.tls.get(), options.access.limits.connections,
                                     parts.authenticator.get(), origins},
                                    !options.http.empty(), routes, parts.requests));
  server->http_url_ = (parts.tls == nullptr ? "http://" : "https://") + parts.http->address().ToString();
  return server;
}

absl::StatusOr<std::unique_ptr<Server>> Server::Embed(const LocalFiles& files) {
  KG_ASSIGN_OR_RETURN(std::unique_ptr<Catalog> catalog, Catalog::OfFiles(files));
  KG_ASSIGN_OR_RETURN(std::unique_ptr<Server> server, Embed(std::move(catalog)));
  server->parts_->is_of_one_command = true;
  return server;
}

absl::StatusOr<std::unique_ptr<Server>> Server::EmbedLog(const std::filesystem::path& folder) {
  KG_ASSIGN_OR_RETURN(std::unique_ptr<Catalog> catalog, Catalog::OfFolder(folder));
  return Embed(std::move(catalog));
}

absl::StatusOr<std::unique_ptr<Server>> Server::Embed(std::unique_ptr<Catalog> catalog) {
  std::unique_ptr<Server> server(new Server);
  Parts& parts = *server->parts_;
  parts.catalog = std::move(catalog);
  parts.authenticator =
      std::make_unique<access::Authenticator>(nullptr, access::TrafficLimits().calls_per_second);
  grpc::ServerBuilder builder;
  // Here a query keeps nobody else waiting.
  KG_RETURN_IF_ERROR(parts.Start(builder, {.time = absl::Hours(24), .memory_mib = 4096}));
  return server;
}

std::shared_ptr<grpc::Channel> Server::Channel() const {
  return access::DialInProcess(*parts_->server,
                               parts_->catalog->pool() == nullptr ? "" : parts_->authenticator->own_secret());
}

}  // namespace kernelgraph::server
