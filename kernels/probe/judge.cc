#include "kernels/probe/judge.h"

#include <algorithm>

#include "base/numbers.h"
#include "base/status.h"
#include "base/strings.h"
#include "kernels/backends/shared/stopwatch.h"
#include "kernels/manifest/shape.h"
#include "kernels/probe/matching.h"

namespace kernelgraph::kernels {

absl::StatusOr<Judge> Judge::For(const Manifest& manifest, Oracle& oracle, Phases& phases,
                                 const Case& probe_case, const Inputs& inputs) {
  KG_ASSIGN_OR_RETURN(Outputs expected,
                      Timed(phases.reference, [&] { return oracle.Expect(probe_case, inputs); }));
  return Judge(manifest, oracle, phases, probe_case, inputs, std::move(expected));
}

Judge::Judge(const Manifest& manifest, Oracle& oracle, Phases& phases, const Case& probe_case,
             const Inputs& inputs, Outputs expected)
    : manifest_(manifest),
      oracle_(oracle),
      phases_(phases),
      case_(probe_case),
      inputs_(inputs),
      expected_(std::move(expected)),
      leeway_(inputs.size()) {}

absl::StatusOr<Judgement> Judge::Of(const Outputs& first, const Outputs& second, JudgeOptions options) {
  Judgement judgement{.agreements = std::vector<Agreement>(inputs_.size()),
                      .statistics = std::vector<ErrorStatistics>(inputs_.size())};
  for (size_t index = 0; index < inputs_.size(); ++index) {
    if (manifest_.parameters[index].IsCompared())
      KG_RETURN_IF_ERROR(JudgeOutput(index, {&first, &second}, options, judgement));
  }
  return judgement;
}

absl::StatusOr<bool> Judge::RefusesUnchanged(size_t index) {
  Outputs outputs = expected_;
  outputs[index] = inputs_[index].values;
  const Array unchanged = Matched(index, outputs);
  const auto refuses = [&] {
    return ComparisonOf(index).Compare({&unchanged, &unchanged}, {}, false).wrong.count > 0;
  };
  if (!refuses()) return false;
  KG_RETURN_IF_ERROR(MeasureLeeway());
  return refuses();
}

Comparison Judge::ComparisonOf(size_t index, bool is_lenient) const {
  const Parameter& parameter = manifest_.parameters[index];
  const bool is_awkward = is_lenient || case_.IsAwkward();
  const bool is_update =
      parameter.role == Role::kInOut && !is_awkward && !case_.fixed && !parameter.has_any_order;
  return {parameter, ValuesOf(index), is_awkward, leeway_[index],
          is_update ? &inputs_[index].values : nullptr};
}

const Array& Judge::ValuesOf(size_t index) const {
  return manifest_.parameters[index].IsFromReference() ? expected_[index] : inputs_[index].values;
}

std::optional<size_t> Judge::LeaderOf(size_t index) const {
  const Parameter& output = manifest_.parameters[index];
  if (!output.has_any_order) return std::nullopt;
  if (!output.ranks.empty()) return index;
  std::vector<size_t> alike;
  for (size_t i = 0; i < inputs_.size(); ++i) {
    const Parameter& other = manifest_.parameters[i];
    if (other.has_any_order && !other.ranks.empty() && inputs_[i].length == inputs_[index].length &&
        LastAxisAt(other, case_.sizes) == LastAxisAt(output, case_.sizes))
      alike.push_back(i);
  }
  return alike.size() == 1 ? std::optional(alike[0]) : std::nullopt;
}

Array Judge::Matched(size_t index, const Outputs& got) const {
  const Parameter& output = manifest_.parameters[index];
  const auto choices_in = [&](size_t ranked) {
    return LastAxisAt(manifest_.parameters[ranked], case_.sizes);
  };
  Array ordered = got[index];
  if (const std::optional<size_t> leader = LeaderOf(index)) {
    const size_t ranked = manifest_.IndexOf(manifest_.parameters[*leader].ranks);
    ordered = InOrderOfPicks(ordered, got[*leader], expected_[*leader], ValuesOf(ranked), choices_in(ranked));
  } else if (output.has_any_order) {
    ordered = InExpectedOrder(ordered, expected_[index], LastAxisAt(output, case_.sizes));
  }
  if (output.ranks.empty()) return ordered;
  const size_t ranked = manifest_.IndexOf(output.ranks);
  Parameter scores = manifest_.parameters[ranked];
  // An input has no rounding error, however few its bits are.
  if (scores.role == Role::kInput) scores.element = ReferenceTypeOf(scores.element);
  return WithEquivalentIndices(ordered, expected_[index],
                               {scores, ValuesOf(ranked), case_.IsAwkward(), leeway_[ranked], nullptr},
                               choices_in(ranked));
}

CaseTraits Judge::Traits() const {
  CaseTraits traits{case_.pattern};
  for (size_t i = 0; i < case_.sizes.size(); ++i)
    traits.has_bulk &= case_.sizes[i] >= std::min(kBulk, manifest_.size_ranges[i].highest());
  std::optional<double> least;
  for (size_t i = 0; i < inputs_.size(); ++i) {
    const Array& values = inputs_[i].values;
    if (!IsFloat(values.type()) || values.length() == 0) continue;
    if (manifest_.parameters[i].role == Role::kScalar) {
      // Unless it is so small as to be a norm's epsilon.
      int exponent = 0;
      traits.has_exact_scalars &= std::abs(std::frexp(values.At(0), &exponent)) <= 0.5 || exponent < -13;
    } else if (const double scale = ScaleOf(values, /*most_elements=*/256); scale > 0) {
      least = std::min(least.value_or(scale), scale);
    }
  }
  traits.input_scale = least.value_or(0);
  return traits;
}

std::string Judge::HintFor(size_t index) const {
  const Parameter& output = manifest_.parameters[index];
  if (IsFloat(output.element) || SizeOf(output.element) < 4 || output.record != nullptr ||
      !output.ranks.empty() || output.has_any_order)
    return "";
  const std::vector<double> values = expected_[index].Doubles();
  const auto [low, high] = std::ranges::minmax(values);
  const bool may_be_indices =
      low >= -1 && std::ranges::any_of(inputs_, [&, high = high](const Input& input) {
        return IsFloat(input.values.type()) && high < static_cast<double>(input.values.length());
      });
  return may_be_indices
             ? "\nIf these are indices whose ties or order are free, give them `ranks` or `order: any`."
             : "";
}

// A large case asks its reference only once, which is too little to blame a kernel on.
absl::Status Judge::ConfirmExpected() {
  if (!manifest_.reference || std::exchange(is_confirmed_, true)) return absl::OkStatus();
  KG_ASSIGN_OR_RETURN(const Outputs again,
                      Timed(phases_.reference, [&] { return oracle_.Expect(case_, inputs_); }));
  for (size_t index = 0; index < again.size(); ++index) {
    if (again[index].bytes() == expected_[index].bytes()) continue;
    return FailedPrecondition("the reference {} is broken at {}: its `{}` is not the same each time",
                              *manifest_.reference, Describe(manifest_, case_),
                              manifest_.parameters[index].name);
  }
  return absl::OkStatus();
}

absl::Status Judge::MeasureLeeway() {
  if (std::exchange(has_leeway_, true)) return absl::OkStatus();
  // Before any leeway, which a reference that wanders would widen.
  KG_RETURN_IF_ERROR(ConfirmExpected());
  KG_ASSIGN_OR_RETURN(
      leeway_, Timed(phases_.reference, [&] { return oracle_.MeasureLeeway(case_, inputs_, expected_); }));
  return absl::OkStatus();
}

absl::Status Judge::JudgeOutput(size_t index, std::array<const Outputs*, 2> outputs, JudgeOptions options,
                                Judgement& judgement) {
  const Parameter& output = manifest_.parameters[index];
  const Stopwatch stopwatch;
  const std::array as_given = {&(*outputs[0])[index], &(*outputs[1])[index]};
  std::array rounds = as_given;
  std::array<Array, 2> matched;
  for (size_t round = 0; round < rounds.size() && (output.has_any_order || !output.ranks.empty()); ++round)
    rounds[round] = &(matched[round] = Matched(index, *outputs[round]));
  const Comparison comparison = ComparisonOf(index, options.is_lenient);
  const auto poison = PoisonBits(output.element, case_.draw);
  Discrepancies found = comparison.Compare(rounds, poison, manifest_.deterministic);
  if (manifest_.deterministic && rounds != as_given)
    found.unstable = comparison.Compare(as_given, poison, true).unstable;
  const bool is_wrong = options.seeks_mismatch && found.wrong.count > 0;
  const bool is_unstable = options.seeks_unstable && found.unstable.count > 0;
  ErrorStatistics statistics;
  if (options.seeks_mismatch && !is_wrong && !case_.fixed)
    statistics = ErrorStatistics::Of(comparison, *rounds[0], Traits());
  phases_.comparison += stopwatch.Elapsed();
  if ((is_wrong || is_unstable || statistics.IsSuspicious()) && !has_leeway_) {
    KG_RETURN_IF_ERROR(MeasureLeeway());
    return JudgeOutput(index, outputs, options, judgement);
  }
  found.agreement.expects_change =
      output.role == Role::kInOut && comparison.rounded().bytes() != inputs_[index].values.bytes();
  judgement.agreements[index] = found.agreement;
  judgement.statistics[index] = std::move(statistics);

  const auto note = [&](FindingKind kind, const BadElements& elements, std::string_view complaint) {
    const std::string share =
        fmt::format(" ({} of {})", WithThousands(elements.count), Counted(rounds[0]->length(), "element"));
    judgement.messages.try_emplace(kind, fmt::format("{}[{}] {}{}{}", output.name, elements.first, complaint,
                                                     elements.count > 1 ? share : "",
                                                     kind == FindingKind::kMismatch ? HintFor(index) : ""));
  };
  if (found.unwritten.count > 0) note(FindingKind::kUnwritten, found.unwritten, "was not written");
  if (const size_t at = found.wrong.first; is_wrong) {
    const double allowed = comparison.AllowedAt(at);
    note(FindingKind::kMismatch, found.wrong,
         fmt::format("is {}, expected {}{}", rounds[found.wrong_round]->TextAt(at),
                     expected_[index].TextAt(at),
                     allowed > 0 && std::isfinite(allowed) ? fmt::format(" within {:.2g}", allowed) : ""));
  }
  if (const size_t at = found.unstable.first; is_unstable) {
    note(FindingKind::kUnstable, found.unstable,
         fmt::format("was {} in one launch and {} in the next", as_given[0]->TextAt(at),
                     as_given[1]->TextAt(at)));
  }
  return absl::OkStatus();
}

}  // namespace kernelgraph::kernels
