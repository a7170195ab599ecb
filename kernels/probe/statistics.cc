#include "kernels/probe/statistics.h"

#include <fmt/core.h>

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "base/string_map.h"
#include "kernels/probe/patterns.h"

namespace kernelgraph::kernels {
namespace {

// Of one output; more tell no more about a share.
constexpr size_t kMostSampledElements = 4096;
// Two or three roundings to 16 bits leave half this share of results far off, where their terms cancel.
constexpr double kFarOffShare = 0.03;
// What a formula such as 1 + erf(x) loses, in epsilons of the size of its inputs or outputs.
constexpr double kCancellationEpsilons = 64;
// Times the error of one rounding. It takes a sum of some 30 terms to get there.
constexpr double kMostPooledError = 4;
constexpr size_t kLeastPooledElements = 32;
// Among eighths, a single threshold is hit by 1% of the values. Among others, near ties are far rarer than
// this.
constexpr double kExactTieShare = 0.004;
constexpr double kNearTieShare = 0.02;
// Of one case in a lean, so that a few large ones do not decide it.
constexpr size_t kMostWeight = 64;

// Whether `count` of `total` is more than `share` of them, beyond chance.
bool Exceeds(size_t count, size_t total, double share) {
  const double usual = share * static_cast<double>(total);
  return static_cast<double>(count) > usual + 3 * std::sqrt(usual) + 1;
}

// The others have too few different values, or values that explain any error.
bool ShowsSmallResults(Pattern pattern) {
  using enum Pattern;
  return pattern == kDrawn || pattern == kTiny || pattern == kNegative || pattern == kModerate ||
         pattern == kEighths || pattern == kMinute || pattern == kCancelling || Underflows(pattern);
}

class Sample {
 public:
  Sample(const Comparison& comparison, const Array& got, const CaseTraits& traits)
      : comparison_(comparison), got_(got), traits_(traits), type_(got.type()) {
    const size_t length = got.length();
    for (size_t i = 0, stride = length / kMostSampledElements | 1; i < length; i += stride) {
      const Element element{i, got.At(i), comparison.rounded().At(i)};
      if (std::isfinite(element.got) && std::isfinite(element.expected)) elements_.push_back(element);
    }
  }

  std::string SmallResults() const {
    const double epsilon = type_ == ElementType::kDouble ? DBL_EPSILON : FLT_EPSILON;
    const double floor =
        kCancellationEpsilons * epsilon * std::max(comparison_.scale(), traits_.input_scale) +
        2 * UlpOf(type_, 0);
    // Elsewhere a result that is subnormal may have been flushed.
    const double least = Underflows(traits_.pattern) || type_ == ElementType::kHalf ? 0
                         : type_ == ElementType::kDouble                            ? DBL_MIN
                                                                                    : FLT_MIN;
    return Share(kFarOffShare, "small results are far off", [&](const Element& each) {
      const bool is_judged =
          each.expected != 0 && !(Underflows(traits_.pattern) && std::abs(each.expected) > 1e-3);
      return is_judged && each.error() > comparison_.limits().gross * std::abs(each.expected) + floor +
                                             least + 4 * comparison_.leeway().MovementAt(each.index);
    });
  }

  std::string Update() const {
    const Limits& limits = comparison_.limits();
    return Share(kFarOffShare, "its change is off", [&](const Element& each) {
      const double before = comparison_.before()->At(each.index);
      const double loose = limits.relative * (std::abs(each.expected - before) + comparison_.change_scale()) +
                           2 * comparison_.leeway().ChangeMovementAt(each.index);
      return each.error() > loose &&
             each.error() > loose + limits.update_ulps *
                                        UlpOf(type_, std::max(std::abs(before), std::abs(each.expected)));
    });
  }

  std::string Ties() const {
    return Share(traits_.pattern == Pattern::kEighths ? kExactTieShare : kNearTieShare,
                 "ties do not break as the reference's do", [&](const Element& each) {
                   return each.error() > comparison_.AllowedUnmovedAt(each.index);
                 });
  }

  std::string PooledError() const {
    double errors = 0;
    double roundings = 0;
    for (const Element& each : elements_) {
      errors += std::pow(each.got - comparison_.expected().At(each.index), 2);
      roundings += std::pow(UlpOf(type_, each.expected), 2) / 12 +
                   std::pow(comparison_.leeway().MovementAt(each.index), 2);
    }
    const double ratio = std::sqrt(errors / roundings);
    if (elements_.size() < kLeastPooledElements || !(ratio > kMostPooledError)) return "";
    return fmt::format(
        "the error of `{}` is {:.2g} times what one rounding to {} explains; is a sum kept in 16 bits, or a "
        "value truncated?",
        comparison_.output().name, ratio, NameOf(type_));
  }

