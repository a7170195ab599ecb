#include "kernelgraph/v1/jobs.grpc.pb.h"
#include "server/pool/pool.h"
#include "server/rpc/convert.h"
#include "server/rpc/job_queries.h"
#include "server/rpc/pool_queries.h"
#include "server/rpc/services.h"

namespace kernelgraph::server {
namespace {

class JobService final : public v1::JobService::Service {
 public:
  explicit JobService(Catalog& catalog) : catalog_(catalog), pool_(*catalog.pool()) {}

  grpc::Status Submit(grpc::ServerContext* /*context*/, const v1::SubmitRequest* request,
                      v1::SubmitResponse* response) override {
    return Reply(SubmitJobs(catalog_, *request), response);
  }

  grpc::Status WatchJobs(grpc::ServerContext* context, const v1::WatchJobsRequest* request,
                         grpc::ServerWriter<v1::WatchJobsResponse>* stream) override {
    return ToGrpc(Watch(*context, *request, *stream));
  }

  grpc::Status ListJobs(grpc::ServerContext* /*context*/, const v1::ListJobsRequest* request,
                        v1::ListJobsResponse* response) override {
    return Reply(Answer(catalog_, *request), response);
  }

  grpc::Status CancelJobs(grpc::ServerContext* /*context*/, const v1::CancelJobsRequest* request,
                          v1::CancelJobsResponse* response) override {
    return Reply(Cancel(*request), response);
  }

  grpc::Status ListWorkers(grpc::ServerContext* /*context*/, const v1::ListWorkersRequest* request,
                           v1::ListWorkersResponse* response) override {
    return Reply(Answer(catalog_, *request), response);
  }

 private:
  absl::Status Watch(const grpc::ServerContext& context, const v1::WatchJobsRequest& request,
                     grpc::ServerWriter<v1::WatchJobsResponse>& stream) const {
    KG_ASSIGN_OR_RETURN(const std::string project, ProjectName(request.project()));
    std::set<uint64_t> open(request.jobs().begin(), request.jobs().end());
    for (uint64_t version = 0; !open.empty();) {
      if (context.IsCancelled()) return absl::CancelledError("the client has left");
      KG_ASSIGN_OR_RETURN(std::vector<v1::Job> changed,
                          pool_.queue.Changes(project, std::vector(open.begin(), open.end()), version));
      v1::WatchJobsResponse response;
      for (v1::Job& job : changed) {
        if (HasEnded(job)) open.erase(job.id());
        *response.add_jobs() = std::move(job);
        if (response.jobs_size() == kMaxListed) stream.Write(std::exchange(response, {}));
      }
      if (!response.jobs().empty()) stream.Write(response);
    }
    return absl::OkStatus();
  }

  absl::StatusOr<v1::CancelJobsResponse> Cancel(const v1::CancelJobsRequest& request) {
    if (request.jobs().empty() && request.build().empty())
      return InvalidArgument("name the jobs to cancel, or a build");
    KG_ASSIGN_OR_RETURN(const std::string project, ProjectName(request.project()));
    KG_ASSIGN_OR_RETURN(const std::string build, BuildOf(catalog_, project, request.build()));
    KG_ASSIGN_OR_RETURN(
        const std::vector<uint64_t> cancelled,
        pool_.queue.Cancel(project, std::vector(request.jobs().begin(), request.jobs().end()), build));
    v1::CancelJobsResponse response;
    response.mutable_cancelled()->Add(cancelled.begin(), cancelled.end());
    return response;
  }

  Catalog& catalog_;
  Pool& pool_;
};

}  // namespace

std::unique_ptr<grpc::Service> NewJobService(Catalog& catalog) {
  return std::make_unique<JobService>(catalog);
}

}  // namespace kernelgraph::server
