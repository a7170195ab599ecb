#include "server/worker/worker.h"

#include <absl/synchronization/mutex.h>
#include <absl/synchronization/notification.h>
#include <absl/time/clock.h>
#include <grpcpp/channel.h>

#include <random>
#include <set>
#include <stop_token>
#include <thread>

#include "base/parallel.h"
#include "base/status.h"
#include "kernelgraph/v1/worker.grpc.pb.h"
#include "kernels/backends/shared/compile_cache.h"
#include "server/ops/events.h"
#include "server/worker/job_runner.h"

namespace kernelgraph::server {
namespace {

// How long a report, or a worker that is to stop, waits for the server.
constexpr absl::Duration kPatienceWithServer = absl::Seconds(20);

// Growing pauses, at random within a half, so that a fleet does not come back in step.
class Backoff {
 public:
  void Reset() { pause_ = kFirst; }

  absl::Duration Next() {
    const absl::Duration pause = pause_ * std::uniform_real_distribution(0.5, 1.0)(random_);
    pause_ = std::min(pause_ * 2, kLongest);
    return pause;
  }

 private:
  static constexpr absl::Duration kFirst = absl::Milliseconds(50);
  static constexpr absl::Duration kLongest = absl::Seconds(3);

  std::minstd_rand random_{std::random_device()()};
  absl::Duration pause_ = kFirst;
};

void LimitTo(absl::Duration time, grpc::ClientContext& call) {
  call.set_deadline(absl::ToChronoTime(absl::Now() + time));
}

// To ask again would not help.
bool IsDenial(const grpc::Status& status) {
  return status.error_code() == grpc::UNAUTHENTICATED || status.error_code() == grpc::PERMISSION_DENIED;
}

class WorkerThreads final : public Worker {
 public:
  WorkerThreads(v1::Worker self, ServerLink link)
      : link_(std::move(link)), stub_(v1::WorkerService::NewStub(link_.channel)), self_(std::move(self)) {}

  ~WorkerThreads() override {
    Update([](v1::Worker& self) { self.set_draining(true); });
    draining_.Notify();
    EndDeviceThreads();
    done_.Notify();
    Update([](v1::Worker&) {});
  }

  absl::Status StartThreads(const WorkerOptions& options, const std::function<bool()>& is_stopping) {
    KG_ASSIGN_OR_RETURN(kernels::ProbeOptions probing, ProbeOptionsFor(self_.host(), options.policy_file));
    std::vector<absl::Status> proofs(self_.devices_size());
    for (const v1::Worker::Device& device : self_.devices()) {
      probing.backend = kernels::ParseBackend(device.environment().backend());
      probing.device_index = device.index();
      runners_.emplace_back(probing, options.lock_file,
                            [this, is_stopping] { return draining_.HasBeenNotified() || is_stopping(); });
    }
    ParallelFor(runners_.size(), [&](size_t device) { proofs[device] = runners_[device].ProveDevice(); });
    for (int device = 0; device < self_.devices_size(); ++device) {
      KG_RETURN_IF_ERROR(proofs[device]);
      NoteFault(device);
    }
    if (std::ranges::none_of(runners_, [](const JobRunner& runner) { return runner.fault().empty(); })) {
      return absl::UnavailableError(runners_.empty()
                                        ? "this machine has no " + kernels::DefaultBackendTitles() + " device"
                                        : runners_.front().fault());
    }
    heartbeat_thread_ = std::jthread([this](const std::stop_token& stop) { AttendUntilDone(stop); });
    pruning_thread_ = std::jthread(
        [this, folder = probing.cache_folder, mib = options.cache_mib] { PruneUntilDone(folder, mib); });
    for (int device = 0; device < std::ssize(runners_); ++device)
      device_threads_.emplace_back([this, device] { TakeJobs(device, impatience_.get_token()); });
    return absl::OkStatus();
  }

