// Whether a target can run a kernel. That is never one boolean: see docs/capabilities.md.
#pragma once

#include <absl/status/statusor.h>

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/backends/backends.h"

namespace kernelgraph::kernels {

struct Manifest;

enum class EvidenceKind : uint8_t { kMeasured, kQuoted, kByConstruction };

constexpr std::string_view NameOf(CapabilityKind kind) {
  constexpr std::array kNames = {"backend-structural", "device-optional", "host-toolchain",
                                 "toolchain-semantic", "policy",          "flag-legality"};
  return kNames[static_cast<size_t>(kind)];
}

constexpr std::string_view NameOf(EvidenceKind kind) {
  constexpr std::array kNames = {"measured", "quoted", "by construction"};
  return kNames[static_cast<size_t>(kind)];
}

// What one source says of one capability. A target may have several records of one name.
struct CapabilityRecord {
  std::string name;
  CapabilityKind kind = CapabilityKind::kDeviceOptional;
  bool available = false;
  std::string why;  // one sentence on why the target lacks it
  EvidenceKind evidence = EvidenceKind::kByConstruction;
  std::string provenance;  // the device and toolchain, or what is quoted
  std::string remedy;      // may be empty

  bool operator==(const CapabilityRecord&) const = default;
};

struct Target {
  std::string name;  // for explanations: "laptop"
  Backend backend = Backend::kCuda;
  // Of its device and its operator's policy. Absent if the device was never surveyed.
  std::optional<std::vector<CapabilityRecord>> records;
};

enum class Availability : uint8_t { kAvailable, kUnavailable, kUnknown };

struct CapabilityVerdict {
  Availability availability = Availability::kUnknown;
  // Empty if available. Else one line with the capability, target, kind, provenance and remedy.
  std::string explanation;

  // The one place that decides: only `available` permits.
  bool Permits() const { return availability == Availability::kAvailable; }
};

// What the manifest needs of a target with this back end: inferred from its parameters and options,
// and its `requires`. Sorted and distinct.
std::vector<std::string> RequirementsOf(const Manifest& manifest, Backend backend,
                                        std::optional<size_t> only_variant = {});

// The first verdict that does not permit, or else available. A target that was never surveyed
// permits nothing, even without requirements.
CapabilityVerdict Decide(std::span<const std::string> requirements, const Target& target);

// As above, and unavailable by construction if the manifest has no source for the back end.
CapabilityVerdict Decide(const Manifest& manifest, const Target& target);

// An operator's policy file, as records of the kind `policy`.
absl::StatusOr<std::vector<CapabilityRecord>> ReadPolicy(std::string_view file, std::string_view bytes);

}  // namespace kernelgraph::kernels
