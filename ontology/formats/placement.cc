#include "ontology/formats/placement.h"

#include <algorithm>

#include "base/status.h"
#include "base/strings.h"
#include "ontology/declarations/hosts.h"
#include "ontology/declarations/owners.h"
#include "ontology/evidence/build_name.h"

namespace kernelgraph::ontology {
namespace {

// The back end of each model.
std::map<std::string, std::string> DevicesIn(const Observations& file) {
  std::map<std::string, std::string> devices;
  for (const auto& origin : file.origins)
    devices.emplace(origin->environment.device, origin->environment.backend);
  for (const OperationSupport& support : file.support) devices.emplace(support.device, support.backend);
  devices.erase("");
  return devices;
}

// Empty if the device is of no host. The named host takes it unless patterns say that it is another's.
absl::StatusOr<std::string> HostOfDevice(const Environment& seen, bool is_only_device,
                                         const std::string& named, const Declarations& declarations) {
  std::vector<std::string> fitting;
  for (const auto& [host, host_class] : declarations.host_classes) {
    if (!host_class.device.empty() && FitsHostClass(declarations, host, seen)) fitting.push_back(host);
  }
  if (fitting.empty() || std::ranges::count(fitting, named) > 0 || (is_only_device && !named.empty()))
    return named;
  if (fitting.size() == 1) return fitting.front();
  return InvalidArgument("its device {} fits the hosts {}; give it as HOST=FILE", Quoted(seen.device),
                         ListOf(fitting));
}

absl::Status DecideHosts(const Observations& file, const std::string& given_host,
                         const Declarations& declarations, Placement& placement) {
  const std::map<std::string, std::string> devices = DevicesIn(file);
  std::vector<std::string> homeless;
  for (const auto& [device, backend] : devices) {
    KG_ASSIGN_OR_RETURN(const std::string host,
                        HostOfDevice({device, backend}, devices.size() == 1, given_host, declarations));
    if (host != given_host) placement.hosts_by_device[device] = host;
    if (host.empty()) homeless.push_back(Quoted(device));
  }
  if (!given_host.empty() || file.rows.empty()) return absl::OkStatus();
  // Rows without a host do not count, and one of them may be the one that failed.
  if (std::ranges::any_of(file.origins,
                          [](const auto& origin) { return origin->environment.device.empty(); }))
    return InvalidArgument("names no host; give it as HOST=FILE, or pass --host NAME");
  if (!placement.hosts_by_device.empty()) return absl::OkStatus();
  return InvalidArgument(
      "no host's `device` fits {}; add one to kernelgraph.yaml, give the file as HOST=FILE, or pass --host "
      "NAME",
      ListOf(homeless));
}

absl::StatusOr<std::string> DecideBuild(const Observations& file, const std::string& named) {
  std::string build = named.empty() ? file.commit : NormalBuild(named);
  if (build.empty()) return InvalidArgument("names no build; pass --build SHA");
  const std::string_view sha = IsScratch(build) ? CommitOfScratch(build) : build;
  if (!file.rows.empty() && IsHex(sha) && !sha.starts_with(file.commit) && !file.commit.starts_with(sha))
    return InvalidArgument("is of the commit {}, not of build {}", Quoted(file.commit), Abbreviated(build));
  return build;
}

}  // namespace

absl::Status PlaceResults(EvidenceFile& file, const Circumstances& circumstances,
                          const Declarations& declarations, RowOwners& owners) {
  const Observations& observations = file.observations();
  const Run* run = file.record.get();
  if (run != nullptr && !circumstances.build_of_runs.empty() && run->build != circumstances.build_of_runs) {
    return InvalidArgument("is a run of build {}{}, not of build {}", Abbreviated(run->build),
                           IsScratch(run->build) ? ", which had uncommitted changes" : "",
                           Abbreviated(circumstances.build_of_runs));
  }
  KG_ASSIGN_OR_RETURN(
      const std::string build,
      DecideBuild(observations,
                  run != nullptr && circumstances.build.empty() ? run->build : circumstances.build));
  Placement placement{.changed_since = observations.placement.changed_since};
  KG_RETURN_IF_ERROR(DecideHosts(observations, *file.given_host, declarations, placement));
  std::vector<bool> has_rows(declarations.kernels.size());
  for (const Observation& row :
       circumstances.has_checkout ? observations.rows : std::span<const Observation>()) {
    for (const size_t index : owners.Of(row)) {
      const Kernel& kernel = declarations.kernels[index];
      if (!has_rows[index] && !kernel.results.revision.empty())
        placement.revisions[kernel.id] = kernel.results.revision;
      has_rows[index] = true;
    }
  }
  ApplyPlacement(file, build, std::move(placement));
  return absl::OkStatus();
}

void ApplyPlacement(EvidenceFile& file, const std::string& build, Placement placement) {
  file.build = build;
  file.build_assumed = true;
  auto& observations = std::get<Observations>(file.body);
  observations.placement = std::move(placement);
  for (const auto& [kernel, revision] : observations.placement.revisions)
    observations.revisions.insert(revision);
  for (const auto& origin : observations.origins) {
    origin->host = file.HostOf(origin->environment.device);
    origin->sha = build;
  }
}

void MoveToScratch(EvidenceFile& file, const std::string& build) {
  if (file.given_host || file.build.empty() || file.build != CommitOfScratch(build)) return;
  for (const auto& origin : file.observations().origins) {
    if (origin->sha == file.build) origin->sha = build;
  }
  file.build = build;
  file.build_assumed = true;
}

}  // namespace kernelgraph::ontology
