// The parts of RowFilter that go by what only a run knows: its drivers and its launches.
#include <algorithm>

#include "ontology/verdicts/scope.h"

namespace kernelgraph::ontology {

RowEligibility RowFilter::EligibilityOfRun(const Kernel& kernel, const EvidenceFile& run) const {
  if (!run.observations().rows.empty())
    return EligibilityOf(kernel, {&run, &run.observations().rows.front()});
  const bool is_in_scope = scope_.kind != Scope::Kind::kBuild || run.build == scope_.build;
  return is_in_scope ? RowEligibility::kCounts : RowEligibility::kOtherBuild;
}

std::optional<CheckResult> RowFilter::StalenessOfRuns(const Kernel& kernel, const std::string& host) const {
  if (scope_.lineage == nullptr) return std::nullopt;
  for (const Lineage::Member& member : scope_.lineage->members()) {
    for (const FilePlace place : member.results) {
      const FileEntry* entry = evidence_.index().FileAt(place);
      if (entry->record == nullptr || entry->record->host != host ||
          !evidence_.index().ListingOf(*entry).launched.contains(kernel.functions.front().name))
        continue;
      const EvidenceFile& run = evidence_.Read(*entry);
      const Observations& seen = run.observations();
      if (!seen.rows.empty() && !seen.launches.Of(kernel.functions.front().name).empty())
        return StalenessOf(kernel, {&run, &seen.rows.front()});
    }
  }
  return std::nullopt;
}

const Kernel* RowFilter::ChangedKernelOf(const EvidenceFile& run) const {
  const auto [known, fresh] = changed_kernels_.try_emplace(&run);
  if (!fresh) return known->second;
  const Observations& seen = run.observations();
  const auto is_unchanged = [&](const Kernel& kernel) {
    if (scope_.lineage != nullptr) return scope_.lineage->Reaches(kernel, run.build);
    const std::string* revision = FindOrNull(seen.placement.revisions, kernel.id);
    return revision != nullptr && *revision == kernel.results.revision;
  };
  for (const FunctionLaunches& launch : seen.launches.functions) {
    for (const size_t index : declarations_.KernelsWithFunction(launch.name)) {
      // The files of a kernel without sources are nobody's, and all depend on those already.
      const Kernel& kernel = declarations_.kernels[index];
      if (!kernel.files.empty() && !is_unchanged(kernel)) return known->second = &kernel;
    }
  }
  return nullptr;
}

std::string RowFilter::ChangeOfDrivers(const Run& run) const {
  for (const Environment& device : run.devices) {
    const std::set<Environment>& now = DriversOf(run.host);
    const auto alike = std::ranges::find(now, device.backend, &Environment::backend);
    if (now.empty() || now.contains(device)) continue;
    if (alike != now.end()) return DescribeChange(device, *alike);
    // A worker reports only the host's first back end.
    if (&device == &run.devices.front()) return DescribeChange(device, *now.begin());
  }
  return "";
}

const std::set<Environment>& RowFilter::DriversOf(const std::string& host) const {
  const auto [entry, fresh] = drivers_.try_emplace(host);
  std::set<Environment>& found = entry->second;
  if (!fresh) return found;
  const auto note_runs = [&](const Build& build) {
    for (const FileEntry* file : evidence_.index().FilesOf(build.name)) {
      if (file->record != nullptr && file->record->host == host)
        found.insert(file->record->devices.begin(), file->record->devices.end());
    }
    return found.empty();
  };
  if (const Build* own = evidence_.index().BuildCalled(scope_.build)) note_runs(*own);
  if (const std::vector<HostDevice>* devices = FindOrNull(scope_.devices, host);
      devices != nullptr && found.empty()) {
    for (const auto& [seen, capabilities] : *devices) {
      if (FitsHostClass(declarations_, host, seen)) found.insert({seen.device, seen.backend, seen.driver});
    }
  }
  if (found.empty()) VisitBuildsWith(host, /*for_results=*/true, note_runs);
  return found;
}

}  // namespace kernelgraph::ontology
