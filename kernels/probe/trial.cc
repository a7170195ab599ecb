#include "kernels/probe/trial.h"

#include "base/status.h"
#include "base/strings.h"
#include "kernels/backends/shared/stopwatch.h"
#include "kernels/manifest/shape.h"
#include "kernels/probe/huge_cases.h"
#include "kernels/values/random.h"

namespace kernelgraph::kernels {
namespace {

using SharedOutputs = std::shared_ptr<const Outputs>;

// Of a case that follows others. A source without a workspace can remember little, so it is asked less often.
constexpr size_t kMostFollowingElements = 1 << 13;
constexpr size_t kMostFollowingElementsWithState = 1 << 24;
constexpr uint32_t kSimulatedCasesForOneThatFollows = 16;

// With a few inner elements from `other`, in one buffer or in all.
Inputs SlightlyChanged(const Manifest& manifest, Inputs inputs, const Inputs& other, uint32_t draw) {
  std::vector<size_t> buffers;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Parameter& parameter = manifest.parameters[i];
    if (parameter.IsBuffer() && inputs[i].values.length() > 2 && HasIndependentElements(manifest, parameter))
      buffers.push_back(i);
  }
  Random random(draw);
  if (!buffers.empty() && random.UpTo(1) == 0) buffers = {random.OneOf(buffers)};
  for (const size_t index : buffers) {
    for (uint64_t count = 1 + random.UpTo(2); count > 0; --count) {
      const size_t place = 1 + random.UpTo(inputs[index].length - 3);
      inputs[index].values.Set(place, other[index].values.Exact(place));
    }
  }
  return inputs;
}

class Trial {
 public:
  Trial(const TestBed& bed, const Case& probe_case, TrialOptions options)
      : bed_(bed), manifest_(bed.manifest), case_(probe_case), options_(options) {
    outcome_.agreements.resize(manifest_.parameters.size());
  }

  absl::StatusOr<TrialOutcome> Run() {
    KG_ASSIGN_OR_RETURN(geometry_, GeometryAt(manifest_, bed_.launch, case_.sizes));
    KG_ASSIGN_OR_RETURN(inputs_, Timed(bed_.phases.inputs, [&] { return bed_.oracle.Draw(case_); }));
    KG_ASSIGN_OR_RETURN(Judge judge, Judge::For(manifest_, bed_.oracle, bed_.phases, case_, inputs_));
    const absl::Status status = Launch(judge);
    if (outcome_.fatal) return std::move(outcome_);
    if (!IsKernelFault(status)) {
      KG_RETURN_IF_ERROR(status);
    } else {
      const Finding finding = FindingFromFault(status, bed_.deadline);
      outcome_.fatal = finding.kind;
      Note(finding.kind, finding.message);
    }
    return std::move(outcome_);
  }

 private:
  // Those that are least likely to end the child come first.
  std::vector<Placement> Placements() const {
    using Kind = Placement::Kind;
    if (!bed_.guard_pages || bed_.is_simulated) return {{Kind::kPadded}};
    std::vector<Placement> placements = {{options_.spare_pages ? Kind::kPadded : Kind::kAtStart}};
    const bool skews = !case_.IsAwkward() && !IsHuge(manifest_, case_.sizes);
    for (size_t argument = 0; skews && argument < staged_.size(); ++argument) {
      // The buffers of a table are alike, so the first and the last of each stand for them.
      const bool is_inner = staged_[argument].route == StagedArgument::Route::kInTable &&
                            std::ranges::none_of(staged_, [&](const StagedArgument& table) {
                              return !table.targets.empty() &&
                                     (table.targets.front() == argument || table.targets.back() == argument);
                            });
      if (staged_[argument].IsBuffer() && !is_inner) placements.push_back({Kind::kSkewed, argument});
    }
    if (!options_.spare_pages) placements.push_back({Kind::kAtEnd});
    return placements;
  }

  void Note(FindingKind kind, std::string message) {
    message.insert(std::min(message.find('\n'), message.size()),
                   circumstance_ + (configuration_.empty() ? "" : ", " + configuration_));
    outcome_.messages.try_emplace(kind, std::move(message));
  }

  absl::Status Stage(const Inputs& inputs) { return Stage(case_, inputs); }

  absl::Status Stage(const Case& own, const Inputs& inputs) {
    return Timed(bed_.phases.launches, [&] {
      StageRequest request = Staged(manifest_, bed_.callee, own, inputs);
      const absl::Status status = bed_.device.Stage(request);
      staged_ = std::move(request.arguments);
      for (StagedArgument& argument : staged_) std::string().swap(argument.bytes);
      return status;
    });
  }

