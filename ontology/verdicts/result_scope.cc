// The part of RowFilter that is about tests and benchmarks.
#include "ontology/verdicts/scope.h"

namespace kernelgraph::ontology {
namespace {

// Of one build, the first by file and row, so that a reason is the same on every run.
void KeepNewer(Evidence::Sighting sighting, Evidence::Sighting& kept) {
  if (!sighting.row || (kept.row && sighting.build < kept.build)) return;
  if (!kept.row || sighting.build > kept.build ||
      std::tie(sighting.row.file->label, sighting.row.index) <
          std::tie(kept.row.file->label, kept.row.index)) {
    kept = sighting;
  }
}

}  // namespace

Standing RowFilter::StandingOfResult(const Kernel& kernel, RowRef ref) const {
  const Origin& origin = *ref.row().origin;
  const std::string* revision = FindOrNull(ref.file->context.revisions, kernel.id);
  if (revision != nullptr && *revision != kernel.results.revision) return Standing::kOtherRevision;
  if (!FitsHostClass(declarations_, origin.host, origin.environment)) return Standing::kOtherDevice;
  if (InScope(kernel, ref)) return Standing::kCounts;
  if (scope_.kind != Scope::Kind::kBuild || scope_.fresh || revision == nullptr) return Standing::kOtherBuild;
  const std::string& model = origin.environment.device;
  return model.empty() || ModelsOf(origin.host).empty() || ModelsOf(origin.host).contains(model)
             ? Standing::kReused
             : Standing::kOtherEnvironment;
}

const std::set<std::string>& RowFilter::ModelsOf(const std::string& host) const {
  const auto [entry, fresh] = models_.try_emplace(host);
  std::set<std::string>& models = entry->second;
  if (!fresh) return models;
  const auto note = [&](const Environment& seen) {
    if (!seen.device.empty() && FitsHostClass(declarations_, host, seen)) models.insert(seen.device);
  };
  const auto note_build = [&](size_t build) {
    for (const auto& file : evidence_.builds()[build]->files) {
      for (const auto& origin : file->origins) {
        if (origin->host == host) note(origin->environment);
      }
    }
  };
  if (const std::vector<HostDevice>* devices = FindOrNull(scope_.devices, host)) {
    for (const HostDevice& device : *devices) note(device.environment);
  }
  if (const std::optional<size_t> build = evidence_.FindBuild(scope_.build); build && models.empty())
    note_build(*build);
  for (size_t build = evidence_.builds().size(); models.empty() && build-- > 0;) note_build(build);
  return models;
}

const Evidence::NewestByKernel& RowFilter::NewestResultsOn(std::string_view host) const {
  const auto [entry, fresh] = newest_results_.try_emplace(std::string(host));
  Evidence::NewestByKernel& by_kernel = entry->second;
  const auto* on_host = FindOrNull(evidence_.newest_by_host(), host);
  if (!fresh || on_host == nullptr) return by_kernel;
  // Not `owners_`: a caller may be going through one of its answers.
  ResultOwners owners(declarations_);
  for (const auto& [name, newest] : **on_host) {
    const Result* result = newest.any.row.row().detail().result;
    if (result == nullptr) continue;
    const std::span<const size_t> kernels = owners.Of(*result);
    if (kernels.empty()) KeepNewer(newest.any, by_kernel[result->family].any);
    for (const size_t index : kernels) {
      const Kernel& kernel = declarations_.kernels[index];
      Evidence::Newest& kept = by_kernel[kernel.id];
      KeepNewer(newest.any, kept.any);
      if (TakesResult(kernel, *result, Check::kParity)) KeepNewer(newest.any, kept.parity);
      if (TakesResult(kernel, *result, Check::kTiming)) KeepNewer(newest.any, kept.timing);
    }
  }
  return by_kernel;
}

}  // namespace kernelgraph::ontology
