#include "kernelgraph/v1/inspect.grpc.pb.h"
#include "server/rpc/inspect_queries.h"
#include "server/rpc/services.h"

namespace kernelgraph::server {
namespace {

class InspectService final : public v1::InspectService::Service {
 public:
  explicit InspectService(Catalog& catalog) : catalog_(catalog) {}

  grpc::Status GetPulse(grpc::ServerContext* /*context*/, const v1::GetPulseRequest* request,
                        v1::GetPulseResponse* response) override {
    return Reply(Answer(catalog_, *request), response);
  }

  grpc::Status GetMatrix(grpc::ServerContext* /*context*/, const v1::GetMatrixRequest* request,
                         v1::GetMatrixResponse* response) override {
    return Reply(Answer(catalog_, *request), response);
  }

  grpc::Status CompareBuilds(grpc::ServerContext* /*context*/, const v1::CompareBuildsRequest* request,
                             v1::CompareBuildsResponse* response) override {
    return Reply(Answer(catalog_, *request), response);
  }

  grpc::Status DescribeKernel(grpc::ServerContext* /*context*/, const v1::DescribeKernelRequest* request,
                              v1::DescribeKernelResponse* response) override {
    return Reply(Answer(catalog_, *request), response);
  }

  grpc::Status GetDocument(grpc::ServerContext* /*context*/, const v1::GetDocumentRequest* request,
                           v1::GetDocumentResponse* response) override {
    return Reply(Answer(catalog_, *request), response);
  }

 private:
  Catalog& catalog_;
};

}  // namespace

std::unique_ptr<grpc::Service> NewInspectService(Catalog& catalog) {
  return std::make_unique<InspectService>(catalog);
}

}  // namespace kernelgraph::server
