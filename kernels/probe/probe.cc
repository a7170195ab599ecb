#include "kernels/probe/probe.h"

#include <re2/re2.h>

#include <ranges>

#include "base/files.h"
#include "base/scratch.h"
#include "base/status.h"
#include "base/strings.h"
#include "kernels/backends/shared/stopwatch.h"
#include "kernels/machine.h"
#include "kernels/probe/survey.h"
#include "kernels/probe/variant_probe.h"
#include "kernels/python/installation.h"
#include "kernels/python/source.h"
#include "kernels/sandbox/child.h"

namespace kernelgraph::kernels {
namespace {

class Prober {
 public:
  Prober(const Manifest& manifest, const ProbeOptions& options, ScratchFolder scratch)
      : manifest_(manifest), options_(options), scratch_(std::move(scratch)) {
    result_.machine = MachineName();
    result_.device_index = options.device_index;
    result_.seed = options.seed;
    result_.deadline = options.deadline.value_or(manifest.deadline);
    result_.ratio_limit = options.ratio_limit;
    result_.is_replay = options.replay.has_value();
  }

  absl::StatusOr<ProbeResult> Run() {
    size_t first = 0;
    std::optional<Case> replay;
    if (options_.replay) {
      std::string text = *options_.replay;
      if (RE2::FullMatch(*options_.replay, R"(variant:(\d+)/(.*))", &first, &text) &&
          --first >= manifest_.variant_count())
        return InvalidArgument("there is no variant {}", first + 1);
      KG_ASSIGN_OR_RETURN(replay, ParseReplay(manifest_.VariantAt(first), text));
    }
    KG_RETURN_IF_ERROR(Timed(result_.phases.start, [&] { return StartChildren(); }));
    const size_t end = replay ? first + 1 : manifest_.variant_count();
    KG_RETURN_IF_ERROR(RunVariants(first, end, replay));
    if (!result_.findings.empty() || result_.why_unsanitized || result_.why_unsupported || replay)
      result_.sanitized.clear();
    if (result_.findings.empty()) return result_;
    // What one variant showed stands, though another could not be run.
    result_.why_unsupported.reset();
    result_.timings.clear();
    return result_;
  }

 private:
  absl::Status RunVariants(size_t first, size_t end, const std::optional<Case>& replay) {
    // A simulator is all that many a developer has, so the variants that it can run are still searched for
    // faults.
    const bool is_simulated = SpecOf(result_.backend).is_simulator;
    std::optional<std::string> why_unsupported;
    if (is_simulated) result_.why_unsupported.reset();
    for (size_t index = first; index < end && !result_.why_unsupported; ++index) {
      const CapabilityVerdict verdict =
          is_simulated ? Decide(RequirementsOf(manifest_, result_.backend, index), target_)
                       : CapabilityVerdict{Availability::kAvailable};
      if (verdict.Permits()) {
        KG_RETURN_IF_ERROR(RunVariant(index, replay));
      } else if (!why_unsupported) {
        why_unsupported = verdict.explanation;
      }
    }
    if (why_unsupported) result_.why_unsupported = why_unsupported;
    if (is_simulated && result_.cases > 0 && result_.launched.empty() && result_.findings.empty() &&
        !replay) {
      result_.findings.push_back({FindingKind::kUntried,
                                  "it launched no Triton kernel, so it may have taken a fallback\n"
                                  "If it has none to launch, give its manifest `backends: [cuda, cpu]`."});
    }
    NameLaunchedFiles();
    return absl::OkStatus();
  }

  // Python may have imported the checkout's own copy of a file.
  void NameLaunchedFiles() {
    for (const std::string& function : std::exchange(result_.launched, {})) {
      const size_t mark = std::min(function.rfind("::"), function.size());
      std::filesystem::path file = function.substr(0, mark);
      const std::string bytes = file.is_absolute() ? ReadFile(file, kMaxSourceBytes).value_or("") : "";
      for (const auto& [path, own] : manifest_.files.contents()) {
        if (file.is_absolute() && path.ends_with(file.filename().native()) &&
            own == DecodeSource(path, bytes).value_or(""))
          file = path;
      }
      result_.launched.insert((file.is_absolute() ? "" : file.string()) + function.substr(mark));
    }
  }

  absl::Status RunVariant(size_t index, const std::optional<Case>& replay) {
    const ProbeResult before = result_;
    absl::Status status = ProbeVariant(manifest_, index, options_, replay, children_, result_);
    const std::string name = manifest_.VariantAt(index).variant_name();
    if (name.empty()) return status;
    if (!status.ok()) return Error(status.code(), "{} (with {})", MessageOf(status), name);
    for (Finding& finding : result_.findings | std::views::drop(before.findings.size())) {
      if (finding.replay.empty()) {
        finding.message = fmt::format("with {}: {}", name, finding.message);
        continue;
      }
      finding.case_text = fmt::format("{}, {}", name, finding.case_text);
      finding.replay = fmt::format("variant:{}/{}", index + 1, finding.replay);
    }
    for (Timing& timing : result_.timings | std::views::drop(before.timings.size()))
      timing.sizes = name + " " + timing.sizes;
    for (HugeCase& huge : result_.huge_cases | std::views::drop(before.huge_cases.size()))
      huge.sizes = name + " " + huge.sizes;
    return absl::OkStatus();
  }