  absl::Status Launch(Judge& judge) {
    KG_RETURN_IF_ERROR(Stage(inputs_));
    for (const Placement& placement : Placements())
      KG_RETURN_IF_ERROR(bed_.is_simulated ? TryOnce({geometry_, placement}, judge)
                                           : TryPlacement(placement, judge));
    KG_RETURN_IF_ERROR(TryOtherConfigurations(judge));
    const bool has_state =
        bed_.is_library || std::ranges::count(manifest_.parameters, Role::kScratch, &Parameter::role) > 0;
    const size_t most = has_state ? kMostFollowingElementsWithState : kMostFollowingElements;
    const bool is_its_turn = !bed_.is_simulated || case_.draw % kSimulatedCasesForOneThatFollows == 0;
    const bool follows = case_.after || (!case_.IsAwkward() && ElementsOf(inputs_) <= most && is_its_turn);
    return follows && outcome_.messages.empty() ? TryAfterOthers(judge) : absl::OkStatus();
  }

  absl::Status TryPlacement(const Placement& placement, Judge& judge) {
    const bool is_skewed = placement.kind == Placement::Kind::kSkewed;
    circumstance_.clear();
    if (is_skewed) {
      const StagedArgument& skewed = staged_[placement.skewed_argument];
      circumstance_ =
          fmt::format(", with `{}` aligned to only {}", skewed.name, Counted(skewed.alignment_bytes, "byte"));
    }
    KG_RETURN_IF_ERROR(LaunchOnce({geometry_, placement, 0, bed_.deadline}));
    const SharedOutputs first = latest_;
    // Most launches repeat, bit for bit, outputs that have been judged.
    if (first == judged_ && is_skewed) return absl::OkStatus();
    KG_RETURN_IF_ERROR(LaunchOnce({geometry_, placement, 1, bed_.deadline}));
    if (first == judged_ && latest_ == judged_) return absl::OkStatus();
    if (first == latest_) judged_ = first;
    return Weigh(judge, *first);
  }

  // With the poison of one round, which varies by case. Only what is wrong gets the other too, which tells
  // how.
  absl::Status TryOnce(RunRequest request, Judge& judge) {
    circumstance_.clear();
    request.deadline = bed_.deadline;
    request.round = (case_.draw + request.configuration) % 2;
    KG_RETURN_IF_ERROR(LaunchOnce(request));
    if (judged_ != nullptr && AreSame(*judged_, *latest_)) return absl::OkStatus();
    std::array rounds = {latest_, latest_};
    KG_ASSIGN_OR_RETURN(Judgement judgement, judge.Of(*latest_, *latest_, options_));
    if (judgement.messages.empty()) {
      if (options_.seeks_mismatch) judged_ = latest_;
      return Take(std::move(judgement));
    }
    request.round ^= 1;
    KG_RETURN_IF_ERROR(LaunchOnce(request));
    rounds[request.round] = latest_;
    KG_ASSIGN_OR_RETURN(judgement, judge.Of(*rounds[0], *rounds[1], options_));
    return Take(std::move(judgement));
  }

  // In a simulator, a case of awkward values gets only one more.
  absl::Status TryOtherConfigurations(Judge& judge) {
    for (uint64_t other = 1; other < configurations_ && outcome_.messages.empty(); ++other) {
      if (bed_.is_simulated && case_.IsAwkward() && other != 1 + case_.draw % (configurations_ - 1)) continue;
      KG_RETURN_IF_ERROR(
          TryOnce({.geometry = geometry_, .placement = Placements().back(), .configuration = other}, judge));
    }
    return absl::OkStatus();
  }

  // The calls before it are not judged. Whatever a kernel keeps of them, by address, by a few of their values
  // or in a workspace, is wrong for the last.
  absl::Status TryAfterOthers(Judge& judge) {
    circumstance_ = ", after calls with other values at the same addresses";
    Case earlier = case_;
    earlier.sizes = case_.after.value_or(case_.sizes);
    KG_ASSIGN_OR_RETURN(const Geometry geometry, GeometryAt(manifest_, bed_.launch, earlier.sizes));
    KG_ASSIGN_OR_RETURN(const Inputs other, Timed(bed_.phases.inputs, [&] {
                          return case_.after ? bed_.oracle.Draw(earlier, 1)
                                             : bed_.oracle.Redraw(case_, inputs_);
                        }));
    RunRequest request{geometry, {Placement::Kind::kPadded}, 0, bed_.deadline, false, false};
    KG_RETURN_IF_ERROR(Stage(earlier, other));
    KG_RETURN_IF_ERROR(LaunchOnce(request));
    request.geometry = geometry_;
    request.follows = true;
    if (!case_.after) {
      KG_RETURN_IF_ERROR(Stage(SlightlyChanged(manifest_, inputs_, other, case_.draw)));
      KG_RETURN_IF_ERROR(LaunchOnce(request));
    }
    request.reports_outputs = true;
    KG_RETURN_IF_ERROR(Stage(inputs_));
    KG_RETURN_IF_ERROR(LaunchOnce(request));
    if (judged_ != nullptr && AreSame(*judged_, *latest_)) return absl::OkStatus();
    return Weigh(judge, *latest_);
  }