  Lean MeasureLean() const {
    Lean lean;
    const double reach = 4 * comparison_.limits().lean_ulps;
    std::array<double, 2> sums{};
    size_t count = 0;
    for (const Element& each : elements_) {
      const double exact = comparison_.expected().At(each.index);
      if (each.expected == 0) continue;
      ++count;
      if (each.got == exact) continue;
      const double upwards = std::clamp((each.got - exact) / UlpOf(type_, exact), -reach, reach);
      const std::array ulps = {exact > 0 ? upwards : -upwards, upwards};
      lean.misrounded += each.got != each.expected ? 1 : 0;
      const bool is_tie = std::abs(upwards) == 0.5;
      lean.ties += is_tie;
      lean.odd_ties += is_tie && each.got != each.expected;
      for (size_t way = 0; way < ulps.size(); ++way) {
        lean.raised_ties[way] += is_tie && ulps[way] > 0;
        sums[way] += ulps[way];
        // The slack is for the float arithmetic before the rounding.
        lean.unexplained[way][0] += std::abs(ulps[way] + 0.5) > 0.52 ? 1 : 0;
        lean.unexplained[way][1] += std::abs(ulps[way] - 0.5) > 0.52 ? 1 : 0;
      }
    }
    for (size_t way = 0; way < sums.size() && count > 0; ++way)
      lean.means[way].emplace_back(sums[way] / static_cast<double>(count), std::min(count, kMostWeight));
    lean.elements = count;
    return lean;
  }

 private:
  struct Element {
    size_t index;
    double got;
    double expected;

    double error() const { return std::abs(got - expected); }
  };

  // Empty unless more than `share` of the elements are off.
  template <typename IsOff>
  std::string Share(double share, std::string_view what, IsOff is_off) const {
    BadElements off;
    for (const Element& each : elements_) {
      if (each.got != each.expected && is_off(each)) off.Add(each.index);
    }
    if (!Exceeds(off.count, elements_.size(), share)) return "";
    const Array* before = comparison_.before();
    return fmt::format(
        "{}[{}] is {}, expected {}{}: {}, in {:.2g}% of the elements", comparison_.output().name, off.first,
        got_.TextAt(off.first), comparison_.expected().TextAt(off.first),
        before == nullptr ? "" : " from " + before->TextAt(off.first), what,
        std::min(99.0, 100.0 * static_cast<double>(off.count) / static_cast<double>(elements_.size())));
  }

