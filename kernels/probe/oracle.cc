#include "kernels/probe/oracle.h"

#include <algorithm>
#include <bit>

#include "base/status.h"
#include "base/strings.h"
#include "kernels/manifest/fixed_case.h"
#include "kernels/manifest/where.h"
#include "kernels/probe/exchange.h"
#include "kernels/probe/patterns.h"
#include "kernels/values/random.h"

namespace kernelgraph::kernels {
namespace {

constexpr size_t kLargeCaseElements = 1 << 18;
// Inputs are moved by up to this many ulps: about what a sound sum of a few thousand terms loses.
constexpr double kNudgeUlps = 32;
constexpr uint32_t kNudges = 8;
// Near the subnormals, a quotient on the way has few digits left.
constexpr double kUnderflowNudge = 0x1p-9;
// Single elements of which it is asked whether the reference uses them, besides a buffer's two ends.
constexpr int kUnusedTrials = 16;
// Keeps the floor for a hot element above the rounding of terms of its own size, which may cancel.
constexpr double kLeastHotScale = 0.01;

// Equal values move alike, so that an exact tie stays one. Each odd nudge is the one before it reversed, so
// that one of them crosses any threshold that is near.
Inputs Nudged(Inputs inputs, const Case& probe_case, uint32_t nudge) {
  const uint64_t seed = probe_case.Seed(nudge / 2);
  for (Input& input : inputs) {
    if (!input.is_continuous) continue;
    const ElementType type = ReferenceTypeOf(input.values.type());
    const double reach = (nudge % 2 == 0 ? 1 : -1) *
                         (Underflows(probe_case.pattern) ? kUnderflowNudge : kNudgeUlps * UlpOf(type, 1));
    std::vector<double> values = input.values.Doubles();
    for (double& value : values)
      value *= 1 + reach * (2 * Random(seed, std::bit_cast<uint64_t>(value)).Fraction() - 1);
    input.values = Array::FromDoubles(type, values);
  }
  return inputs;
}

void Widen(double& movement, double distance) {
  if (std::isfinite(distance)) movement = std::max(movement, std::abs(distance));
}

}  // namespace

absl::Status Oracle::Blame(std::string_view program, const Case& probe_case,
                           const absl::Status& status) const {
  if (!absl::IsFailedPrecondition(status)) return status;
  return Error(status.code(), "the {} is broken at {}: {}", program, Describe(manifest_, probe_case),
               MessageOf(status));
}

absl::StatusOr<Inputs> Oracle::Draw(const Case& probe_case, uint32_t variation) {
  KG_ASSIGN_OR_RETURN(Inputs inputs, DrawInputs(manifest_, probe_case, variation));
  if (generator_ != nullptr) {
    KG_RETURN_IF_ERROR(Blame(fmt::format("generator `{}`", Join(manifest_.generator_command, " ")),
                             probe_case, Generate(probe_case, probe_case.Seed(variation), inputs)));
  }
  if (probe_case.pattern == Pattern::kUnusedNonfinite && probe_case.only && variation == 0)
    KG_RETURN_IF_ERROR(SpoilUnused(probe_case, *probe_case.only, inputs));
  return inputs;
}

absl::StatusOr<Inputs> Oracle::Redraw(const Case& probe_case, const Inputs& inputs) {
  KG_ASSIGN_OR_RETURN(Inputs other, Draw(probe_case, 1));
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (manifest_.parameters[i].role != Role::kScalar || other[i].values.bytes() == inputs[i].values.bytes())
      continue;
    // A generator's buffers may fit only its own scalars.
    if (generator_ != nullptr) return inputs;
    other[i] = inputs[i];
  }
  return other;
}