  absl::Status StartChildren() {
    KG_RETURN_IF_ERROR(CheckHasBackend(manifest_, options_.backend));
    KG_ASSIGN_OR_RETURN(children_, Children::Start(manifest_, options_, scratch_));
    KG_RETURN_IF_ERROR(ChooseDevice());
    std::string& versions = result_.device.environment.python;
    if (versions.empty() && (manifest_.is_python() || manifest_.python_reference))
      versions = PythonVersions();
    if (!manifest_.is_python()) return absl::OkStatus();
    // The device may admit only one process.
    children_.device->Stop();
    return children_.StartDevice(manifest_, fmt::format("{}{}", kPythonMark, NameOf(result_.backend)));
  }

  // Unasked, a function that comes with Triton kernels is not run where it could only take its fallback.
  bool PassesOver(Backend backend, const Implementation& implementation) const {
    if (options_.backend) return backend != *options_.backend;
    if (backend != Backend::kCpu || !manifest_.implementations.contains(Backend::kInterpreter)) return false;
    std::map<std::string, std::string_view> sources;
    for (const std::string& path : manifest_.files.Closure(implementation.codes.begin()->second.source))
      sources[path] = manifest_.files.contents().at(path);
    return !TritonKernelsIn(sources).empty();
  }

  absl::Status ChooseDevice() {
    std::vector<std::string> absences;
    for (const auto& [backend, implementation] : manifest_.implementations) {
      if (PassesOver(backend, implementation)) continue;
      KG_RETURN_IF_ERROR(children_.StartDevice(manifest_, std::string(NameOf(backend))));
      const absl::StatusOr<DeviceInfo> info = children_.device->Describe();
      if (absl::IsUnavailable(info.status())) {
        absences.push_back(MessageOf(info.status()));
        continue;
      }
      KG_RETURN_IF_ERROR(info.status());
      KG_ASSIGN_OR_RETURN(const CapabilityVerdict verdict, CheckCapabilities(backend, *info));
      // If none supports it, the result is that of the first.
      if (verdict.Permits() || !result_.why_unsupported) {
        result_.backend = backend;
        result_.device = *info;
        result_.why_unsupported = verdict.Permits() ? std::nullopt : std::optional(verdict.explanation);
      }
      // The next back end would pass without the sanitizers that the manifest names.
      const bool is_final = std::ranges::any_of(SpecOf(backend).sanitizers,
                                                [&](const Sanitizer& tool) { return manifest_.Names(tool); });
      if (verdict.Permits() || is_final || manifest_.is_python()) return absl::OkStatus();
    }
    return result_.why_unsupported ? absl::OkStatus() : absl::UnavailableError(Join(absences, "; "));
  }

  // Surveys only what the manifest needs, which for most is nothing.
  absl::StatusOr<CapabilityVerdict> CheckCapabilities(Backend backend, const DeviceInfo& info) {
    const std::vector<std::string> requirements = RequirementsOf(manifest_, backend);
    const Surveyor surveyor(backend, info, options_, [this] { children_.device->Stop(); });
    std::vector<CapabilityRecord> records = options_.policy;
    for (const std::string& name : requirements) surveyor.Survey(name, records);
    // A device that fails a trial is broken or busy, and no reason to take the next back end.
    KG_RETURN_IF_ERROR(surveyor.trouble());
    const std::string& name = options_.NameOr(result_.machine);
    target_ = {name, backend, std::move(records)};
    return Decide(requirements, target_);
  }

  const Manifest& manifest_;
  const ProbeOptions& options_;
  ScratchFolder scratch_;
  Children children_;
  Target target_;  // the device that was surveyed last
  ProbeResult result_;
};

}  // namespace

absl::StatusOr<ProbeResult> RunProbe(const Manifest& manifest, const ProbeOptions& options) {
  KG_RETURN_IF_ERROR(CheckSettled(manifest));
  KG_ASSIGN_OR_RETURN(ScratchFolder scratch, ScratchFolder::Create());
  try {
    absl::StatusOr<ProbeResult> result = Prober(manifest, options, std::move(scratch)).Run();
    if (result.status().code() != kWantsInterpreter || options.backend) return result;
    ProbeOptions interpreted = options;
    interpreted.backend = Backend::kInterpreter;
    return RunProbe(manifest, interpreted);
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError("this machine has too little memory for the manifest's largest case");
  }
}

}  // namespace kernelgraph::kernels
