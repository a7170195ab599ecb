// Whether a target can run a kernel. That is never one boolean: see docs/capabilities.md.
//
// A record says yes or no, on evidence that is measured, quoted or by construction. Its kind says what
// decides it: the language (backend-structural), the device's extensions or architecture (device-optional), a
// trial compile or finding a program (host-toolchain), a trial launch whose result has to be exact
// (toolchain-semantic), the operator's file (policy), or a bit of the device's, since a compiler that accepts
// a flag proves nothing (flag-legality). One no outweighs any yes. A capability is unknown if no record
// speaks of it or its trial could not be run. An unavailable requirement is reported before an unknown one.
//
// Requirements are inferred over all variants and the baseline:
// - float64, from a `double` parameter; float16, from an OpenCL `half` that is passed by value.
// - correctly-rounded-divide-sqrt, from -cl-fp32-correctly-rounded-divide-sqrt.
// - nvrtc, from a CUDA source that is not PTX or a cubin, unless its options name an architecture or it
//   differs by one; cuda-fp16-header and cuda-bf16-header, from such a source with a parameter of that type,
//   if it takes the header from the toolkit.
// - compute-sanitizer and oclgrind, from a tool of theirs that `sanitize` names.
// - In the interpreter, bfloat16 and float8-narrowing, from a parameter of such a type.
//
// A refusal leaves no row in a receipt. Without --backend, a probe goes on to the next of cuda, opencl and
// cpu, unless `sanitize` names a tool of the one that refused. Two refusals show only when a probe starts, so
// a gate reports a probe that could not run: a source that turns out to need nvcc, and a device that fits
// none of the sources.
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