 private:
  // The server answers a draining worker's calls for a lease. To cancel one at once could strand a job that
  // is on its way, so that is the last resort.
  void EndDeviceThreads() {
    absl::Notification ended;
    const std::jthread timer([&] {
      if (!ended.WaitForNotificationWithTimeout(kPatienceWithServer)) impatience_.request_stop();
    });
    device_threads_.clear();
    ended.Notify();
  }

  // The server hears of it at once.
  void Update(const std::function<void(v1::Worker&)>& change) {
    const absl::MutexLock lock(&mutex_);
    change(self_);
    has_news_ = true;
  }

  void NoteFault(int device) {
    const std::string& fault = runners_[device].fault();
    if (fault.empty()) return;
    LogEvent(Severity::kError, "a device takes no more work",
             {{"device", int64_t{device}}, {"error", fault}});
    Update([&](v1::Worker& self) { self.mutable_devices(device)->set_fault(fault); });
  }

  void PruneUntilDone(const std::filesystem::path& cache_folder, int64_t limit_mib) const {
    do {
      if (const uint64_t freed = kernels::PruneCache(cache_folder, limit_mib << 20); freed > 0)
        LogEvent(Severity::kInfo, "pruned the cache", {{"freed_bytes", freed}});
    } while (!done_.WaitForNotificationWithTimeout(absl::Minutes(10)));
  }

  void AttendUntilDone(const std::stop_token& stop) {
    Backoff backoff;
    bool was_attending = true;
    do {
      grpc::ClientContext call;
      const std::stop_callback cancel(stop, [&] { call.TryCancel(); });
      const auto stream = stub_->Attend(&call);
      Update([](v1::Worker&) {});
      v1::AttendResponse answer;
      for (bool first = true;
           !done_.HasBeenNotified() && stream->Write(NextHeartbeat(answer)) && stream->Read(&answer);
           first = false) {
        if (first) LogEvent(Severity::kInfo, "attending");
        if (!was_heard_.HasBeenNotified()) was_heard_.Notify();
        was_attending = true;
        backoff.Reset();
      }
      stream->WritesDone();
      const grpc::Status status = stream->Finish();
      if (IsDenial(status))
        return link_.on_denial({static_cast<absl::StatusCode>(status.error_code()), status.error_message()});
      if (!done_.HasBeenNotified() && std::exchange(was_attending, false)) {
        LogEvent(Severity::kWarning, "no contact with the server",
                 {{"error", link_.diagnose().value_or(status.error_message())}});
      }
    } while (!done_.WaitForNotificationWithTimeout(backoff.Next()));
  }

  v1::AttendRequest NextHeartbeat(const v1::AttendResponse& last_answer) {
    const absl::MutexLock lock(&mutex_);
    mutex_.AwaitWithTimeout(absl::Condition(&has_news_), absl::Milliseconds(last_answer.interval_ms()));
    v1::AttendRequest heartbeat;
    if (std::exchange(has_news_, false)) *heartbeat.mutable_worker() = self_;
    heartbeat.mutable_leases()->Add(leases_.begin(), leases_.end());
    return heartbeat;
  }

  void TakeJobs(int device, const std::stop_token& stop) {
    v1::LeaseRequest request;
    request.set_worker_id(id_);
    request.set_device(device);
    Backoff backoff;
    while (!draining_.HasBeenNotified() && runners_[device].fault().empty()) {
      // The server gives no lease to a worker that it has not heard of.
      if (!was_heard_.WaitForNotificationWithTimeout(absl::Milliseconds(100))) continue;
      grpc::ClientContext call;
      LimitTo(absl::Minutes(2), call);
      const std::stop_callback cancel(stop, [&] { call.TryCancel(); });
      v1::LeaseResponse assignment;
      if (!stub_->Lease(&call, request, &assignment).ok()) {
        draining_.WaitForNotificationWithTimeout(backoff.Next());
        continue;
      }
      backoff.Reset();
      if (assignment.lease().empty()) continue;
      const v1::CompleteRequest outcome = RunJob(device, assignment);
      if (outcome.returned()) runners_[device].AwaitLock();
      // So that another worker gets the job, before this one has used up its attempts.
      if (outcome.has_fault()) draining_.WaitForNotificationWithTimeout(absl::Seconds(2));
    }
  }

