// The queue's rules as clients see them, with the test in the place of the workers.
#include <absl/strings/escaping.h>
#include <grpcpp/grpcpp.h>

#include "kernelgraph/v1/ingest.grpc.pb.h"
#include "kernelgraph/v1/jobs.grpc.pb.h"
#include "kernelgraph/v1/query.grpc.pb.h"
#include "kernelgraph/v1/worker.grpc.pb.h"
#include "server/fixtures.h"
#include "server/pool/pool.h"
#include "server/rpc/call_authorizer.h"

namespace kernelgraph::server {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

const std::string kBuildA(40, 'a');
const std::string kBuildB(40, 'b');

constexpr const char* kManifest = R"(schema: kernelgraph-probe/v1
kernel: {}
entry: k
opencl: k.cl
requires: [{}]
params: [{{name: y, type: uint*, length: n}}, {{name: n, type: int}}]
launch: {{items: n, group: 32}}
cases: [{{sizes: {{n: 1}}, expect: {{y: [1]}}}}]
)";

struct Checkout {
  std::string kernels = "a";  // a letter each
  std::string hosts = "[one]";
  std::string capability;  // that they require
};

// What a worker reports of a job.
struct Measurement {
  explicit Measurement(const v1::LeaseResponse& leased)
      : lease(leased.lease()), job(leased.job()), build(job.build()) {}

  std::string lease;
  v1::Job job;
  std::string build;  // of the file; the job has that of the row
  std::string findings;
};

class JobQueueTest : public testing::Test {
 protected:
  JobQueueTest() {
    grpc::ServerBuilder builder;
    for (const auto& service : services_) builder.RegisterService(service.get());
    server_ = builder.BuildAndStart();
    channel_ = server_->InProcessChannel({});
  }

  template <typename Stub, typename Request, typename Response>
  absl::StatusOr<Response> Ask(grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Response*),
                               const std::string& request) {
    grpc::ClientContext call;
    Response response;
    const grpc::Status status = (Stub(channel_).*method)(&call, FromText<Request>(request), &response);
    if (!status.ok())
      return absl::Status(static_cast<absl::StatusCode>(status.error_code()), status.error_message());
    return response;
  }

  void Send(const Checkout& checkout, const std::string& build) {
    grpc::ClientContext call;
    v1::IngestResponse stored;
    const auto stream = v1::IngestService::Stub(channel_).Ingest(&call, &stored);
    const auto write = [&](const std::string& part) { stream->Write(FromText<v1::IngestRequest>(part)); };
    const auto write_file = [&](const char* part, const std::string& name, const std::string& content) {
      write(fmt::format("{} {{ name: '{}' content: '{}' }}", part, name, absl::CEscape(content)));
    };
    write("options { replace_declarations: true build: '" + build + "' }");
    write_file("document", "kernelgraph.yaml", "schema: kernelgraph/v1\nhosts: " + checkout.hosts);
    for (const char kernel : checkout.kernels) {
      write_file("document", fmt::format("{}.probe.yaml", kernel),
                 fmt::format(kManifest, kernel, checkout.capability));
      write_file("dependency", "k.cl", "kernel void k(global uint* y, int n) { y[0] = 1; }");
    }
    write("commit {}");
    stream->WritesDone();
    ASSERT_EQ(stream->Finish().error_message(), "");
  }

  void Submit(const Checkout& checkout = {}, const std::string& build = kBuildA) {
    Send(checkout, build);
    Unwrap(Ask(&v1::JobService::Stub::Submit, "gate { scope { build: '" + build + "' } }"));
  }

  v1::GateResponse Gate(const std::string& build = kBuildA) {
    return Unwrap(Ask(&v1::QueryService::Stub::Gate, "scope { build: '" + build + "' }"));
  }

  // Of the worst cell of a gate that is unproven.
  std::string WhyUnproven(const std::string& build = kBuildA) {
    const v1::GateResponse gate = Gate(build);
    EXPECT_EQ(gate.exit_code(), 2);
    return gate.cells().empty() ? "" : gate.cells(0).reason();
  }

  // Oldest first.
  std::vector<v1::Job> Jobs(const std::string& filter = "") {
    const v1::ListJobsResponse listed = Unwrap(Ask(&v1::JobService::Stub::ListJobs, filter));
    return {listed.jobs().rbegin(), listed.jobs().rend()};
  }

  void Attend(v1::AttendRequest heartbeat = Heartbeat("w"), const std::string& lease = "") {
    if (!lease.empty()) heartbeat.add_leases(lease);
    ASSERT_EQ(Outcome(pool_.registry.RecordHeartbeat(heartbeat, 1)), "ok");
  }

  // Only where there is a job for the worker, since the call would wait for one.
  v1::LeaseResponse Lease(const std::string& worker = "w") {
    return Unwrap(Ask(&v1::WorkerService::Stub::Lease, "worker_id: '" + worker + "'"));
  }

  bool GetsJob() {
    const auto once = [tries = std::make_shared<int>()] { return (*tries)++ == 0; };
    return Unwrap(pool_.queue.Lease(FromText<v1::LeaseRequest>("worker_id: 'w'"), once)).has_value();
  }

  // Whether it was accepted.
  absl::StatusOr<bool> End(const std::string& lease, const std::string& outcome) {
    KG_ASSIGN_OR_RETURN(const v1::CompleteResponse response,
                        Ask(&v1::WorkerService::Stub::Complete, "lease: '" + lease + "' " + outcome));
    return response.accepted();
  }

  absl::StatusOr<bool> Complete(const Measurement& measured) {
    const v1::Job& job = measured.job;
    return End(measured.lease,
               fmt::format(
                   R"(receipt: '{{"schema": "apr-kernel-receipt/v1", "sha": "{}", "rows": [{{"sha": "{}",'
      '"kernel": "{}", "host": "{}", "revision": "{}", "case": "parity", "findings": [{}],'
      '"environment": {{"device": "card", "backend": "opencl", "driver": "1"}}}}]}}')",
                   measured.build, job.build(), job.kernel(), job.host(), job.revision(), measured.findings));
  }

  void Wait(absl::Duration time, absl::Time listening_since = absl::InfinitePast()) {
    clock_.Advance(time);
    ASSERT_EQ(Outcome(pool_.queue.Sweep(listening_since, clock_.Steady())), "ok");
  }

  FakeClock clock_;
  const ScratchFolder folder_ = Unwrap(ScratchFolder::Create());
  const std::unique_ptr<Catalog> catalog_ = Unwrap(Catalog::Open({folder_.path()}, kLeaseTime, {}, clock_));
  Pool& pool_ = *catalog_->pool();
  access::Authenticator authenticator_{catalog_->log(), 1'000'000};
  const CallAuthorizer authorizer_{*catalog_, authenticator_};
  const std::array<std::unique_ptr<grpc::Service>, 4> services_ = {
      NewIngestService(authorizer_), NewJobService(authorizer_), NewQueryService(authorizer_),
      NewWorkerService(authorizer_)};
  std::unique_ptr<grpc::Server> server_;
  std::shared_ptr<grpc::Channel> channel_;
};

