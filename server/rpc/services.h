// The gRPC services. Each borrows the catalog.
#pragma once

#include <absl/status/status.h>
#include <grpcpp/support/status.h>

#include <memory>

#include "base/status.h"
#include "base/text.h"
#include "server/catalog.h"

namespace grpc {
class Service;
}

namespace kernelgraph::server {

class SparqlEndpoint;

std::unique_ptr<grpc::Service> NewSparqlService(SparqlEndpoint& endpoint);
std::unique_ptr<grpc::Service> NewIngestService(Catalog& catalog);
std::unique_ptr<grpc::Service> NewQueryService(Catalog& catalog);
std::unique_ptr<grpc::Service> NewInspectService(Catalog& catalog);
std::unique_ptr<grpc::Service> NewJobService(Catalog& catalog);
std::unique_ptr<grpc::Service> NewWorkerService(Catalog& catalog);

inline grpc::Status ToGrpc(const absl::Status& status) {
  // A message travels percent-encoded in 8 KiB of metadata; past that, the client would get neither
  // the message nor the code.
  constexpr size_t kLongest = 2400;
  std::string message = MessageOf(status);
  if (message.size() > kLongest) {
    message.resize(kLongest);
    while (!IsUtf8(message)) message.pop_back();
    message += "...";
  }
  return {static_cast<grpc::StatusCode>(status.code()), message};
}

template <typename Response>
grpc::Status Reply(absl::StatusOr<Response> answer, Response* response) {
  if (!answer.ok()) return ToGrpc(answer.status());
  *response = *std::move(answer);
  return grpc::Status::OK;
}

}  // namespace kernelgraph::server