  v1::CompleteRequest RunJob(int device, const v1::LeaseResponse& assignment) {
    const v1::Job& job = assignment.job();
    const absl::Time began = absl::Now();
    LogEvent(Severity::kInfo, "job started",
             {{"job", job.id()},
              {"project", job.project()},
              {"kernel", job.kernel()},
              {"device", int64_t{device}}});
    {
      const absl::MutexLock lock(&mutex_);
      leases_.insert(assignment.lease());
    }
    v1::CompleteRequest outcome = runners_[device].Run(assignment);
    NoteFault(device);
    const std::string trouble = outcome.fault() + outcome.error() + outcome.refusal();
    LogEvent(trouble.empty() ? Severity::kInfo : Severity::kWarning, "job ended",
             {{"job", job.id()},
              {"duration_ms", absl::ToInt64Milliseconds(absl::Now() - began)},
              {"result", Report(outcome)},
              {"error", trouble}});
    const absl::MutexLock lock(&mutex_);
    leases_.erase(assignment.lease());
    return outcome;
  }

  // Tries for as long as the server is away, but not for long once the worker is to stop.
  std::string Report(v1::CompleteRequest outcome) {
    Backoff backoff;
    for (absl::Time give_up = absl::InfiniteFuture(); absl::Now() < give_up; absl::SleepFor(backoff.Next())) {
      if (draining_.HasBeenNotified()) give_up = std::min(give_up, absl::Now() + kPatienceWithServer);
      grpc::ClientContext call;
      LimitTo(kPatienceWithServer, call);
      v1::CompleteResponse response;
      const grpc::Status status = stub_->Complete(&call, outcome, &response);
      if (status.ok()) return response.accepted() ? "reported" : "its lease had ended";
      if (IsDenial(status)) break;
      if (status.error_code() == grpc::INVALID_ARGUMENT)
        outcome.set_error("the server refused the result: " + status.error_message());
    }
    return "could not be reported";
  }

  const ServerLink link_;
  const std::unique_ptr<v1::WorkerService::Stub> stub_;
  absl::Mutex mutex_;
  v1::Worker self_ ABSL_GUARDED_BY(mutex_);
  bool has_news_ ABSL_GUARDED_BY(mutex_) = false;
  std::set<std::string> leases_ ABSL_GUARDED_BY(mutex_);
  const std::string id_ = self_.id();
  absl::Notification was_heard_;
  absl::Notification draining_;
  absl::Notification done_;
  std::stop_source impatience_;
  std::vector<JobRunner> runners_;
  std::jthread heartbeat_thread_;
  std::jthread pruning_thread_;
  std::vector<std::jthread> device_threads_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Worker>> Worker::Start(const WorkerOptions& options, ServerLink link,
                                                      const std::function<bool()>& is_stopping) {
  if (const std::set named(options.backends.begin(), options.backends.end());
      named.contains("interpreter") && named.size() > 1)
    return InvalidArgument(
        "the interpreter cannot stand for a host that has a device; give it a worker and a --host of its "
        "own");
  KG_ASSIGN_OR_RETURN(v1::Worker self, DescribeThisMachine(options));
  for (const v1::Worker::Device& device : self.devices()) {
    LogEvent(Severity::kInfo, "found a device",
             {{"host", self.host()},
              {"backend", device.environment().backend()},
              {"model", device.environment().device()}});
  }
  auto worker = std::make_unique<WorkerThreads>(std::move(self), std::move(link));
  KG_RETURN_IF_ERROR(worker->StartThreads(options, is_stopping));
  return worker;
}

}  // namespace kernelgraph::server
