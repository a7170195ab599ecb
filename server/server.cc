#include "server/server.h"

#include <grpc/support/log.h>
#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/impl/service_type.h>
#include <spdlog/spdlog.h>

#include "base/status.h"
#include "base/strings.h"
#include "server/address.h"
#include "server/catalog.h"
#include "server/file_watcher.h"
#include "server/http/http_server.h"
#include "server/http/routes.h"
#include "server/pool/pool.h"
#include "server/rpc/services.h"
#include "server/sparql/endpoint.h"

namespace kernelgraph::server {

struct Server::Parts {
  std::unique_ptr<Catalog> catalog;
  std::unique_ptr<FileWatcher> watcher;
  std::unique_ptr<SparqlEndpoint> sparql;
  std::vector<std::unique_ptr<grpc::Service>> services;
  std::unique_ptr<grpc::Server> server;
  std::unique_ptr<http::HttpServer> http;

  absl::Status OpenCatalog(const ServerOptions& options) {
    if (options.files.paths.empty()) {
      KG_ASSIGN_OR_RETURN(catalog, Catalog::Open(options.data, options.lease_time));
      spdlog::info("read {} from {}", Counted(catalog->ProjectNames().size(), "project"),
                   options.data.string());
      return absl::OkStatus();
    }
    const size_t fingerprint = Fingerprint(options.files.paths);
    KG_ASSIGN_OR_RETURN(catalog, Catalog::OfFiles(options.files));
    catalog->set_paths(options.files.paths);
    watcher = std::make_unique<FileWatcher>(*catalog, options.files, fingerprint);
    return absl::OkStatus();
  }

  void Start(grpc::ServerBuilder& builder, QueryLimits query_limits) {
    sparql = std::make_unique<SparqlEndpoint>(*catalog, query_limits);
    services.push_back(NewSparqlService(*sparql));
    services.push_back(NewQueryService(*catalog));
    services.push_back(NewInspectService(*catalog));
    if (catalog->log() != nullptr) {
      services.push_back(NewIngestService(*catalog));
      services.push_back(NewJobService(*catalog));
      services.push_back(NewWorkerService(*catalog));
    }
    constexpr int kMaxMessageBytes = 16 << 20;
    builder.SetMaxReceiveMessageSize(kMaxMessageBytes);
    for (const auto& service : services) builder.RegisterService(service.get());
    server = builder.BuildAndStart();
  }
};

namespace {

constexpr int kKeepaliveMilliseconds = 30'000;
constexpr int kDefaultGrpcPort = 7433;
constexpr int kDefaultHttpPort = 7480;

absl::StatusOr<Address> AllowedAddress(const std::string& text, bool insecure, std::string_view danger) {
  KG_ASSIGN_OR_RETURN(Address address, Address::Parse(text));
  if (insecure || IsLoopback(address.host)) return address;
  return InvalidArgument(
      "{} is beyond loopback, where anyone who can connect could {}; pass --insecure if the network is "
      "trusted",
      text, danger);
}

// An address that nobody asked for is no reason not to start.
absl::StatusOr<std::unique_ptr<http::HttpServer>> ListenForHttp(Address address, bool was_named,
                                                                const http::Routes& routes) {
  auto server = http::HttpServer::Listen(address, routes);
  if (server.ok() || was_named) return server;
  address.port = 0;
  return http::HttpServer::Listen(address, routes);
}

}  // namespace

absl::StatusOr<std::shared_ptr<grpc::Channel>> Dial(const std::string& address) {
  if (address.empty())
    return InvalidArgument("name the server with --server HOST:PORT or KERNELGRAPH_SERVER");
  if (address.find("://") != std::string::npos || address.find(':') == std::string::npos) {
    return InvalidArgument("expected the server as HOST:PORT, found {}", Quoted(address));
  }
  // Every error of gRPC comes back as a status too, and is then told in our words.
  gpr_set_log_function([](gpr_log_func_args*) {});
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  // CI machines often set http_proxy, which cannot reach their loopback.
  if (IsLoopback(address)) arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, kKeepaliveMilliseconds);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  // By default the pause between tries grows to two minutes.
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 3000);
  return grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments);
}

Server::Server() : parts_(std::make_unique<Parts>()) {}

Server::~Server() {
  parts_->http.reset();
  if (parts_->server == nullptr) return;
  if (Pool* pool = parts_->catalog->pool()) pool->queue.Stop();
  constexpr std::chrono::seconds kGrace(5);
  parts_->server->Shutdown(std::chrono::system_clock::now() + kGrace);
}

absl::StatusOr<std::unique_ptr<Server>> Server::Listen(const ServerOptions& options) {
  // Someone who only looks at files must not take the port on which clients expect the real server.
  Address address{"127.0.0.1", options.files.paths.empty() ? kDefaultGrpcPort : 0};
  Address http_address{"127.0.0.1", kDefaultHttpPort};
  if (!options.listen.empty()) {
    KG_ASSIGN_OR_RETURN(address, AllowedAddress(options.listen, options.insecure,
                                                "write receipts and run code on the workers"));
    if (address.port == 0) http_address.port = 0;
  }
  if (!options.http.empty()) {
    KG_ASSIGN_OR_RETURN(http_address, AllowedAddress(options.http, options.insecure, "read every project"));
  }
  std::unique_ptr<Server> server(new Server);
  Parts& parts = *server->parts_;
  KG_RETURN_IF_ERROR(parts.OpenCatalog(options));

  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  grpc::ServerBuilder builder;
  // By default two servers could share a port, and each get some of the calls.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  // Both sides ping a quiet connection, so that a cut cable does not leave a worker waiting for good.
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, kKeepaliveMilliseconds);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS,
                             kKeepaliveMilliseconds / 2);
  const std::string wanted = address.ToString();
  builder.AddListeningPort(wanted, grpc::InsecureServerCredentials(), &address.port);
  parts.Start(builder, options.query_limits);
  if (parts.server == nullptr) {
    return Error(absl::StatusCode::kUnavailable, "cannot listen on {}; is the port in use?", wanted);
  }
  const auto set_serving = [&](const std::string& service) {
    parts.server->GetHealthCheckService()->SetServingStatus("kernelgraph.v1." + service, true);
  };
  for (const char* service : {"QueryService", "InspectService", "SparqlService"}) set_serving(service);
  if (parts.catalog->log() != nullptr) {
    for (const char* service : {"IngestService", "JobService", "WorkerService"}) set_serving(service);
  }
  server->address_ = address.ToString();
  KG_ASSIGN_OR_RETURN(parts.http,
                      ListenForHttp(http_address, !options.http.empty(),
                                    http::AllRoutes(*parts.catalog, *parts.sparql, address.port)));
  server->http_address_ = parts.http->address().ToString();
  return server;
}

absl::StatusOr<std::unique_ptr<Server>> Server::Embed(const LocalFiles& files) {
  std::unique_ptr<Server> server(new Server);
  Parts& parts = *server->parts_;
  KG_ASSIGN_OR_RETURN(parts.catalog, Catalog::OfFiles(files));
  grpc::ServerBuilder builder;
  // Here a query keeps nobody else waiting.
  parts.Start(builder, {.time = absl::Hours(24), .memory_mib = 4096});
  if (parts.server == nullptr) return absl::InternalError("gRPC could not start");
  return server;
}

std::shared_ptr<grpc::Channel> Server::Channel() const {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  return parts_->server->InProcessChannel(arguments);
}

}  // namespace kernelgraph::server