// What is unused mostly lies at an end, as the rest of a page does, or is spread evenly, as padding is.
absl::Status Oracle::SpoilUnused(const Case& probe_case, size_t index, Inputs& inputs) {
  Array& values = inputs[index].values;
  const size_t length = values.length();
  if (length == 0 || !Affects(probe_case.pattern, manifest_.parameters[index])) return absl::OkStatus();
  KG_ASSIGN_OR_RETURN(const Outputs expected, Compute(probe_case, inputs));
  Random random(probe_case.draw);
  Array spoiled = values;
  SprinkleNonfinite(manifest_.parameters[index].nonfinite, probe_case, random, spoiled);
  const auto try_spoiling = [&](size_t begin, size_t end) -> absl::StatusOr<bool> {
    Array kept = values;
    for (size_t i = begin; i < end; ++i) values.Set(i, spoiled.Exact(i));
    KG_ASSIGN_OR_RETURN(const Outputs outputs, Compute(probe_case, inputs));
    const bool is_unused = AreSame(outputs, expected);
    if (!is_unused) values = std::move(kept);
    return is_unused;
  };
  for (const bool at_end : {true, false}) {
    size_t unused = 0;
    for (size_t used = length + 1; used - unused > 1;) {
      const size_t count = unused == 0 ? 1 : (unused + used) / 2;
      KG_ASSIGN_OR_RETURN(const bool is_unused,
                          at_end ? try_spoiling(length - count, length) : try_spoiling(0, count));
      (is_unused ? unused : used) = count;
    }
  }
  for (int trial = 0; trial < kUnusedTrials; ++trial) {
    const size_t place = random.UpTo(length - 1);
    KG_RETURN_IF_ERROR(try_spoiling(place, place + 1).status());
  }
  return absl::OkStatus();
}