TEST_F(JobQueueTest, ALeaseLastsAsLongWhenTheClockIsSet) {
  Submit();
  Attend();
  const std::string lease = Lease().lease();
  for (const absl::Duration error : {absl::Hours(1), absl::Hours(-1)}) {
    Attend(Heartbeat("w"), lease);
    clock_.SetOffBy(error);
    Wait(kLeaseTime);
    EXPECT_EQ(Jobs()[0].state(), v1::Job::STATE_RUNNING);
  }
  Wait(absl::Milliseconds(1));
  EXPECT_EQ(Jobs()[0].state(), v1::Job::STATE_QUEUED);
}

TEST_F(JobQueueTest, AResultAfterItsLeaseDoesNoHarm) {
  Submit();
  Attend();
  Measurement late(Lease());
  late.findings = R"("mismatch")";
  Wait(kLeaseTime);
  EXPECT_EQ(Jobs()[0].state(), v1::Job::STATE_RUNNING);
  Wait(absl::Milliseconds(1));
  EXPECT_EQ(Jobs()[0].state(), v1::Job::STATE_QUEUED);
  Attend(Heartbeat("w"), late.lease);
  const Measurement timely(Lease());
  EXPECT_FALSE(Unwrap(Complete(late)));
  EXPECT_TRUE(Unwrap(Complete(timely)));
  EXPECT_FALSE(Unwrap(Complete(timely)));
  EXPECT_EQ(Gate().verdict(), v1::VERDICT_PROVEN);
  EXPECT_EQ(Gate().stats().receipt_files(), 1);
}

TEST_F(JobQueueTest, OnlyItsHoldersHeartbeatsKeepALease) {
  Submit();
  Attend();
  const std::string lease = Lease().lease();
  for (int beat = 0; beat < 10; ++beat) {
    Wait(kLeaseTime);
    Attend(Heartbeat("w"), lease);
  }
  Wait(kLeaseTime);
  EXPECT_EQ(Jobs()[0].state(), v1::Job::STATE_RUNNING);
  Attend();
  Attend(Heartbeat("other"), lease);
  Wait(absl::Seconds(1));
  EXPECT_THAT(Jobs()[0].note(), HasSubstr("attempt 1 of 5 failed on w:0: the worker was lost"));
}

