#include <fmt/core.h>

#include <algorithm>

#include "base/string_map.h"
#include "base/strings.h"
#include "base/text.h"
#include "kernels/capability/capability.h"
#include "kernels/capability/feature.h"
#include "kernels/manifest/manifest.h"

namespace kernelgraph::kernels {
namespace {

std::string_view WithoutFullStop(std::string_view sentence) {
  return sentence.substr(0, sentence.find_last_not_of('.') + 1);
}

// Names and records come from manifests, policies and workers, so the line is made safe to show.
CapabilityVerdict Unsupported(const CapabilityRecord& record, const Target& target,
                              std::string_view aside = "") {
  std::string line = fmt::format("`{}` is unavailable on {} ({}): {}{}. Evidence: {} ({}).", record.name,
                                 target.name, NameOf(record.kind), WithoutFullStop(record.why), aside,
                                 NameOf(record.evidence), record.provenance);
  if (!record.remedy.empty()) line += fmt::format(" Remedy: {}.", WithoutFullStop(record.remedy));
  return {Availability::kUnavailable, Printable(line)};
}

CapabilityVerdict Undecided(std::string_view subject, const Target& target, std::string_view reason) {
  return {Availability::kUnknown,
          Printable(fmt::format("{} is unknown on {}: {}.", subject, target.name, reason))};
}

constexpr std::string_view kNeverSurveyed = "its device was never surveyed. Remedy: start a worker there";

std::string WhyUnknown(std::string_view name, const Target& target) {
  if (!target.records) return std::string(kNeverSurveyed);
  if (std::ranges::count(FeatureNames(), name) > 0) return "the survey of its device did not settle it";
  return fmt::format("no record speaks of it; the nearest known capability is `{}`",
                     Nearest(name, FeatureNames()));
}

// What the language rules out is known without a device.
std::vector<CapabilityRecord> RecordsAbout(std::string_view name, const Target& target) {
  std::vector<CapabilityRecord> records;
  for (const FeatureCheck& check : ChecksOf(target.backend, name)) {
    if (check.Is<FeatureCheck::Never>()) records.push_back(RecordOf(check, false, target.name));
  }
  if (target.records) {
    std::ranges::copy_if(*target.records, std::back_inserter(records),
                         [&](const CapabilityRecord& record) { return record.name == name; });
  }
  return records;
}

// One no outweighs any number of yeses.
CapabilityVerdict DecideOne(std::string_view name, const Target& target) {
  std::vector<CapabilityRecord> records = RecordsAbout(name, target);
  // A policy can forbid but not vouch, and to lift it is no remedy for what the target cannot do.
  const auto policies = std::ranges::stable_partition(
      records, [](const CapabilityRecord& record) { return record.kind != CapabilityKind::kPolicy; });
  const bool is_vouched_for = std::any_of(records.begin(), policies.begin(),
                                          [](const CapabilityRecord& record) { return record.available; });
  const auto no = std::ranges::find(records, false, &CapabilityRecord::available);
  if (no != records.end()) {
    const bool outranks = is_vouched_for && no->kind == CapabilityKind::kToolchainSemantic;
    return Unsupported(*no, target, outranks ? ", which outranks the device's own yes" : "");
  }
  if (is_vouched_for) return {Availability::kAvailable};
  return Undecided(fmt::format("`{}`", name), target, WhyUnknown(name, target));
}

std::set<std::string_view> NeedsOfSource(Backend backend, const Manifest& variant,
                                         const Implementations& implementations, const FileSet& files) {
  const Implementation* found = FindOrNull(implementations, backend);
  // What only some architectures need shows when they compile.
  if (found == nullptr || found->is_library || found->codes.size() > 1 || SpecOf(backend).needs_of == nullptr)
    return {};
  // A back end's own compiler has no part in it.
  if (found->python && !SpecOf(backend).is_simulator) return {};
  return SpecOf(backend).needs_of(WrittenKernelOf(variant, found->codes.begin()->second, files));
}

}  // namespace

std::vector<std::string> RequirementsOf(const Manifest& manifest, Backend backend,
                                        std::optional<size_t> only_variant) {
  std::set<std::string_view> needs(manifest.required_capabilities.begin(),
                                   manifest.required_capabilities.end());
  for (size_t i = 0; i < manifest.variant_count(); ++i) {
    if (only_variant.value_or(i) != i) continue;
    const Manifest& variant = manifest.VariantAt(i);
    if (std::ranges::count(variant.parameters, ElementType::kDouble, &Parameter::element) > 0)
      needs.insert("float64");
    needs.merge(NeedsOfSource(backend, variant, variant.implementations, manifest.files));
    // The baseline is launched too.
    if (variant.timing)
      needs.merge(NeedsOfSource(backend, variant, variant.timing->baseline, manifest.FilesOfBaseline()));
  }
  // Without one that runs unasked, a host can still prove parity.
  for (const Sanitizer& tool : SpecOf(backend).sanitizers) {
    if (manifest.Names(tool)) needs.insert(tool.capability);
  }
  return {needs.begin(), needs.end()};
}

CapabilityVerdict Decide(std::span<const std::string> requirements, const Target& target) {
  // A no is final while an unknown may be worth waiting for, so any no comes first.
  std::optional<CapabilityVerdict> unknown;
  for (const std::string& name : requirements) {
    CapabilityVerdict verdict = DecideOne(name, target);
    if (verdict.availability == Availability::kUnavailable) return verdict;
    if (!verdict.Permits() && !unknown) unknown = std::move(verdict);
  }
  if (unknown) return *std::move(unknown);
  if (!target.records) return Undecided("every capability", target, kNeverSurveyed);
  return {Availability::kAvailable};
}

CapabilityVerdict Decide(const Manifest& manifest, const Target& target) {
  if (manifest.implementations.contains(target.backend))
    return Decide(RequirementsOf(manifest, target.backend), target);
  const std::string_view backend = NameOf(target.backend);
  return Unsupported(
      {.name = fmt::format("{}-source", backend),
       .kind = CapabilityKind::kBackendStructural,
       .why = fmt::format("its device runs {0}, and `{1}` has no `{0}` {2}", backend, manifest.kernel,
                          manifest.is_python() || target.backend == Backend::kInterpreter ? "kernel"
                          : SpecOf(target.backend).source_key.empty()                     ? "library"
                                                                                          : "source"),
       .evidence = EvidenceKind::kByConstruction,
       .provenance = manifest.name,
       .remedy = "add one to the manifest, or do not require this host"},
      target);
}

}  // namespace kernelgraph::kernels
