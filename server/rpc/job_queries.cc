#include "server/rpc/job_queries.h"

#include "base/digest.h"
#include "base/lines.h"
#include "base/status.h"
#include "base/strings.h"
#include "kernels/manifest/baseline.h"
#include "ontology/verdicts/wants.h"
#include "server/pool/matching.h"
#include "server/pool/pool.h"

namespace kernelgraph::server {
namespace {

// Cuts single manifests, with their files, out of sets of declarations.
class Bundler {
 public:
  explicit Bundler(const DeclarationSets& sets) : sets_(sets) {}

  absl::StatusOr<std::string> DigestOf(const std::string& set, const ontology::Kernel& kernel) {
    const std::string& name = kernel.probe->name;
    std::string& digest = digests_[{set, name}];
    if (!digest.empty()) return digest;
    if (!documents_.contains(set)) {
      KG_ASSIGN_OR_RETURN(documents_[set], sets_.Documents(set));
    }
    PackedSet packed = Pack({{name, documents_[set].at(name)}});
    // The log has all but the list of files already.
    lists_.push_back(std::move(packed.blobs.back()));
    return digest = packed.digest;
  }

  const std::vector<Blob>& lists() const { return lists_; }

 private:
  const DeclarationSets& sets_;
  std::map<std::string, DeclarationDocuments> documents_;
  std::map<std::pair<std::string, std::string>, std::string> digests_;
  std::vector<Blob> lists_;
};

StoredJob JobFor(const ontology::Want& want, const QueryContext& context, uint64_t seed) {
  const ontology::Kernel& kernel = *want.kernel;
  const ontology::Scope& scope = context.question().scope;
  StoredJob stored;
  v1::Job& job = stored.job;
  job.set_project(context.project_name());
  job.set_build(scope.build);
  job.set_kernel(kernel.id);
  job.set_host(want.host);
  job.set_revision(kernel.revision);
  if (want.baseline != nullptr) job.set_baseline_revision(want.baseline->revision);

  storage::JobDetail& detail = stored.detail;
  detail.set_seed(seed);
  detail.set_ratio_limit(kernel.thresholds.ratio);
  if (const ontology::HostClass* host_class = FindOrNull(context.declarations()->host_classes, want.host)) {
    detail.set_device_pattern(host_class->device);
    detail.set_declared_backend(AsciiLower(host_class->backend));
  }
  for (const auto& [backend, implementation] : kernel.probe->implementations) {
    storage::JobDetail::Need& need = *detail.add_needs();
    need.set_backend(std::string(NameOf(backend)));
    for (const std::string& name : RequirementsOf(*kernel.probe, backend)) need.add_capabilities(name);
  }
  // Builds share a job through its revision, unless one wants a receipt of its own.
  v1::Job identity = job;
  if (!scope.fresh) identity.clear_build();
  detail.set_key(Sha256(identity.SerializeAsString() + detail.SerializeAsString()));
  return stored;
}

// A build without a set uses the one that was bound last, whose revisions say nothing of its sources.
absl::Status CheckOwnSources(const QueryContext& context) {
  const std::string& build = context.question().scope.build;
  const auto has_revision = [](const ontology::Kernel& kernel) { return !kernel.revision.empty(); };
  if (build.empty() || context.state().current_was_ingested ||
      context.state().bindings->by_build.contains(build) ||
      (std::ranges::none_of(context.declarations()->kernels, has_revision) &&
       context.declarations()->contracts.empty())) {
    return absl::OkStatus();
  }
  return InvalidArgument(
      "the sources of build {} were never sent; name its checkout, as in `kernelgraph gate .`",
      ontology::Abbreviated(build));
}

std::string Account(const v1::Job& job) {
  std::string note(FirstLine(job.note()));
  switch (job.state()) {
    case v1::Job::STATE_QUEUED:
      return fmt::format("job {} is queued: {}", job.id(), note);
    case v1::Job::STATE_RUNNING:
      return fmt::format("job {} is running on {}", job.id(), job.worker());
    case v1::Job::STATE_CANCELLED:
      return fmt::format("job {} was cancelled", job.id());
    case v1::Job::STATE_DONE:
      return note;
    default:
      return fmt::format("job {} could not run: {}", job.id(), note);
  }
}

}  // namespace

absl::StatusOr<v1::SubmitResponse> SubmitJobs(const Call& call, const v1::SubmitRequest& request) {
  Catalog& catalog = call.catalog;
  if (!request.gate().scope().has_build())
    return InvalidArgument("jobs are for a build; `gate.scope` has to name one");
  JobQueue& queue = catalog.pool()->queue;
  KG_RETURN_IF_ERROR(queue.Refresh());
  const uint64_t version = queue.version();
  KG_ASSIGN_OR_RETURN(const QueryContext context, QueryContext::Open(catalog, request.gate()));
  KG_RETURN_IF_ERROR(CheckOwnSources(context));
  const ontology::Question& question = context.question();
  const ontology::Report report = Judge(*context.declarations(), context.evidence(), question);

  v1::SubmitResponse response;
  Bundler bundler(catalog.sets());
  std::vector<StoredJob> jobs;
  for (ontology::Want want :
       WantedProbes(*context.declarations(), question, report, request.rerun_failed())) {
    // The timing cell says so if the two cannot be compared; parity is still wanted.
    if (want.baseline != nullptr &&
        !kernels::WithBaselineFrom(*want.kernel->probe, *want.baseline->probe).ok())
      want.baseline = nullptr;
    storage::JobDetail& detail =
        jobs.emplace_back(JobFor(want, context, request.has_seed() ? request.seed() : 1)).detail;
    jobs.back().job.set_submitted_by(call.caller.token.id());
    KG_ASSIGN_OR_RETURN(*detail.mutable_bundle(), bundler.DigestOf(context.set_digest(), *want.kernel));
    if (want.baseline == nullptr) continue;
    KG_ASSIGN_OR_RETURN(*detail.mutable_baseline_bundle(),
                        bundler.DigestOf(context.state().SetOf(question.baseline->build), *want.baseline));
  }
  KG_ASSIGN_OR_RETURN(const std::vector<uint64_t> ids, queue.Submit(jobs, bundler.lists(), version));
  response.mutable_jobs()->Add(ids.begin(), ids.end());
  return response;
}

absl::StatusOr<std::set<uint64_t>> UnfinishedJobs(Pool& pool, const v1::GateRequest& request) {
  KG_ASSIGN_OR_RETURN(const std::string project, ProjectName(request.project()));
  KG_RETURN_IF_ERROR(pool.queue.Refresh());
  std::set<uint64_t> unfinished(request.required_jobs().begin(), request.required_jobs().end());
  if (unfinished.empty()) return unfinished;
  const auto is_done = [&](const v1::Job& job) {
    return job.project() == project && job.state() == v1::Job::STATE_DONE && unfinished.contains(job.id());
  };
  for (const v1::Job& job : pool.queue.List(is_done)) unfinished.erase(job.id());
  return unfinished;
}

std::vector<std::string> PoolBlockers(const QueryContext& context, const std::set<uint64_t>& unfinished) {
  std::vector<std::string> blockers;
  if (const absl::Status own = CheckOwnSources(context); !own.ok()) blockers.push_back(MessageOf(own));
  if (!unfinished.empty()) {
    blockers.push_back(fmt::format(
        "{} of those that were to measure again gave no receipt, such as job {}; see `kernelgraph jobs`",
        Counted(unfinished.size(), "job"), *unfinished.begin()));
  }
  return blockers;
}

void ExplainLacks(Pool& pool, const QueryContext& context, ontology::Report& report) {
  using Place = std::tuple<std::string, std::string, std::string>;  // kernel, revision and host
  std::map<Place, std::vector<ontology::Cell*>> lacking;
  for (ontology::Cell& cell : report.cells) {
    if (!Blocks(cell.state)) break;
    if (cell.state <= ontology::State::kUnsupported || cell.futile || cell.host.empty()) continue;
    for (const ontology::Kernel* kernel : context.declarations()->Find(cell.kernel)) {
      if (kernel->probe != nullptr) lacking[{kernel->id, kernel->revision, cell.host}].push_back(&cell);
    }
  }
  if (lacking.empty()) return;

  std::map<Place, std::string> accounts;
  const auto is_newest_for_a_lack = [&](const v1::Job& job) {
    const Place place = {job.kernel(), job.revision(), job.host()};
    return job.project() == context.project_name() && lacking.contains(place) &&
           accounts.try_emplace(place).second;
  };
  for (const v1::Job& job : pool.queue.List(is_newest_for_a_lack))
    accounts[{job.kernel(), job.revision(), job.host()}] = Account(job);

  std::map<std::string, std::string> idle_hosts;
  for (const auto& [place, cells] : lacking) {
    const std::string& host = std::get<2>(place);
    if (!idle_hosts.contains(host))
      idle_hosts[host] = WhyIdle(host, pool.roster.Workers(context.project_name(), host)).value_or("");
    const std::string& account = accounts[place].empty() ? idle_hosts[host] : accounts[place];
    for (ontology::Cell* cell : cells) {
      if (!account.empty()) cell->reason += "; " + account;
      if (cell->state == ontology::State::kInconclusive) continue;
      cell->remedy =
          idle_hosts[host].empty()
              ? "Have the workers measure what is missing: `kernelgraph gate --probe --wait 20m`."
              : "Start `kernelgraph worker --host NAME` on the hosts that have none, then gate with --probe.";
    }
  }
}

}  // namespace kernelgraph::server