TEST_F(JobQueueTest, AnOutageOfTheServerEndsNoLease) {
  Submit();
  Attend();
  Lease();
  const absl::Time back = clock_.Steady() + absl::Hours(1);
  Wait(absl::Hours(1) + kLeaseTime, back);
  EXPECT_EQ(Jobs()[0].state(), v1::Job::STATE_RUNNING);
  Wait(absl::Seconds(1), back);
  EXPECT_EQ(Jobs()[0].state(), v1::Job::STATE_QUEUED);
}

TEST_F(JobQueueTest, ADeviceThatAsksAgainHasLostItsJob) {
  Submit();
  Attend();
  const Measurement lost(Lease());
  EXPECT_EQ(Lease().job().attempts(), 2);
  EXPECT_FALSE(Unwrap(Complete(lost)));
}

TEST_F(JobQueueTest, AWorkerSpeaksOnlyForItsJob) {
  Submit();
  EXPECT_TRUE(absl::IsFailedPrecondition(Ask(&v1::WorkerService::Stub::Lease, "worker_id: 'w'").status()));
  Attend();
  const Measurement honest(Lease());
  std::vector<Measurement> forged(4, honest);
  forged[0].job.set_kernel("b");
  forged[1].job.set_host("two");
  forged[2].job.clear_revision();
  forged[3].job.set_build(kBuildB);
  for (const Measurement& one : forged)
    EXPECT_THAT(Outcome(Complete(one)), HasSubstr("is not of the kernel"));
  EXPECT_TRUE(Unwrap(Complete(honest)));
}

TEST_F(JobQueueTest, FaultsOfMachinesAreRetriedFiveTimes) {
  Submit();
  Attend();
  // A job that was not begun costs no attempt.
  Unwrap(End(Lease().lease(), "returned: true"));
  for (int attempt = 0; attempt < 5; ++attempt) Unwrap(End(Lease().lease(), "fault: 'out of memory'"));
  EXPECT_FALSE(GetsJob());
  EXPECT_THAT(WhyUnproven(), HasSubstr("could not run: attempt 5 of 5 failed on w:0: out of memory"));
}

TEST_F(JobQueueTest, AnErrorOfTheProbeIsNotRetried) {
  Submit();
  Attend();
  Unwrap(End(Lease().lease(), "error: 'the reference crashed'"));
  EXPECT_FALSE(GetsJob());
  EXPECT_THAT(WhyUnproven(), HasSubstr("job 1 could not run: the reference crashed"));
}

TEST_F(JobQueueTest, EqualRequestsShareAJobUntilAllHaveCancelled) {
  const auto cancel = [&](const std::string& build) {
    return Unwrap(Ask(&v1::JobService::Stub::CancelJobs, "build: '" + build + "'")).cancelled_size();
  };
  for (const std::string& build : {kBuildA, kBuildA, kBuildB}) Submit({}, build);
  ASSERT_EQ(Jobs().size(), 1);
  EXPECT_THAT(Jobs()[0].waiting_builds(), ElementsAre(kBuildA, kBuildB));
  EXPECT_EQ(cancel(kBuildA), 0);
  Attend();
  const Measurement unwanted(Lease());
  EXPECT_EQ(cancel(kBuildB), 1);
  EXPECT_FALSE(Unwrap(Complete(unwanted)));
  EXPECT_THAT(WhyUnproven(kBuildB), HasSubstr("job 1 was cancelled"));

  for (const std::string& build : {kBuildA, kBuildB}) Submit({}, build);
  Unwrap(Complete(Measurement(Lease())));
  for (const std::string& build : {kBuildA, kBuildB}) EXPECT_EQ(Gate(build).verdict(), v1::VERDICT_PROVEN);
}

TEST_F(JobQueueTest, BuildsTakeTurns) {
  Submit({.kernels = "abcd"}, kBuildA);
  Submit({.kernels = "xy"}, kBuildB);
  Attend();
  const auto note = [](const char* text) { return testing::Property(&v1::Job::note, text); };
  EXPECT_THAT(Jobs("build: '" + kBuildB + "'"), ElementsAre(note("behind 1 job"), note("behind 3 jobs")));
  std::string order;
  for (int job = 0; job < 6; ++job) {
    const Measurement measured(Lease());
    order += measured.job.kernel();
    Unwrap(Complete(measured));
  }
  EXPECT_EQ(order, "axbycd");
}

