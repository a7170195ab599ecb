#include "kernels/probe/survey.h"

#include <re2/re2.h>

#include <algorithm>

#include "base/digest.h"
#include "base/files.h"
#include "base/status.h"
#include "base/strings.h"
#include "kernels/capability/feature.h"
#include "kernels/python/installation.h"
#include "kernels/sandbox/sandbox.h"
#include "kernels/values/array.h"

namespace kernelgraph::kernels {
namespace {

// Generous, since a driver may compile at the first launch.
constexpr absl::Duration kTrialDeadline = absl::Minutes(1);

struct CheckOutcome {
  std::optional<std::string> complaint;  // of the compiler, if it failed
  std::string output;                    // the bytes of y[0], if there was a launch
};

std::string BytesOf(ElementType type, std::span<const double> values) {
  Array array(type, values.size());
  for (size_t i = 0; i < values.size(); ++i) array.Set(i, values[i]);
  return std::move(array).bytes();
}

// The line of a compiler's log that best stands for it.
std::string SummaryOfLog(const std::string& log) {
  std::string line;
  if (!RE2::PartialMatch(log, R"((?m)\berror:? (.+)$)", &line)) line = FirstLine(Trim(log));
  return line;
}

absl::StatusOr<std::string> Compute(const FeatureCheck::Computes& trial, Sandbox& device) {
  using Kind = StagedArgument::Kind;
  KG_RETURN_IF_ERROR(device.Stage({{{.kind = Kind::kInput,
                                     .name = "x",
                                     .element_bytes = SizeOf(trial.operand),
                                     .length = trial.x.size(),
                                     .bytes = BytesOf(trial.operand, trial.x),
                                     .form = {"x", trial.operand, {trial.x.size()}, {1}}},
                                    {.kind = Kind::kOutput,
                                     .name = "y",
                                     .element_bytes = SizeOf(trial.result),
                                     .length = 1,
                                     .form = {"y", trial.result, {1}, {1}}}}}));
  KG_ASSIGN_OR_RETURN(const RunReport report, device.Run({.deadline = kTrialDeadline}));
  if (report.call.fault)
    return FailedPrecondition("a trial of the device failed: {}", report.call.fault->message);
  return report.outputs.back();
}

// In a child of its own, since any error ends one. Without `computes`, it only compiles.
absl::StatusOr<CheckOutcome> RunCheckKernel(Backend backend, const KernelSource& source,
                                            std::string_view text, const FeatureCheck::Computes* computes,
                                            const ProbeOptions& options) {
  KG_ASSIGN_OR_RETURN(const ScratchFolder scratch, ScratchFolder::Create());
  KG_RETURN_IF_ERROR(ReplaceFile(scratch.path() / source.path, text));
  SandboxOptions uncached = SandboxFor(NameOf(backend), options, scratch);
  uncached.cache_folder.clear();
  KG_ASSIGN_OR_RETURN(const auto device, Sandbox::Start(uncached));
  const absl::StatusOr<LoadReport> report = device->Load({Slot::kKernel, source});
  if (SpecOf(backend).has_separate_compiler && absl::IsFailedPrecondition(report.status()))
    return CheckOutcome{SummaryOfLog(MessageOf(report.status()))};
  KG_RETURN_IF_ERROR(report.status());
  if (report->outcome == LoadReport::Outcome::kCompileError) return CheckOutcome{SummaryOfLog(report->log)};
  CheckOutcome outcome;
  if (computes == nullptr) return outcome;
  if (report->outcome != LoadReport::Outcome::kLoaded) return absl::InternalError("a trial has no kernel");
  KG_ASSIGN_OR_RETURN(outcome.output, Compute(*computes, *device));
  return outcome;
}

}  // namespace

SandboxOptions SandboxFor(std::string_view target, const ProbeOptions& options,
                          const ScratchFolder& scratch) {
  return {.executable = options.executable,
          .target = std::string(target),
          .device_index = options.device_index,
          .working_folder = scratch.path(),
          .scratch_folder = scratch.path(),
          .cache_folder = options.cache_folder};
}

absl::StatusOr<DeviceInfo> DescribeDevice(Backend backend, const ProbeOptions& options) {
  KG_ASSIGN_OR_RETURN(const ScratchFolder scratch, ScratchFolder::Create());
  KG_ASSIGN_OR_RETURN(const auto sandbox, Sandbox::Start(SandboxFor(NameOf(backend), options, scratch)));
  return sandbox->Describe();
}

std::vector<absl::StatusOr<DeviceInfo>> DescribeDevices(Backend backend, ProbeOptions options, size_t limit) {
  std::vector<absl::StatusOr<DeviceInfo>> devices;
  for (options.device_index = 0; devices.size() < limit; ++options.device_index) {
    const absl::StatusOr<DeviceInfo> info = DescribeDevice(backend, options);
    if (absl::IsUnavailable(info.status())) break;
    devices.push_back(info);
    if (!info.ok() && info.status().code() != kDeviceIsUnusable) break;
  }
  return devices;
}

absl::StatusOr<SurveyedDevice> SurveyDevice(Backend backend, const ProbeOptions& options) {
  KG_ASSIGN_OR_RETURN(const DeviceInfo info, DescribeDevice(backend, options));
  return SurveyDevice(backend, info, options);
}

SurveyedDevice SurveyDevice(Backend backend, const DeviceInfo& info, const ProbeOptions& options) {
  SurveyedDevice device{info};
  std::string& versions = device.info.environment.python;
  if (versions.empty() && SpecOf(backend).takes_python) versions = PythonVersions();
  const Surveyor surveyor(backend, device.info, options);
  for (const std::string_view name : FeatureNames()) surveyor.Survey(name, device.records);
  device.records.insert(device.records.end(), options.policy.begin(), options.policy.end());
  return device;
}

Surveyor::Surveyor(Backend backend, const DeviceInfo& info, const ProbeOptions& options,
                   std::function<void()> release_device)
    : backend_(backend),
      info_(info),
      options_(options),
      release_device_(std::move(release_device)),
      provenance_(fmt::format("{}, {}, driver {}, {}", info.environment.device, info.architecture,
                              info.environment.driver, info.environment.compiler)) {
  if (SpecOf(backend).is_simulator) provenance_ = info.environment.python;
}

void Surveyor::Survey(std::string_view name, std::vector<CapabilityRecord>& records) const {
  std::vector<CapabilityRecord> found;
  for (const FeatureCheck& check : ChecksOf(backend_, name)) {
    std::optional<CapabilityRecord> record = Check(check);
    if (!record) return;
    if (!found.emplace_back(*std::move(record)).available) break;
  }
  records.insert(records.end(), found.begin(), found.end());
}

std::optional<CapabilityRecord> Surveyor::Check(const FeatureCheck& check) const {
  if (const auto* compiles = std::get_if<FeatureCheck::Compiles>(&check.method))
    return Try(check, compiles->source);
  if (const auto* computes = std::get_if<FeatureCheck::Computes>(&check.method))
    return Try(check, computes->source);
  if (const auto* claimed = std::get_if<FeatureCheck::Claimed>(&check.method))
    return RecordOf(check, std::ranges::count(info_.claims, claimed->claim) > 0, provenance_);
  if (const auto* since = std::get_if<FeatureCheck::Since>(&check.method)) {
    const std::optional<int> architecture = CudaArchitectureNumber(info_.architecture);
    if (!architecture) return std::nullopt;
    return RecordOf(check, *architecture >= since->architecture, provenance_);
  }
  return RecordOf(check, check.Is<FeatureCheck::Always>(), provenance_);
}

std::optional<CapabilityRecord> Surveyor::Try(const FeatureCheck& check, std::string_view source) const {
  const auto* computes = std::get_if<FeatureCheck::Computes>(&check.method);
  const std::string inputs = computes != nullptr ? BytesOf(computes->operand, computes->x) : "";
  const std::vector<std::string_view>& compilers = SpecOf(backend_).compilers;
  KernelSource trial{.path = fmt::format("trial{}", SpecOf(backend_).source_ending),
                     .entry = "trial",
                     .digest = Sha256(Sha256(source) + inputs +
                                      std::string(computes != nullptr ? NameOf(computes->result) : "")),
                     .compiler = std::string(compilers.empty() ? "" : compilers[0])};
  if (SpecOf(backend_).is_simulator) trial.python = {.file = trial.path, .name = trial.entry};
  const CacheEntry cached(options_.cache_folder, "survey of " + provenance_, trial);
  std::optional<std::string> output = cached.Load();
  if (!output) {
    release_device_();
    const absl::StatusOr<CheckOutcome> outcome = RunCheckKernel(backend_, trial, source, computes, options_);
    if (!outcome.ok()) {
      trouble_ = outcome.status();
      return std::nullopt;
    }
    // Not cached: to install a header does not change the environment.
    if (outcome->complaint) {
      CapabilityRecord record = RecordOf(check, false, provenance_);
      if (computes != nullptr) {
        record.kind = CapabilityKind::kHostToolchain;
        record.why = "the kernel that measures it does not compile";
        record.remedy.clear();
      }
      record.why += ": " + *outcome->complaint;
      return record;
    }
    output = outcome->output;
    cached.Store(*output);
  }
  return RecordOf(check,
                  computes == nullptr || *output == BytesOf(computes->result, {&computes->expected, 1}),
                  provenance_);
}

}  // namespace kernelgraph::kernels