  absl::Status LaunchOnce(const RunRequest& request) {
    absl::StatusOr<RunReport> answer = Timed(bed_.phases.launches, [&] { return bed_.device.Run(request); });
    if (absl::IsFailedPrecondition(answer.status()))
      return FailedPrecondition("{} (at {})", MessageOf(answer.status()), Describe(manifest_, case_));
    KG_ASSIGN_OR_RETURN(RunReport report, std::move(answer));
    outcome_.launched.insert(report.call.launched.begin(), report.call.launched.end());
    configurations_ = std::max(configurations_, report.call.configurations);
    configuration_ = report.call.configuration;
    if (const std::optional<Finding>& fault = report.call.fault) {
      Note(*(outcome_.fatal = fault->kind), fault->message);
      return absl::CancelledError();
    }
    for (const auto [argument, element] : report.overruns) {
      Note(FindingKind::kOutOfBounds, fmt::format("wrote {0}[{1}], but `{0}` has {2}", staged_[argument].name,
                                                  element, Counted(staged_[argument].length, "element")));
    }
    for (const auto [argument, element] : report.changed_gaps)
      Note(FindingKind::kOutOfBounds,
           fmt::format("wrote {}[{}], which its strides skip", staged_[argument].name, element));
    for (const auto [argument, element] : report.modified_inputs) {
      const bool is_input = staged_[argument].kind == StagedArgument::Kind::kInput;
      Note(is_input ? FindingKind::kInputModified : FindingKind::kSideEffect,
           fmt::format("changed {}[{}], {}", staged_[argument].name, element,
                       !is_input               ? "which is to be kept as it was filled"
                       : manifest_.is_python() ? "an input\nIf it is meant to, list it under `may_overwrite`."
                                               : "an input"));
    }
    if (report.changed_float_mode)
      Note(FindingKind::kSideEffect, "changed the thread's rounding mode or flush-to-zero flags");
    if (!report.outputs.empty())
      latest_ =
          std::make_shared<const Outputs>(Unstaged(manifest_, bed_.callee, case_, std::move(report.outputs)));
    return absl::OkStatus();
  }

  absl::Status Weigh(Judge& judge, const Outputs& first) {
    KG_ASSIGN_OR_RETURN(Judgement judgement, judge.Of(first, *latest_, options_));
    return Take(std::move(judgement));
  }

  absl::Status Take(Judgement judgement) {
    for (auto& [kind, message] : judgement.messages) Note(kind, std::move(message));
    for (size_t i = 0; i < judgement.agreements.size(); ++i)
      outcome_.agreements[i].Add(judgement.agreements[i]);
    // A case counts once, or its own repeats would confirm it.
    if (outcome_.statistics.empty()) outcome_.statistics = std::move(judgement.statistics);
    return absl::OkStatus();
  }

  const TestBed& bed_;
  const Manifest& manifest_;
  const Case& case_;
  TrialOptions options_;
  Geometry geometry_;
  Inputs inputs_;
  std::vector<StagedArgument> staged_;  // without their bytes
  std::string circumstance_;            // to add to a message
  uint64_t configurations_ = 1;
  std::string configuration_;  // of the last launch
  SharedOutputs latest_;
  SharedOutputs judged_;  // came from both rounds of one placement
  TrialOutcome outcome_;
};

}  // namespace

absl::StatusOr<TrialOutcome> RunTrial(const TestBed& bed, const Case& probe_case, TrialOptions options) {
  return Trial(bed, probe_case, options).Run();
}

Finding FindingFromFault(const absl::Status& fault, absl::Duration deadline) {
  if (fault.code() == kRanPastDeadline) {
    return {FindingKind::kTimeout, "a launch did not end within " + absl::FormatDuration(deadline)};
  }
  return {fault.code() == kTouchedUnmappedPage ? FindingKind::kOutOfBounds : FindingKind::kCrash,
          MessageOf(fault)};
}

}  // namespace kernelgraph::kernels
