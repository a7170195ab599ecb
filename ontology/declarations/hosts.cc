#include "ontology/declarations/hosts.h"

#include "base/strings.h"

namespace kernelgraph::ontology {
namespace {

std::vector<kernels::Target> TargetsOf(const std::string& host, const Declarations& declarations,
                                       const HostDevices& devices) {
  std::vector<kernels::Target> targets;
  if (const std::vector<HostDevice>* reported = FindOrNull(devices, host)) {
    for (const HostDevice& device : *reported) {
      std::optional<kernels::Target> target = device.AsTarget(host);
      if (target && FitsHostClass(declarations, host, device.environment))
        targets.push_back(*std::move(target));
    }
  }
  // What a back end lacks for good is known without a device.
  if (const auto backend = DeclaredBackend(declarations, host); backend && targets.empty())
    targets.push_back({host, *backend});
  return targets;
}

}  // namespace

std::optional<kernels::Target> HostDevice::AsTarget(const std::string& host) const {
  const std::optional<kernels::Backend> backend = kernels::ParseBackend(environment.backend);
  if (!backend) return std::nullopt;
  return kernels::Target{host, *backend, capabilities};
}

bool HostClass::Fits(const Environment& seen) const {
  // It never stands for a GPU, whatever a pattern may match.
  if (seen.backend == NameOf(kernels::Backend::kInterpreter) && !device.empty() && backend.empty())
    return false;
  return (device.empty() || seen.device.empty() || MatchesGlob(device, seen.device)) &&
         (backend.empty() || seen.backend.empty() || AsciiLower(backend) == AsciiLower(seen.backend));
}

bool FitsHostClass(const Declarations& declarations, const std::string& host,
                   const Environment& environment) {
  const HostClass* wanted = FindOrNull(declarations.host_classes, host);
  return wanted == nullptr || wanted->Fits(environment);
}

std::optional<kernels::Backend> DeclaredBackend(const Declarations& declarations, const std::string& host) {
  const HostClass* host_class = FindOrNull(declarations.host_classes, host);
  return host_class == nullptr ? std::nullopt : kernels::ParseBackend(AsciiLower(host_class->backend));
}

std::optional<std::string> WhyUnsupported(const std::string& host, const Kernel& kernel,
                                          const Declarations& declarations, const HostDevices& devices) {
  if (kernel.probe == nullptr) return std::nullopt;
  std::optional<std::string> reason;
  for (const kernels::Target& target : TargetsOf(host, declarations, devices)) {
    kernels::CapabilityVerdict verdict = Decide(*kernel.probe, target);
    if (verdict.availability != kernels::Availability::kUnavailable) return std::nullopt;
    if (!reason) reason = std::move(verdict.explanation);
  }
  return reason;
}

bool IsKnownToLack(const std::string& host, const std::string& capability, const Declarations& declarations,
                   const HostDevices& devices) {
  const std::vector<kernels::Target> targets = TargetsOf(host, declarations, devices);
  return !targets.empty() && std::ranges::all_of(targets, [&](const kernels::Target& target) {
    return Decide({&capability, 1}, target).availability == kernels::Availability::kUnavailable;
  });
}

}  // namespace kernelgraph::ontology