  const Comparison& comparison_;
  const Array& got_;
  const CaseTraits& traits_;
  ElementType type_;
  std::vector<Element> elements_;
};

constexpr std::array<std::array<std::string_view, 2>, 2> kWays = {
    {{"towards zero", "away from zero"}, {"down", "up"}}};

std::optional<std::string> DirectedRounding(const Parameter& output, const Lean& lean) {
  if (!IsShortFloat(output.element) || output.tolerance.ulp || lean.elements < 4 * kMostWeight ||
      !Exceeds(lean.misrounded, lean.elements, 0.05))
    return std::nullopt;
  for (size_t way = 0; way < kWays.size(); ++way) {
    for (size_t side = 0; side < 2; ++side) {
      // Rounding to the nearest, with whatever bias before it, leaves more than this on the wrong side.
      if (lean.unexplained[way][side] * 25 < lean.misrounded)
        return fmt::format("`{}` is rounded {}, and not to the nearest {}", output.name, kWays[way][side],
                           NameOf(output.element));
    }
  }
  return std::nullopt;
}

// A constant that is a little off also sends all ties one way. But then other results are misrounded too, or
// the ties are rare.
std::optional<std::string> DirectedTies(const Parameter& output, const Lean& lean) {
  if (!IsShortFloat(output.element) || output.tolerance.ulp || !Exceeds(lean.odd_ties, lean.elements, 0.01) ||
      lean.odd_ties < kMostWeight || (lean.misrounded - lean.odd_ties) * 25 > lean.odd_ties)
    return std::nullopt;
  for (size_t way = 0; way < kWays.size(); ++way) {
    const size_t raised = lean.raised_ties[way];
    if (100 * std::min(raised, lean.ties - raised) < lean.ties) {
      return fmt::format("a result of `{}` that is halfway between two is rounded {}, and not to the even {}",
                         output.name, kWays[way][2 * raised > lean.ties ? 1 : 0], NameOf(output.element));
    }
  }
  return std::nullopt;
}

std::optional<std::string> Bias(const Parameter& output, const Lean& lean) {
  constexpr size_t kLeastCases = 16;
  if (output.tolerance.HasElementRule() || lean.means[0].size() < kLeastCases) return std::nullopt;
  for (size_t way = 0; way < kWays.size(); ++way) {
    double sum = 0;
    size_t weights = 0;
    for (const auto& [mean, weight] : lean.means[way]) {
      sum += mean * static_cast<double>(weight);
      weights += weight;
    }
    const double ulps = sum / static_cast<double>(weights);
    const auto agrees = [&](const auto& entry) { return entry.first * ulps > 0; };
    if (std::abs(ulps) > Limits::Of(output).lean_ulps &&
        5 * std::ranges::count_if(lean.means[way], agrees) >= 4 * std::ssize(lean.means[way])) {
      return fmt::format("the elements of `{}` lean {} by {:.2g} ulps on average", output.name,
                         kWays[way][ulps > 0 ? 1 : 0], std::abs(ulps));
    }
  }
  return std::nullopt;
}

}  // namespace

void Lean::Add(const Lean& other) {
  elements += other.elements;
  misrounded += other.misrounded;
  ties += other.ties;
  odd_ties += other.odd_ties;
  for (size_t way = 0; way < means.size(); ++way) {
    raised_ties[way] += other.raised_ties[way];
    means[way].insert(means[way].end(), other.means[way].begin(), other.means[way].end());
    for (size_t side = 0; side < 2; ++side) unexplained[way][side] += other.unexplained[way][side];
  }
}

ErrorStatistics ErrorStatistics::Of(const Comparison& comparison, const Array& got,
                                    const CaseTraits& traits) {
  ErrorStatistics statistics;
  std::map<Symptom, std::string>& symptoms = statistics.symptoms;
  const Sample sample(comparison, got, traits);
  const bool is_float = IsFloat(got.type());
  const bool is_drawn = traits.pattern == Pattern::kDrawn;
  if (traits.pattern == Pattern::kEighths ? traits.has_exact_scalars : !is_float && is_drawn)
    symptoms[Symptom::kTies] = sample.Ties();
  if (!is_float || IsByteFloat(got.type())) return statistics;
  if (is_drawn) statistics.lean = sample.MeasureLean();
  if (!traits.has_bulk || comparison.limits().stated.HasElementRule()) return statistics;
  if (ShowsSmallResults(traits.pattern)) symptoms[Symptom::kSmallResults] = sample.SmallResults();
  if (is_drawn && IsShortFloat(got.type())) symptoms[Symptom::kPooledError] = sample.PooledError();
  if (comparison.change_scale() > 0) symptoms[Symptom::kUpdate] = sample.Update();
  return statistics;
}

bool ErrorStatistics::IsSuspicious() const {
  return std::ranges::any_of(symptoms, [](const auto& entry) { return !entry.second.empty(); });
}

void ErrorPool::Add(const Case& probe_case, const ErrorStatistics& statistics) {
  lean_.Add(statistics.lean);
  for (const auto& [symptom, message] : statistics.symptoms) {
    Tally& tally = tallies_[{symptom, probe_case.pattern}];
    ++tally.cases;
    if (!message.empty() && tally.suspicious++ == 0) tally.first = {message, probe_case};
  }
}

std::optional<ErrorPool::Complaint> ErrorPool::Conclude(const Parameter& output, size_t least_cases) const {
  const Tally* smallest = FindOrNull(tallies_, std::pair(Symptom::kSmallResults, Pattern::kSmallest));
  for (const auto& [key, tally] : tallies_) {
    const auto [symptom, pattern] = key;
    if (tally.suspicious < least_cases) continue;
    // A long sum that is right to its own size may lose more than a change that happens to be small.
    if (symptom == Symptom::kUpdate && 2 * tally.suspicious < tally.cases) continue;
    // What is lost above the subnormals too has underflowed on its way, and was not flushed.
    if (symptom == Symptom::kSmallResults && Underflows(pattern) && smallest != nullptr &&
        smallest->suspicious > 0)
      continue;
    return tally.first;
  }
  std::optional<std::string> message = DirectedRounding(output, lean_);
  if (!message) message = DirectedTies(output, lean_);
  if (!message) message = Bias(output, lean_);
  return message ? std::optional(Complaint{*message}) : std::nullopt;
}

}  // namespace kernelgraph::kernels
