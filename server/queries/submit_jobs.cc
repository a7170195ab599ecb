#include "base/digest.h"
#include "base/status.h"
#include "base/strings.h"
#include "kernels/manifest/baseline.h"
#include "kernels/probe/probe.h"
#include "ontology/evidence/build_name.h"
#include "ontology/formats/probe_manifest.h"
#include "ontology/verdicts/needed_probes.h"
#include "server/access/rules.h"
#include "server/pool/bundles.h"
#include "server/pool/pool.h"
#include "server/queries/queries.h"
#include "server/queries/query_context.h"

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

void AddNeeds(const kernels::Manifest& manifest, storage::JobDetail& detail) {
  for (const auto& [backend, implementation] : manifest.implementations) {
    storage::JobDetail::Need& need = *detail.add_needs();
    need.set_backend(std::string(NameOf(backend)));
    for (const std::string& name : RequirementsOf(manifest, backend)) need.add_capabilities(name);
  }
}

// Adds its files to `blobs`, and sets `digest` to that of their list.
absl::StatusOr<ontology::Kernel> ReadBundle(const v1::Bundle& bundle, std::vector<Blob>& blobs,
                                            std::string& digest) {
  const ontology::Document document = FromBundle(bundle);
  KG_RETURN_IF_ERROR(ontology::CheckName(document.name));
  KG_RETURN_IF_ERROR(ontology::CheckDependencies(document));
  KG_ASSIGN_OR_RETURN(ontology::Kernel kernel, ontology::ReadProbeManifest(document));
  PackedSet packed = Pack({{document.name, document}});
  std::ranges::move(packed.blobs, std::back_inserter(blobs));
  digest = packed.digest;
  return kernel;
}

StoredJob JobFor(const ontology::NeededProbe& probe, const QueryContext& context, uint64_t seed) {
  const ontology::Kernel& kernel = *probe.kernel;
  const ontology::Scope& scope = context.options().scope;
  StoredJob stored;
  v1::Job& job = stored.job;
  job.set_project(context.project_name());
  job.set_build(scope.build);
  job.set_kernel(kernel.id);
  job.set_host(probe.host);
  job.set_revision(kernel.revision);
  if (probe.baseline) job.set_baseline_revision(probe.baseline->kernel->revision);

  storage::JobDetail& detail = stored.detail;
  detail.set_seed(seed);
  detail.set_ratio_limit(probe.ratio_limit());
  if (const ontology::HostClass* host_class = FindOrNull(context.declarations()->host_classes, probe.host)) {
    detail.set_device_pattern(host_class->device);
    detail.set_declared_backend(AsciiLower(host_class->backend));
  }
  AddNeeds(*kernel.probe, detail);
  // Builds share a job through its revision, unless one wants a receipt of its own, or could not reuse
  // another's.
  v1::Job identity = job;
  if (scope.reuses() && !kernel.has_outside_sources) identity.clear_build();
  detail.set_key(Sha256(identity.SerializeAsString() + detail.SerializeAsString()));
  return stored;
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
  KG_RETURN_IF_ERROR(context.CheckOwnSources());
  const ontology::GateOptions& options = context.options();
  KG_ASSIGN_OR_RETURN(ontology::Report report, context.Judge(options));

  v1::SubmitResponse response;
  Bundler bundler(catalog.sets());
  std::vector<StoredJob> jobs;
  for (ontology::NeededProbe probe :
       NeededProbes(*context.declarations(), options, report, request.rerun_failed())) {
    // The timing cell says so if the two cannot be compared; parity is still wanted.
    if (probe.baseline &&
        !kernels::WithBaselineFrom(*probe.kernel->probe, *probe.baseline->kernel->probe).ok())
      probe.baseline.reset();
    storage::JobDetail& detail =
        jobs.emplace_back(JobFor(probe, context, request.has_seed() ? request.seed() : 1)).detail;
    jobs.back().job.set_submitted_by(call.caller.token.id());
    KG_ASSIGN_OR_RETURN(*detail.mutable_bundle(), bundler.DigestOf(context.set_digest(), *probe.kernel));
    if (!probe.baseline) continue;
    KG_ASSIGN_OR_RETURN(*detail.mutable_baseline_bundle(),
                        bundler.DigestOf(context.state().index.DeclarationsOf(probe.baseline->build).set,
                                         *probe.baseline->kernel));
  }
  KG_RETURN_IF_ERROR(context.status());
  KG_ASSIGN_OR_RETURN(const std::vector<uint64_t> ids, queue.Submit(jobs, bundler.lists(), version));
  response.mutable_jobs()->Add(ids.begin(), ids.end());
  return response;
}

absl::StatusOr<v1::SubmitTrialResponse> SubmitTrialJob(const Call& call,
                                                       const v1::SubmitTrialRequest& request) {
  constexpr size_t kLongestName = 200;
  for (const std::string& name : {request.host(), request.label()}) {
    if (Trim(name).empty() || name.size() > kLongestName)
      return InvalidArgument("a trial needs a host and a label, of at most {} each",
                             Counted(kLongestName, "byte"));
  }
  StoredJob stored;
  v1::Job& job = stored.job;
  storage::JobDetail& detail = stored.detail;
  std::vector<Blob> blobs;
  KG_ASSIGN_OR_RETURN(*job.mutable_project(), ProjectName(request.project()));
  KG_ASSIGN_OR_RETURN(const ontology::Kernel kernel,
                      ReadBundle(request.probe(), blobs, *detail.mutable_bundle()));
  if (request.has_baseline()) {
    KG_ASSIGN_OR_RETURN(const ontology::Kernel older,
                        ReadBundle(request.baseline(), blobs, *detail.mutable_baseline_bundle()));
    job.set_baseline_revision(older.revision);
  }
  job.set_is_trial(true);
  job.set_build("trial-" + ontology::NormalBuild(request.label()));
  job.set_kernel(kernel.id);
  job.set_host(std::string(Trim(request.host())));
  job.set_revision(kernel.revision);
  detail.set_seed(request.has_seed() ? request.seed() : 1);
  detail.set_ratio_limit(request.has_ratio_limit() ? request.ratio_limit()
                                                   : kernels::ProbeOptions().ratio_limit);
  if (!(detail.ratio_limit() > 0)) return InvalidArgument("`ratio_limit` has to be above 0");
  detail.set_device_pattern(request.device());
  detail.set_declared_backend(AsciiLower(request.backend()));
  AddNeeds(*kernel.probe, detail);
  detail.set_key(Sha256(job.SerializeAsString() + detail.SerializeAsString()));
  job.set_submitted_by(call.caller.token.id());

  JobQueue& queue = call.catalog.pool()->queue;
  KG_RETURN_IF_ERROR(queue.Refresh());
  KG_ASSIGN_OR_RETURN(const std::vector<uint64_t> ids, queue.Submit({stored}, blobs, queue.version()));
  v1::SubmitTrialResponse response;
  response.set_job(ids.front());
  return response;
}

}  // namespace kernelgraph::server