absl::Status Oracle::Generate(const Case& probe_case, uint64_t seed, Inputs& inputs) {
  const FixedCase* fixed = probe_case.fixed ? &manifest_.cases[*probe_case.fixed] : nullptr;
  if (fixed != nullptr && !fixed->expected.empty()) return absl::OkStatus();
  Exchange exchange{manifest_, probe_case, inputs, {}, seed};
  for (size_t index = 0; index < inputs.size(); ++index) {
    const Parameter& parameter = manifest_.parameters[index];
    if (parameter.IsFilled() && parameter.values.empty()) exchange.wanted.push_back(index);
  }
  KG_ASSIGN_OR_RETURN(const auto answers, RunExchange(*generator_, exchange, deadline_));
  if (answers.empty() && probe_case.nulls.empty()) return absl::FailedPreconditionError("it gave no input");
  for (const size_t index : exchange.wanted) {
    const Parameter& parameter = manifest_.parameters[index];
    if (fixed != nullptr && fixed->given.contains(index)) continue;
    if (answers.contains(index)) {
      inputs[index].values = answers.at(index).As(parameter.element);
    } else if (parameter.role == Role::kScalar && parameter.fills.empty()) {
      return FailedPrecondition("it gave no `{}`, which has no `value` or `fill`", parameter.name);
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<Outputs> Oracle::Compute(const Case& probe_case, const Inputs& inputs) {
  absl::StatusOr<Outputs> outputs = reference_(probe_case, inputs);
  if (outputs.ok()) return outputs;
  return Blame("reference " + *manifest_.reference, probe_case, outputs.status());
}

absl::StatusOr<Outputs> Oracle::Expect(const Case& probe_case, const Inputs& inputs) {
  Outputs outputs(inputs.size());
  const auto* stated = probe_case.fixed ? &manifest_.cases[*probe_case.fixed].expected : nullptr;
  if (stated == nullptr ||
      std::ssize(*stated) < std::ranges::count_if(manifest_.parameters, &Parameter::IsFromReference)) {
    KG_ASSIGN_OR_RETURN(outputs, Compute(probe_case, inputs));
  }
  if (stated != nullptr) {
    for (const auto& [index, values] : *stated) outputs[index] = Expand(values, inputs[index].length);
  }
  return outputs;
}

absl::StatusOr<std::vector<Oracle::Scales>> Oracle::ScalesOverDraws(const Case& probe_case, uint32_t draws) {
  std::vector<Scales> scales(manifest_.parameters.size());
  for (uint32_t variation = 1; variation <= draws; ++variation) {
    KG_ASSIGN_OR_RETURN(const Inputs inputs, Draw(probe_case, variation));
    KG_ASSIGN_OR_RETURN(const Outputs outputs, Compute(probe_case, inputs));
    for (size_t i = 0; i < scales.size(); ++i) {
      scales[i].size += ScaleOf(outputs[i]) / draws;
      if (manifest_.parameters[i].role == Role::kInOut)
        scales[i].change += ScaleOf(ChangeOf(inputs[i].values, outputs[i])) / draws;
    }
  }
  return scales;
}

absl::Status Oracle::MeasureMovement(const Case& probe_case, const Inputs& inputs, const Outputs& expected,
                                     std::vector<Leeway>& leeway) {
  if (std::ranges::none_of(inputs, &Input::is_continuous)) return absl::OkStatus();
  for (uint32_t nudge = 0; nudge < kNudges; ++nudge) {
    const Inputs nudged = Nudged(inputs, probe_case, nudge);
    KG_ASSIGN_OR_RETURN(const Outputs moved, Compute(probe_case, nudged));
    for (size_t index = 0; index < moved.size(); ++index) {
      const size_t length = moved[index].length();
      const bool is_update = manifest_.parameters[index].role == Role::kInOut;
      Leeway& own = leeway[index];
      own.movement.resize(length);
      own.change_movement.resize(is_update ? length : 0);
      for (size_t i = 0; i < length; ++i) {
        const double distance = moved[index].At(i) - expected[index].At(i);
        Widen(own.movement[i], distance);
        if (is_update)
          Widen(own.change_movement[i], distance - (nudged[index].values.At(i) - inputs[index].values.At(i)));
      }
    }
  }
  return absl::OkStatus();
}

absl::Status Oracle::MeasureUnderflow(const Case& probe_case, Inputs inputs, std::vector<Leeway>& leeway) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    // A half's square is no trouble in a float.
    if (probe_case.only.value_or(i) == i && Affects(probe_case.pattern, manifest_.parameters[i]) &&
        !HasNarrowRange(manifest_.parameters[i].element))
      inputs[i].values.SetAll(0);
  }
  KG_ASSIGN_OR_RETURN(Outputs outputs, Compute(probe_case, inputs));
  for (size_t i = 0; i < outputs.size(); ++i) {
    // An infinity that is cast to an integer often gives zero too.
    if (IsFloat(outputs[i].type()) || !keeps_subnormals_) leeway[i].underflowed = std::move(outputs[i]);
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Leeway>> Oracle::MeasureLeeway(const Case& probe_case, const Inputs& inputs,
                                                          const Outputs& expected) {
  std::vector<Leeway> leeway(inputs.size());
  if (!reference_) return leeway;
  const uint32_t draws = ElementsOf(inputs) > kLargeCaseElements ? 1 : 4;
  Case plain{.sizes = probe_case.sizes, .draw = probe_case.draw, .nulls = probe_case.nulls};
  KG_ASSIGN_OR_RETURN(const std::vector<Scales> unit_scales, ScalesOverDraws(plain, draws));
  for (size_t i = 0; i < plain.sizes.size(); ++i) {
    const SizeRange& range = manifest_.size_ranges[i];
    plain.sizes[i] = std::max(plain.sizes[i], range.Near(kBulk));
  }
  plain.sizes = AllowedNear(manifest_, plain.sizes);
  KG_ASSIGN_OR_RETURN(const std::vector<Scales> wider_scales,
                      ScalesOverDraws(plain, plain.sizes != probe_case.sizes ? draws : 0));
  KG_ASSIGN_OR_RETURN(const std::vector<Scales> awkward_scales,
                      ScalesOverDraws(probe_case, probe_case.IsAwkward() ? draws : 0));

  // Stated values may be of any scale, so drawn ones tell only about an output that has none.
  const bool is_stated = probe_case.fixed && !(manifest_.cases[*probe_case.fixed].given.empty() &&
                                               manifest_.cases[*probe_case.fixed].expected.empty());
  for (size_t i = 0; i < leeway.size(); ++i) {
    if (is_stated && ScaleOf(expected[i]) > 0) continue;
    leeway[i].unit_scale = std::max(unit_scales[i].size, wider_scales[i].size);
    leeway[i].change_scale = std::max(unit_scales[i].change, wider_scales[i].change);
    leeway[i].scale = probe_case.IsAwkward() ? awkward_scales[i].size : leeway[i].unit_scale;
    // One hot term has to show, however large a sum of drawn ones would be.
    if (probe_case.pattern == Pattern::kHot && leeway[i].scale > 0) {
      leeway[i].unit_scale = std::min(leeway[i].unit_scale, std::max(leeway[i].scale, kLeastHotScale));
    }
  }
  if (!is_stated) KG_RETURN_IF_ERROR(MeasureMovement(probe_case, inputs, expected, leeway));
  if (Underflows(probe_case.pattern)) KG_RETURN_IF_ERROR(MeasureUnderflow(probe_case, inputs, leeway));
  return leeway;
}

}  // namespace kernelgraph::kernels
