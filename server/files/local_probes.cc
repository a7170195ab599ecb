#include "server/files/local_probes.h"

#include "base/clock.h"
#include "base/status.h"
#include "kernels/probe/job.h"
#include "ontology/evidence/build_name.h"
#include "ontology/facts/validation.h"
#include "ontology/verdicts/gate.h"
#include "ontology/verdicts/needed_probes.h"
#include "server/files/local_project.h"
#include "server/pool/devices.h"
#include "server/projects/admit.h"
#include "server/worker/this_machine.h"

namespace kernelgraph::server {
namespace {

// The first device of each back end, which is the one that a probe would use. Asking them is what
// shows that a driver has changed since the last receipt.
absl::StatusOr<std::vector<ontology::HostDevice>> DevicesHere(const LocalProbing& probing,
                                                              const ontology::Declarations& declarations) {
  std::vector<ontology::HostDevice> devices;
  for (const kernels::Backend backend : kernels::kBackends) {
    const auto runs_there = [&](const ontology::Kernel& kernel) {
      return kernel.probe != nullptr && kernel.probe->implementations.contains(backend);
    };
    if (!SpecOf(backend).is_default && std::ranges::none_of(declarations.kernels, runs_there)) continue;
    // The interpreter stands in for no GPU.
    const auto is_cuda = [](const ontology::HostDevice& device) {
      return device.environment.backend == "cuda";
    };
    if (SpecOf(backend).is_simulator && std::ranges::any_of(devices, is_cuda) &&
        DeclaredBackend(declarations, probing.host) != backend)
      continue;
    KG_ASSIGN_OR_RETURN(
        const v1::Worker machine,
        DescribeThisMachine({probing.host, {std::string(NameOf(backend))}, 1, probing.policy_file}));
    for (const v1::Worker::Device& device : machine.devices()) devices.push_back(FromProto(device));
  }
  return devices;
}

absl::Status ProbeHere(const ontology::NeededProbe& probe, const kernels::ProbeOptions& options,
                       const LocalProbing& probing, const ProbedProject& project) {
  kernels::Job job{
      .manifest = *probe.kernel->probe, .options = options, .build = project.build, .host = probing.host};
  if (probe.baseline) job.baseline.emplace(*probe.baseline->kernel->probe);
  // The command that replays a finding has to work from where the user stands.
  std::error_code ignored;
  job.manifest_path = std::filesystem::proximate(project.path_of(job.manifest.name), ignored);
  const auto [result, note, receipt, name] = RunJob(job);
  KG_RETURN_IF_ERROR(result.status());
  // What is known to be unsupported is a cell's state already, so this is a capability that nobody knows.
  if (result->why_unsupported) return absl::FailedPreconditionError(*result->why_unsupported);
  if (!note.empty()) probing.on_note(probe.kernel->id, note);
  KG_RETURN_IF_ERROR(probing.on_receipt(name, receipt));
  Batch batch;
  KG_RETURN_IF_ERROR(batch.Add({name, receipt}, ""));
  return project.add(std::move(batch));
}

}  // namespace

absl::StatusOr<ontology::HostDevices> ProbeWhatIsLacking(const LocalProbing& probing,
                                                         ontology::GateOptions gate,
                                                         const ProbedProject& project) {
  const ontology::Declarations& declarations = project.declarations;
  KG_ASSIGN_OR_RETURN(kernels::ProbeOptions options, ProbeOptionsFor(probing.host, probing.policy_file));
  options.backend = DeclaredBackend(declarations, probing.host);
  options.seed = probing.seed;
  KG_ASSIGN_OR_RETURN(gate.scope.devices[probing.host], DevicesHere(probing, declarations));

  KG_ASSIGN_OR_RETURN(const ontology::Report report, Judge(declarations, project.evidence, gate));
  std::vector<ontology::NeededProbe> needed = NeededProbes(declarations, gate, report, probing.rerun_failed);
  std::erase_if(needed, [&](const ontology::NeededProbe& probe) { return probe.host != probing.host; });
  for (size_t done = 0; done < needed.size(); ++done) {
    const ontology::Kernel& kernel = *needed[done].kernel;
    probing.on_start(kernel.id, done, needed.size());
    options.ratio_limit = needed[done].ratio_limit();
    const absl::Status probed = ProbeHere(needed[done], options, probing, project);
    if (absl::IsInvalidArgument(probed)) {
      project.reject(Problem::From(probed, kernel.probe->name));
    } else if (!probed.ok()) {
      probing.on_error(kernel.id, probed);
    }
  }
  return gate.scope.devices;
}

absl::StatusOr<ontology::HostDevices> RunLocalProbes(const LocalProbing& probing, LocalProject& project) {
  const ontology::Declarations& declarations = *project.declarations;
  const bool has_sources =
      project.index.DeclarationsOf(project.baseline.build).origin == ontology::DeclarationOrigin::kCheckout;
  const std::optional<ontology::Baseline> baseline =
      has_sources ? std::optional(project.baseline) : std::nullopt;
  ontology::GateOptions gate{.scope = {.fresh = probing.fresh},
                             .kernels = probing.kernels,
                             .checks = probing.checks,
                             .default_host = probing.host,
                             .baseline = baseline,
                             .today = Clock::System().Today(),
                             .families = probing.families,
                             .apply_shapes = ontology::ApplyShapes};
  // A name that no receipt has yet is taken as it is; one that fits several builds fails later.
  const std::string build =
      project.index.ResolveBuild(probing.build).value_or(ontology::NormalBuild(probing.build));
  if (probing.judges_build || baseline) {
    project.index.AddBuild(build);
    gate.scope.kind = ontology::Scope::Kind::kBuild;
    gate.scope.build = build;
  }

  const ontology::Evidence evidence(project.index);
  const auto path_of = [&](const std::string& name) {
    return std::ranges::find(project.declaring, name, &ontology::DocumentFile::name)->path;
  };
  const auto add = [&](Batch receipt) {
    AddToIndex(Admit(receipt, {}, declarations, project.index), project.index);
    return absl::OkStatus();
  };
  const auto reject = [&](Problem problem) { project.rejected.push_back(std::move(problem)); };
  return ProbeWhatIsLacking(probing, std::move(gate), {declarations, evidence, build, path_of, add, reject});
}

}  // namespace kernelgraph::server
