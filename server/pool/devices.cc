#include "server/pool/devices.h"

#include "base/status.h"
#include "base/strings.h"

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

v1::Environment ToProto(const kernels::Environment& seen) {
  v1::Environment environment;
  environment.set_device(seen.device);
  environment.set_backend(seen.backend);
  environment.set_driver(seen.driver);
  environment.set_compiler(seen.compiler);
  environment.set_probe(seen.probe);
  return environment;
}

absl::StatusOr<std::vector<v1::Worker::Device>> SurveyDevices(kernels::Backend backend,
                                                              kernels::ProbeOptions options, size_t limit) {
  std::vector<v1::Worker::Device> devices;
  for (options.device_index = 0; devices.size() < limit; ++options.device_index) {
    const absl::StatusOr<kernels::SurveyedDevice> surveyed = kernels::SurveyDevice(backend, options);
    if (absl::IsUnavailable(surveyed.status())) break;
    KG_RETURN_IF_ERROR(surveyed.status());
    devices.push_back(DeviceMessage(*surveyed, options.device_index));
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
                               part(seen.compiler()), part(seen.probe())}};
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
