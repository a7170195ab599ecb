#include "server/pool/devices.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/status.h"
#include "base/strings.h"
#include "base/text.h"
#include "kernels/probe/survey.h"
#include "server/log/timestamps.h"

namespace kernelgraph::server {
namespace {

v1::Worker::Device DeviceMessage(const kernels::SurveyedDevice& surveyed, size_t index) {
  v1::Worker::Device device;
  device.set_index(static_cast<uint32_t>(index));
  device.set_architecture(surveyed.info.architecture);
  *device.mutable_environment() = server::ToProto(surveyed.info.environment);
  for (const kernels::CapabilityRecord& record : surveyed.records) {
    v1::Capability& capability = *device.add_capabilities();
    capability.set_name(record.name);
    capability.set_kind(std::string(NameOf(record.kind)));
    capability.set_available(record.available);
    capability.set_why(record.why);
    capability.set_evidence(std::string(NameOf(record.evidence)));
    capability.set_provenance(record.provenance);
    capability.set_remedy(record.remedy);
  }
  return device;
}

template <typename Enum>
Enum Named(std::string_view name, Enum last, Enum otherwise) {
  for (int value = 0; value <= static_cast<int>(last); ++value) {
    if (NameOf(static_cast<Enum>(value)) == name) return static_cast<Enum>(value);
  }
  return otherwise;
}

}  // namespace

kernels::CapabilityVerdict CanRun(const StoredJob& stored, const ontology::HostDevice& device) {
  const std::string& host = stored.job.host();
  const std::string& pattern = stored.detail.device_pattern();
  const std::string& declared = stored.detail.declared_backend();
  const ontology::Environment& seen = device.environment;
  const std::optional<kernels::Target> target = device.AsTarget(host);
  if (!target || (!pattern.empty() && !MatchesGlob(pattern, seen.device)) ||
      (!declared.empty() && declared != seen.backend)) {
    return {kernels::Availability::kUnknown,
            fmt::format("its worker has {} on {}, which is not what kernelgraph.yaml declares",
                        Quoted(seen.device), seen.backend)};
  }
  for (const storage::JobDetail::Need& need : stored.detail.needs()) {
    if (need.backend() != seen.backend) continue;
    return Decide(std::vector<std::string>(need.capabilities().begin(), need.capabilities().end()), *target);
  }
  return {kernels::Availability::kUnavailable,
          fmt::format("{} runs {}, for which the probe has no source", host, seen.backend)};
}

std::optional<std::string> UnsupportedByAll(const StoredJob& stored,
                                            std::span<const ontology::HostDevice> devices) {
  std::optional<std::string> reason;
  for (const ontology::HostDevice& device : devices) {
    kernels::CapabilityVerdict verdict = CanRun(stored, device);
    if (verdict.availability != kernels::Availability::kUnavailable) return std::nullopt;
    reason = std::move(verdict.explanation);
  }
  return reason;
}

std::optional<std::string> WhyIdle(const std::string& host, std::span<const v1::Worker> workers) {
  if (workers.empty()) return fmt::format("no worker was ever seen for {}", host);
  std::optional<std::string> trouble;
  for (const v1::Worker& worker : workers) {
    if (!worker.online()) continue;
    for (const v1::Worker::Device& device : worker.devices()) {
      if (device.fault().empty() && !worker.draining()) return std::nullopt;
      trouble = fmt::format("{}'s worker on {} takes no work: {}", host, worker.machine(),
                            worker.draining() ? "it is stopping" : device.fault());
    }
  }
  if (trouble) return trouble;
  const auto last = std::ranges::max_element(
      workers, {}, [](const v1::Worker& worker) { return FromProto(worker.last_seen()); });
  return fmt::format("{} has been offline since {}", host, ForPeople(last->last_seen()));
}

std::optional<std::string> WhyStuck(const StoredJob& stored, std::span<const v1::Worker> workers) {
  std::optional<std::string> obstacle = WhyIdle(stored.job.host(), workers);
  if (obstacle) return obstacle;
  for (const v1::Worker& worker : workers) {
    for (const v1::Worker::Device& device : worker.devices()) {
      if (!worker.online() || worker.draining() || !device.fault().empty()) continue;
      kernels::CapabilityVerdict verdict = CanRun(stored, FromProto(device));
      if (verdict.Permits()) return std::nullopt;
      obstacle = std::move(verdict.explanation);
    }
  }
  return obstacle;
}

v1::Environment ToProto(const kernels::Environment& seen) {
  v1::Environment environment;
  environment.set_device(seen.device);
  environment.set_backend(seen.backend);
  environment.set_driver(seen.driver);
  environment.set_compiler(seen.compiler);
  environment.set_probe(seen.probe);
  environment.set_python(seen.python);
  return environment;
}

std::vector<v1::Worker::Device> SurveyDevices(kernels::Backend backend, kernels::ProbeOptions options,
                                              size_t limit) {
  std::vector<v1::Worker::Device> devices;
  for (const absl::StatusOr<kernels::DeviceInfo>& info : kernels::DescribeDevices(backend, options, limit)) {
    options.device_index = devices.size();
    kernels::SurveyedDevice surveyed{{.environment = {.backend = std::string(NameOf(backend))}}};
    if (info.ok()) surveyed = kernels::SurveyDevice(backend, *info, options);
    devices.push_back(DeviceMessage(surveyed, options.device_index));
    devices.back().set_fault(AsUtf8(MessageOf(info.status())));
  }
  return devices;
}

ontology::HostDevice FromProto(const v1::Worker::Device& device) {
  using kernels::CapabilityKind;
  using kernels::EvidenceKind;
  const v1::Environment& seen = device.environment();
  // A receipt's reader trims these, and the two have to compare equal.
  const auto part = [](const std::string& text) { return std::string(Trim(text)); };
  ontology::HostDevice result{{part(seen.device()), part(seen.backend()), part(seen.driver()),
                               part(seen.compiler()), part(seen.probe()), part(seen.python())}};
  for (const v1::Capability& record : device.capabilities()) {
    result.capabilities.push_back(
        {record.name(), Named(record.kind(), CapabilityKind::kFlagLegality, CapabilityKind::kPolicy),
         record.available(), record.why(),
         Named(record.evidence(), EvidenceKind::kByConstruction, EvidenceKind::kQuoted), record.provenance(),
         record.remedy()});
  }
  return result;
}

}  // namespace kernelgraph::server
