#include <algorithm>

#include "base/status.h"
#include "base/strings.h"
#include "cli/commands/client.h"
#include "cli/commands/commands.h"
#include "cli/reports/names.h"
#include "ontology/evidence/build_name.h"

namespace kernelgraph::cli {
namespace {

struct JobOptions {
  Target target;
  std::vector<uint64_t> ids;
  bool cancel = false;
  bool all = false;
};

Outcome CancelSome(const Client& client, const std::vector<uint64_t>& ids, const std::string& build) {
  v1::CancelJobsRequest request;
  request.mutable_jobs()->Add(ids.begin(), ids.end());
  request.set_build(build);
  KG_ASSIGN_OR_RETURN(const v1::CancelJobsResponse response,
                      client.Call(&v1::JobService::Stub::CancelJobs, request));
  PrintLine({fmt::format("Cancelled {}.", Counted(response.cancelled_size(), "job"))});
  return ExitCode::kOk;
}

Line RowOf(const v1::Job& job) {
  const Tone unless_broken = job.state() == v1::Job::STATE_DONE ? Tone::kPlain : Tone::kDoubtful;
  const std::string about = JoinNonEmpty(
      {job.state() == v1::Job::STATE_QUEUED ? "" : job.worker(), job.receipt(),
       job.submitted_by().empty() ? "" : "by " + job.submitted_by(), std::string(FirstLine(job.note()))},
      ", ");
  return {std::to_string(job.id()),
          {NameOf(job.state()), job.state() == v1::Job::STATE_BROKEN ? Tone::kBad : unless_broken},
          job.kernel(),
          job.host(),
          ontology::Abbreviated(job.build()),
          about};
}

Outcome Jobs(const JobOptions& options) {
  const auto& [target, ids, cancel, all] = options;
  KG_ASSIGN_OR_RETURN(const Client client, Client::OfStore(target));
  if (cancel) return CancelSome(client, ids, target.build);
  v1::ListJobsRequest request;
  request.set_build(target.build);
  request.set_page_size(kLargestPage);
  KG_ASSIGN_OR_RETURN(v1::ListJobsResponse listed, client.Call(&v1::JobService::Stub::ListJobs, request));
  auto& jobs = *listed.mutable_jobs();
  const auto running = std::ranges::count(jobs, v1::Job::STATE_RUNNING, &v1::Job::state);
  const auto queued = std::ranges::count(jobs, v1::Job::STATE_QUEUED, &v1::Job::state);
  PrintLine({{fmt::format("{} running, {} queued, {} ended", running, queued, jobs.size() - running - queued),
              Tone::kStrong}});
  if (jobs.empty()) return ExitCode::kOk;

  // Running, then queued, then the rest; each newest first.
  for (const v1::Job::State state : {v1::Job::STATE_QUEUED, v1::Job::STATE_RUNNING}) {
    std::stable_partition(jobs.pointer_begin(), jobs.pointer_end(),
                          [&](const v1::Job* job) { return job->state() == state; });
  }
  std::vector<Line> rows = {TitleRow({"job", "state", "kernel", "host", "build"})};
  std::ranges::transform(jobs, std::back_inserter(rows), RowOf);
  constexpr size_t kJobsShown = 30;
  PrintCutTable(rows, ListLimit(all, kJobsShown + 1));
  return ExitCode::kOk;
}

}  // namespace

void AddJobs(Command program) {
  const Command command = program.AddCommand("jobs", "List or cancel a server's jobs");
  auto& [target, ids, cancel, all] = command.Runs(Jobs);
  const Flag cancels =
      command.Switch("--cancel", cancel, "Cancel the jobs with these ids, or those of --build");
  command.Rest("ids", "ID", ids, "").Needs(cancels);
  command.Text("--build", "SHA", target.build, "Only this build's");
  command.Switch("--all", all, "Print every line of long lists");
  AddServerFlags(command, target);
}

}  // namespace kernelgraph::cli