TEST_F(JobQueueTest, JobsAreListedNewestFirstInPages) {
  Submit({.kernels = "abcdxy"});
  const v1::ListJobsResponse first = Unwrap(Ask(&v1::JobService::Stub::ListJobs, "page_size: 4"));
  const v1::ListJobsResponse rest =
      Unwrap(Ask(&v1::JobService::Stub::ListJobs, "page_token: '" + first.next_page_token() + "'"));
  const auto id = [](uint64_t number) { return testing::Property(&v1::Job::id, number); };
  EXPECT_THAT(first.jobs(), ElementsAre(id(6), id(5), id(4), id(3)));
  EXPECT_THAT(rest.jobs(), ElementsAre(id(2), id(1)));
}

TEST_F(JobQueueTest, AnotherDriverMakesReusedEvidenceStale) {
  Submit();
  Attend();
  Unwrap(Complete(Measurement(Lease())));
  pool_.registry.Leave("w", 1);
  EXPECT_FALSE(Unwrap(Ask(&v1::JobService::Stub::ListWorkers, "")).workers(0).online());
  Send({}, kBuildB);
  EXPECT_EQ(Gate(kBuildB).verdict(), v1::VERDICT_PROVEN);
  Attend(Heartbeat("upgraded", "", "2"));
  EXPECT_THAT(WhyUnproven(kBuildB), HasSubstr(R"(driver "1" is now "2")"));
}

TEST_F(JobQueueTest, ACapabilityThatWasNeverProbedPermitsNothing) {
  Submit({.capability = "float64"});
  EXPECT_THAT(WhyUnproven(), HasSubstr("no worker was ever seen for one"));
  Attend();
  EXPECT_THAT(WhyUnproven(), HasSubstr("is queued: `float64` is unknown on one"));
  EXPECT_FALSE(GetsJob());
}

TEST_F(JobQueueTest, AMeasuredDefectOutranksTheDevicesOwnYes) {
  Attend(Heartbeat("w", R"(
      capabilities { name: 'float64' kind: 'device-optional' available: true evidence: 'measured' }
      capabilities { name: 'float64' kind: 'toolchain-semantic' why: 'doubles are computed as floats'
                     evidence: 'measured' provenance: 'card, compiler 9' })"));
  Submit({.capability = "float64"});
  EXPECT_THAT(WhyUnproven(),
              AllOf(HasSubstr("unavailable on one (toolchain-semantic): doubles are computed as floats"),
                    HasSubstr("card, compiler 9")));
  EXPECT_THAT(Jobs(), IsEmpty());
}

TEST_F(JobQueueTest, AJobWaitsForADeviceOfTheDeclaredClass) {
  Attend();
  Submit({.hosts = "{one: {device: 'H100*'}, two: {backend: cuda}}"});
  EXPECT_FALSE(GetsJob());
  const v1::GateResponse gate = Gate();
  EXPECT_EQ(gate.exit_code(), 2);
  std::map<std::string, v1::Cell> parity;
  for (const v1::Cell& cell : gate.cells()) {
    if (cell.check() == v1::CHECK_PARITY) parity[cell.host()] = cell;
  }
  EXPECT_EQ(parity.size(), 2);
  EXPECT_EQ(parity["one"].state(), v1::STATE_MISSING);
  EXPECT_THAT(parity["one"].reason(), HasSubstr(R"(its worker has "card" on opencl, which is not what)"));
  EXPECT_EQ(parity["two"].state(), v1::STATE_UNSUPPORTED);
  EXPECT_THAT(Jobs(), ElementsAre(testing::Property(&v1::Job::host, "one")));
}

TEST_F(JobQueueTest, AJobEndsOnceTheOnlyAbleWorkerIsGone) {
  Attend(Heartbeat("able", "capabilities { name: 'float64' available: true }"));
  Submit({.capability = "float64"});
  pool_.registry.Leave("able", 1);
  // It may be about to reconnect.
  clock_.Advance(kLeaseTime - absl::Seconds(2));
  Attend(Heartbeat("w", "capabilities { name: 'float64' why: 'too old' }"));
  Wait(absl::Seconds(1));
  EXPECT_EQ(Jobs()[0].state(), v1::Job::STATE_QUEUED);
  Wait(absl::Seconds(1));
  EXPECT_EQ(Jobs()[0].state(), v1::Job::STATE_REFUSED);
  EXPECT_THAT(Jobs()[0].note(), HasSubstr("too old"));
}

}  // namespace
}  // namespace kernelgraph::server
