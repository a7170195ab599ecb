#include <absl/cleanup/cleanup.h>
#include <absl/time/clock.h>

#include <atomic>

#include "base/strings.h"
#include "kernelgraph/v1/worker.grpc.pb.h"
#include "server/ops/events.h"
#include "server/pool/pool.h"
#include "server/rpc/services.h"

namespace kernelgraph::server {
namespace {

absl::Status CheckWorker(const v1::Worker& worker) {
  if (worker.id().empty() || worker.devices().empty() || Trim(worker.host()).empty() ||
      Trim(worker.host()) != worker.host()) {
    return InvalidArgument("a worker needs an id, devices, and a host with no spaces around its name");
  }
  return absl::OkStatus();
}

// A worker speaks only for the job that it holds.
absl::Status CheckReceipt(const Batch& batch, const v1::Job& job) {
  if (!batch.refused.empty()) return InvalidArgument("{}", batch.refused.front().ToString());
  const ontology::ReceiptFile& file = *batch.receipts.front().file;
  const auto is_of_job = [&](const ontology::Row& row) {
    return row.kernel == job.kernel() && row.origin->host == job.host() && row.origin->sha == job.build() &&
           row.detail().revision == job.revision();
  };
  if (file.build == job.build() && !file.rows.empty() && std::ranges::all_of(file.rows, is_of_job))
    return absl::OkStatus();
  return InvalidArgument("the receipt is not of the kernel, revision, host and build of job {}", job.id());
}

class WorkerService final : public v1::WorkerService::Service {
 public:
  explicit WorkerService(Catalog& catalog) : catalog_(catalog), pool_(*catalog.pool()) {}

  grpc::Status Attend(grpc::ServerContext* /*context*/,
                      grpc::ServerReaderWriter<v1::AttendResponse, v1::AttendRequest>* stream) override {
    return ToGrpc(HearHeartbeats(*stream));
  }

  grpc::Status Lease(grpc::ServerContext* context, const v1::LeaseRequest* request,
                     v1::LeaseResponse* response) override {
    return Reply(Assign(*context, *request), response);
  }

  grpc::Status Complete(grpc::ServerContext* /*context*/, const v1::CompleteRequest* request,
                        v1::CompleteResponse* response) override {
    const absl::StatusOr<bool> accepted =
        request->has_receipt() ? pool_.queue.Finish(request->lease(),
                                                    [&](StoredJob& done) {
                                                      done.job.set_note(request->note());
                                                      return StoreReceipt(request->receipt(), done);
                                                    })
                               : pool_.queue.EndWithoutReceipt(*request);
    response->set_accepted(accepted.value_or(false));
    return ToGrpc(accepted.status());
  }

 private:
  absl::Status HearHeartbeats(grpc::ServerReaderWriter<v1::AttendResponse, v1::AttendRequest>& stream) {
    const uint64_t attendance = ++attendances_;
    v1::Worker worker;
    const absl::Cleanup leave = [&] {
      pool_.roster.Leave(worker.id(), attendance);
      if (!worker.id().empty())
        LogEvent(Severity::kInfo, "a worker has left",
                 {{"host", worker.host()}, {"machine", worker.machine()}});
    };
    // Several heartbeats may be late before a lease ends.
    constexpr int kHeartbeatsInLease = 5;
    v1::AttendResponse response;
    response.set_interval_ms(static_cast<uint32_t>(absl::ToInt64Milliseconds(
        std::min(pool_.queue.lease_time() / kHeartbeatsInLease, absl::Seconds(2)))));
    for (v1::AttendRequest request; stream.Read(&request); stream.Write(response)) {
      if (pool_.queue.stopped()) return absl::UnavailableError("the server is stopping");
      if (worker.id().empty()) {
        KG_RETURN_IF_ERROR(CheckWorker(request.worker()));
        LogEvent(Severity::kInfo, "a worker attends",
                 {{"host", request.worker().host()}, {"machine", request.worker().machine()}});
      } else if (request.has_worker() &&
                 (request.worker().id() != worker.id() || request.worker().host() != worker.host())) {
        return InvalidArgument("a worker cannot change its id or host");
      }
      if (request.has_worker()) worker = request.worker();
      *request.mutable_worker() = worker;
      pool_.roster.Hear(request, attendance);
    }
    return absl::OkStatus();
  }

  absl::Status LoadBundle(const std::string& digest, v1::Bundle& bundle) {
    KG_ASSIGN_OR_RETURN(DeclarationDocuments documents, catalog_.sets().Documents(digest));
    ontology::Document& document = documents.begin()->second;
    bundle.mutable_manifest()->set_name(document.name);
    bundle.mutable_manifest()->set_content(std::move(document.bytes));
    for (auto& [path, bytes] : document.dependencies) {
      v1::File& file = *bundle.add_files();
      file.set_name(path);
      file.set_content(std::move(bytes));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<v1::LeaseResponse> Assign(const grpc::ServerContext& context,
                                           const v1::LeaseRequest& request) {
    constexpr absl::Duration kLongestWait = absl::Seconds(20);
    KG_ASSIGN_OR_RETURN(
        const std::optional<StoredJob> taken,
        pool_.queue.Lease(request, absl::Now() + kLongestWait, [&] { return context.IsCancelled(); }));
    v1::LeaseResponse response;
    if (!taken) return response;
    const storage::JobDetail& detail = taken->detail;
    response.set_lease(detail.lease());
    *response.mutable_job() = taken->job;
    response.set_seed(detail.seed());
    response.set_ratio_limit(detail.ratio_limit());
    KG_RETURN_IF_ERROR(LoadBundle(detail.bundle(), *response.mutable_probe()));
    if (!detail.baseline_bundle().empty())
      KG_RETURN_IF_ERROR(LoadBundle(detail.baseline_bundle(), *response.mutable_baseline()));
    return response;
  }

  absl::Status StoreReceipt(const std::string& receipt, StoredJob& done) {
    Batch batch;
    KG_RETURN_IF_ERROR(batch.Add({fmt::format("jobs/{}.json", done.job.id()), receipt}, ""));
    KG_RETURN_IF_ERROR(CheckReceipt(batch, done.job));
    v1::IngestOptions options;
    options.set_writer("worker " + done.job.worker());
    return catalog_.ForWriting(done.job.project()).Ingest(std::move(batch), options, &done).status();
  }

  Catalog& catalog_;
  Pool& pool_;
  std::atomic<uint64_t> attendances_ = 0;
};

}  // namespace

std::unique_ptr<grpc::Service> NewWorkerService(Catalog& catalog) {
  return std::make_unique<WorkerService>(catalog);
}

}  // namespace kernelgraph::server
