#include "kernels/probe/timing.h"

#include <algorithm>
#include <utility>

#include "base/status.h"
#include "base/strings.h"
#include "kernels/backends/shared/stopwatch.h"
#include "kernels/manifest/shape.h"
#include "kernels/probe/sampling.h"

namespace kernelgraph::kernels {
namespace {

// A sample repeats a short kernel until it takes about this long.
constexpr double kSampleMicroseconds = 2000;
constexpr int kMostRepeats = 64;
// Whatever launches a kernel takes about as long as an empty one, or longer.
constexpr double kLeastShareOfOverhead = 0.5;

// Launches in one sample see what the last left in a buffer that is read and written. Floats may
// drift, but an integer may be a counter or an index, which would then lead out of bounds.
bool CanRepeat(const Manifest& manifest) {
  return !manifest.timing->cold_cache &&
         std::ranges::none_of(manifest.parameters, [](const Parameter& parameter) {
           return parameter.upkeep == Upkeep::kReset ||
                  (parameter.IsBuffer() && parameter.role != Role::kInput && parameter.IsFilled() &&
                   !IsFloat(parameter.element));
         });
}

// The first launch may compile, and the first of a graph uploads it.
absl::Status WarmUp(const Sampler& sample, const std::vector<Slot>& slots, bool can_repeat, int& repeats) {
  double slowest_us = 0;
  for (const Slot slot : slots) {
    KG_RETURN_IF_ERROR(sample(slot).status());
    KG_ASSIGN_OR_RETURN(const double time_us, sample(slot));
    slowest_us = std::max(slowest_us, time_us);
  }
  if (can_repeat)
    repeats = static_cast<int>(std::clamp<double>(kSampleMicroseconds / slowest_us, 1, kMostRepeats));
  for (const Slot slot : slots) KG_RETURN_IF_ERROR(sample(slot).status());
  return absl::OkStatus();
}

absl::StatusOr<double> MedianMicroseconds(const std::function<absl::StatusOr<absl::Duration>()>& measure) {
  std::vector<double> times(kLeastSamples);
  for (double& time_us : times) {
    KG_ASSIGN_OR_RETURN(const absl::Duration time, measure());
    time_us = absl::ToDoubleMicroseconds(time);
  }
  return Median(times);
}

// The time of an empty launch, in a sample like `request`.
absl::StatusOr<double> OverheadOf(const TestBed& bed, SampleRequest request) {
  request.of_nothing = true;
  request.cold_cache = false;
  KG_ASSIGN_OR_RETURN(const double idle_us, MedianMicroseconds([&]() -> absl::StatusOr<absl::Duration> {
                        KG_ASSIGN_OR_RETURN(const SampleReport report, bed.device.Sample(request));
                        return report.time;
                      }));
  return idle_us / request.repeats;
}

// Single launches can take a pass away. They cannot fail a kernel, since they also pay for colder caches.
Timing Reconciled(const Timing& repeated, Timing singly) {
  if (singly.stopped != StopReason::kAboveLimit || !repeated.ratio || !singly.ratio) return repeated;
  singly.ratio->low = repeated.ratio->low;
  singly.stopped = StopReason::kTimeBudget;
  return singly;
}

// The two sets of values from which timed launches get theirs.
struct TimedInputs {
  Inputs staged;
  Inputs other;
  uint64_t buffer_bytes = 0;
};

absl::StatusOr<TimedInputs> StageForTiming(const TestBed& bed, const Case& probe_case) {
  TimedInputs inputs;
  KG_ASSIGN_OR_RETURN(inputs.staged, bed.oracle.Draw(probe_case));
  KG_ASSIGN_OR_RETURN(inputs.other, bed.oracle.Redraw(probe_case, inputs.staged));
  const Manifest& manifest = bed.manifest;
  StageRequest request = Staged(manifest, bed.callee, probe_case, inputs.staged);
  StageRequest other = Staged(manifest, bed.callee, probe_case, inputs.other);
  for (size_t i = 0; i < request.arguments.size(); ++i) {
    StagedArgument& argument = request.arguments[i];
    if (!argument.IsBuffer()) continue;
    inputs.buffer_bytes += argument.size_bytes();
    if (other.arguments[i].bytes != argument.bytes)
      argument.other_bytes = std::move(other.arguments[i].bytes);
    const std::string entry = argument.name.substr(0, argument.name.find('['));
    argument.is_mixable = std::ranges::all_of(manifest.parameters, [&](const Parameter& parameter) {
      return parameter.entry != entry || HasIndependentElements(manifest, parameter);
    });
  }
  KG_RETURN_IF_ERROR(bed.device.Stage(request));
  return inputs;
}

// Takes one more sample like `request`, and judges what it leaves. A wrong kernel is told by `finding`.
absl::Status CheckSample(const TestBed& bed, const Case& probe_case, Judge& judge, SampleRequest request,
                         std::optional<Finding>& finding) {
  const auto is_update = [](const Parameter& parameter) { return parameter.role == Role::kInOut; };
  const bool is_baseline = request.slot == Slot::kBaseline;
  if (is_baseline || std::ranges::any_of(bed.manifest.parameters, is_update)) request.repeats = 1;
  KG_ASSIGN_OR_RETURN(SampleReport report, bed.device.Sample(request));
  const Outputs outputs = Unstaged(bed.manifest, bed.callee, probe_case, std::move(report.outputs));
  KG_ASSIGN_OR_RETURN(const Judgement judgement, judge.Of(outputs, outputs, {.is_lenient = is_baseline}));
  if (judgement.messages.empty() || finding) return absl::OkStatus();
  const auto& [kind, message] = *judgement.messages.begin();
  if (is_baseline)
    return FailedPrecondition("the baseline is wrong at {}: {}", Describe(bed.manifest, probe_case), message);
  finding = Finding{kind, std::string(FirstLine(message))};
  return absl::OkStatus();
}

absl::StatusOr<Timing> TimeCase(const TestBed& bed, const LaunchRule* baseline, const ProbeOptions& options,
                                const Case& probe_case, std::optional<Finding>& finding) {
  const Manifest& manifest = bed.manifest;
  std::vector<Slot> slots;
  std::vector<Geometry> geometries;
  for (const LaunchRule* launch : {&bed.launch, baseline}) {
    if (launch == nullptr) continue;
    slots.push_back(static_cast<Slot>(slots.size()));
    KG_ASSIGN_OR_RETURN(geometries.emplace_back(), GeometryAt(manifest, *launch, probe_case.sizes));
  }
  KG_ASSIGN_OR_RETURN(const TimedInputs inputs, StageForTiming(bed, probe_case));
  const uint64_t buffer_bytes = inputs.buffer_bytes;

  int repeats = 1;
  const auto request_for = [&](Slot slot, SampleRequest::Values values = SampleRequest::Values::kNew) {
    return SampleRequest{.slot = slot,
                         .geometry = geometries[static_cast<size_t>(slot)],
                         .repeats = repeats,
                         .cold_cache = manifest.timing->cold_cache,
                         .deadline = bed.deadline,
                         .values = values,
                         .one_by_one = bed.is_library && !bed.is_call_on_stream};
  };
  const auto blamed = [&](Slot slot, const absl::Status& status) {
    if (slot == Slot::kKernel || !IsKernelFault(status)) return status;
    return FailedPrecondition("the baseline is broken at {}: {}", Describe(manifest, probe_case),
                              FindingFromFault(status, bed.deadline).message);
  };
  const Sampler sample = [&](Slot slot) -> absl::StatusOr<double> {
    const absl::StatusOr<SampleReport> report = bed.device.Sample(request_for(slot));
    if (!report.ok()) return blamed(slot, report.status());
    return absl::ToDoubleMicroseconds(report->time) / repeats;
  };
  const auto check = [&](const Inputs& own, SampleRequest::Values values) -> absl::Status {
    KG_ASSIGN_OR_RETURN(Judge judge, Judge::For(manifest, bed.oracle, bed.phases, probe_case, own));
    for (const Slot slot : slots) {
      // An older source has passed its own reference, which may have been another.
      if (slot == Slot::kBaseline && !manifest.baseline_revision.empty()) continue;
      KG_RETURN_IF_ERROR(sample(slot).status());
      KG_RETURN_IF_ERROR(
          blamed(slot, CheckSample(bed, probe_case, judge, request_for(slot, values), finding)));
    }
    return absl::OkStatus();
  };
  KG_RETURN_IF_ERROR(WarmUp(sample, slots, CanRepeat(manifest), repeats));
  KG_RETURN_IF_ERROR(check(inputs.staged, SampleRequest::Values::kStaged));
  if (finding) return Timing();
  const auto measure = [&](absl::Duration budget) -> absl::StatusOr<Timing> {
    KG_ASSIGN_OR_RETURN(const double overhead_us, OverheadOf(bed, request_for(Slot::kKernel)));
    // At a small size the launch is most of what a caller pays, and the work alone cannot be told.
    const double discounted_us = probe_case.sizes == manifest.timing->small ? 0 : overhead_us;
    const Stopwatch stopwatch;
    const auto is_time_up = [&] { return stopwatch.Elapsed() >= budget; };
    absl::StatusOr<Timing> timing = baseline != nullptr
                                        ? SampleRatio(sample, options.ratio_limit, discounted_us, is_time_up)
                                        : SampleAlone(sample);
    if (timing.ok()) timing->overhead_us = overhead_us;
    return timing;
  };
  KG_ASSIGN_OR_RETURN(Timing timing, measure(options.timing_budget));
  // The launches of one sample share their values, so all but the first may give a remembered result.
  if (timing.stopped == StopReason::kWithinLimit && repeats > 1 && !request_for(Slot::kKernel).one_by_one) {
    const int usual_repeats = std::exchange(repeats, 1);
    KG_ASSIGN_OR_RETURN(const Timing singly, measure(absl::ZeroDuration()));
    repeats = usual_repeats;
    timing = Reconciled(timing, singly);
  }
  KG_RETURN_IF_ERROR(check(inputs.other, SampleRequest::Values::kOther));
  timing.sizes = probe_case.sizes.empty() ? "timing" : manifest.Describe(probe_case.sizes);
  timing.buffer_bytes = buffer_bytes;
  if (bed.is_call_on_stream && std::min(timing.time_us, timing.baseline_us.value_or(timing.time_us)) <
                                   kLeastShareOfOverhead * timing.overhead_us) {
    return FailedPrecondition(
        "cannot time at {}: the call, or its baseline's, puts no work on the stream that it is given",
        timing.sizes);
  }
  if (options.time_copy) {
    KG_ASSIGN_OR_RETURN(timing.copy_us,
                        MedianMicroseconds([&] { return bed.device.TimeCopy(buffer_bytes / 2 + 1); }));
  }
  return timing;
}

}  // namespace

absl::Status MeasureTimings(const TestBed& bed, const LaunchRule* baseline, const ProbeOptions& options,
                            ProbeResult& result) {
  const Manifest& manifest = bed.manifest;
  for (const Sizes& sizes : manifest.timing->sizes) {
    // The same inputs whatever the seed, so that runs can be compared.
    Case probe_case{.sizes = sizes};
    // Without a reference, only fixed cases are sure to be inputs that the kernel takes.
    const auto fixed = std::ranges::find(manifest.cases, sizes, &FixedCase::sizes);
    if (!manifest.reference) probe_case.fixed = fixed - manifest.cases.begin();
    std::optional<Finding> finding;
    absl::StatusOr<Timing> timing = TimeCase(bed, baseline, options, probe_case, finding);
    if (IsKernelFault(timing.status())) finding = FindingFromFault(timing.status(), bed.deadline);
    if (finding) {
      // A replay times nothing, and so would not show it.
      finding->message += fmt::format(", while it was being timed at {}", Describe(manifest, probe_case));
      result.findings.push_back(*finding);
      result.timings.clear();
      break;
    }
    KG_RETURN_IF_ERROR(timing.status());
    result.timings.push_back(*std::move(timing));
  }
  return absl::OkStatus();
}

}  // namespace kernelgraph::kernels
