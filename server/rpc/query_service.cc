#include "kernelgraph/v1/query.grpc.pb.h"
#include "server/rpc/queries.h"
#include "server/rpc/services.h"
#include "server/rpc/validate_query.h"

namespace kernelgraph::server {
namespace {

class QueryService final : public v1::QueryService::Service {
 public:
  explicit QueryService(Catalog& catalog) : catalog_(catalog) {}

  grpc::Status Gate(grpc::ServerContext* /*context*/, const v1::GateRequest* request,
                    v1::GateResponse* response) override {
    return Reply(Answer(catalog_, *request), response);
  }

  grpc::Status ListMissingHosts(grpc::ServerContext* /*context*/, const v1::ListMissingHostsRequest* request,
                                v1::ListMissingHostsResponse* response) override {
    return Reply(Answer(catalog_, *request), response);
  }

  grpc::Status ListKernels(grpc::ServerContext* /*context*/, const v1::ListKernelsRequest* request,
                           v1::ListKernelsResponse* response) override {
    return Reply(Answer(catalog_, *request), response);
  }

  grpc::Status ListBuilds(grpc::ServerContext* /*context*/, const v1::ListBuildsRequest* request,
                          v1::ListBuildsResponse* response) override {
    return Reply(Answer(catalog_, *request), response);
  }

  grpc::Status GetHistory(grpc::ServerContext* /*context*/, const v1::GetHistoryRequest* request,
                          v1::GetHistoryResponse* response) override {
    return Reply(Answer(catalog_, *request), response);
  }

  grpc::Status ListProjects(grpc::ServerContext* /*context*/, const v1::ListProjectsRequest* request,
                            v1::ListProjectsResponse* response) override {
    return Reply(Answer(catalog_, *request), response);
  }

  grpc::Status ListLog(grpc::ServerContext* /*context*/, const v1::ListLogRequest* request,
                       v1::ListLogResponse* response) override {
    return Reply(Answer(catalog_, *request), response);
  }

  grpc::Status Export(grpc::ServerContext* /*context*/, const v1::ExportRequest* request,
                      grpc::ServerWriter<v1::ExportResponse>* stream) override {
    return ToGrpc(
        Stream(catalog_, *request, [&](const v1::ExportResponse& piece) { return stream->Write(piece); }));
  }

  grpc::Status Validate(grpc::ServerContext* context, const v1::ValidateRequest* request,
                        v1::ValidateResponse* response) override {
    return Reply(Answer(catalog_, *request, [context] { return context->IsCancelled(); }), response);
  }

 private:
  Catalog& catalog_;
};

}  // namespace

std::unique_ptr<grpc::Service> NewQueryService(Catalog& catalog) {
  return std::make_unique<QueryService>(catalog);
}

}  // namespace kernelgraph::server
