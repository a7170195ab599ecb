#include "kernels/probe/probe.h"

#include <re2/re2.h>

#include <ranges>

#include "base/scratch.h"
#include "base/status.h"
#include "base/strings.h"
#include "kernels/backends/shared/stopwatch.h"
#include "kernels/machine.h"
#include "kernels/probe/survey.h"
#include "kernels/probe/variant_probe.h"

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
    for (size_t index = first; index < end && !result_.why_unsupported; ++index)
      KG_RETURN_IF_ERROR(RunVariant(index, replay));
    if (result_.findings.empty()) {
      if (result_.why_unsanitized || replay) return result_;
      for (const Sanitizer* tool : manifest_.SanitizersOn(result_.backend))
        result_.sanitized.emplace_back(tool->name);
      return result_;
    }
    // What one variant showed stands, though another could not be run.
    result_.why_unsupported.reset();
    result_.timings.clear();
    return result_;
  }

 private:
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
    return ChooseDevice();
  }

  absl::Status ChooseDevice() {
    std::vector<std::string> absences;
    for (const auto& [backend, implementation] : manifest_.implementations) {
      if (options_.backend.value_or(backend) != backend) continue;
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
      if (verdict.Permits() || is_final) return absl::OkStatus();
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
    return Decide(requirements, {name, backend, std::move(records)});
  }

  const Manifest& manifest_;
  const ProbeOptions& options_;
  ScratchFolder scratch_;
  Children children_;
  ProbeResult result_;
};

}  // namespace

absl::StatusOr<ProbeResult> RunProbe(const Manifest& manifest, const ProbeOptions& options) {
  KG_RETURN_IF_ERROR(CheckSettled(manifest));
  KG_ASSIGN_OR_RETURN(ScratchFolder scratch, ScratchFolder::Create());
  try {
    return Prober(manifest, options, std::move(scratch)).Run();
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError("this machine has too little memory for the manifest's largest case");
  }
}

}  // namespace kernelgraph::kernels
