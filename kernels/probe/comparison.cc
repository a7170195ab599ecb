#include "kernels/probe/comparison.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

namespace kernelgraph::kernels {
namespace {

struct DefaultLimits {
  double relative;
  double gross;
  double cos;
  double maxdiff;
  double lean_ulps;
  double update_ulps;
};

// From kFp8E4m3 on, whose own rounding comes on top. A float's `relative` lies below the 4.9e-4 of one
// rounding to half, and well above the 3e-5 that a sum of a million terms loses. The 16-bit types get four to
// five ulps, and may lean by what one constant that is rounded to their type explains.
constexpr std::array<DefaultLimits, 6> kDefaultLimits = {{
    {5e-3, 5e-2, 0.999, 0.05, 0.9, 2},
    {5e-3, 5e-2, 0.995, 0.05, 0.9, 2},
    {5e-3, 5e-2, 0.9999, 0.05, 0.9, 2},
    {3e-2, 1e-1, 0.9995, 0.25, 0.9, 2},
    {2e-4, 1e-2, 0.9999, 1e-3, 1024, 16},
    {1e-11, 1e-6, 1 - 1e-9, 1e-9, 32768, 16},
}};

// An absolute limit that nobody stated can only be meant for numbers up to about this size.
constexpr double kUnitReach = 16;
// How far a few huge elements may raise a scale above the typical size.
constexpr double kMedianReach = 16;
// The floor for awkward values, as a multiple of what is allowed at unit scale.
constexpr double kFloorFactor = 5;
// No tolerance lets a result, or the change of a buffer, be off by more than this share: zeros would pass.
constexpr double kMostShare = 0.25;
// Of inputs that underflow, a quotient beyond this may as well overflow on its way.
constexpr double kNearOverflow = 1e19;
constexpr size_t kMedianSamples = 1024;

}  // namespace

Limits Limits::Of(const Parameter& output) {
  Limits limits{.stated = output.tolerance, .cos = output.tolerance.cos, .maxdiff = output.tolerance.maxdiff};
  if (!IsFloat(output.element)) return limits;
  const DefaultLimits& defaults =
      kDefaultLimits[static_cast<size_t>(output.element) - static_cast<size_t>(ElementType::kFp8E4m3)];
  limits.relative = defaults.relative;
  limits.gross = defaults.gross;
  limits.lean_ulps = defaults.lean_ulps;
  limits.update_ulps = defaults.update_ulps;
  if (limits.stated.HasElementRule()) return limits;
  limits.cos = limits.cos.value_or(defaults.cos);
  limits.maxdiff = limits.maxdiff.value_or(defaults.maxdiff);
  return limits;
}

double ScaleOf(const Array& values, size_t most_elements) {
  const auto counts = [](double size) { return size != 0 && std::isfinite(size); };
  const size_t length = std::min(values.length(), most_elements);
  Number sum = 0;  // Doubles can overflow a double.
  size_t count = 0;
  for (size_t i = 0; i < length; ++i) {
    const double size = std::abs(values.At(i));
    if (!counts(size)) continue;
    sum += size;
    ++count;
  }
  const double mean = count == 0 ? 0 : static_cast<double>(sum / count);
  if (mean <= 1) return mean;
  std::vector<double> sizes;
  const size_t stride = count / kMedianSamples | 1;
  for (size_t i = 0, skipped = 0; i < length; ++i) {
    const double size = std::abs(values.At(i));
    if (!counts(size) || ++skipped < stride) continue;
    sizes.push_back(size);
    skipped = 0;
  }
  const auto median = sizes.begin() + std::ssize(sizes) / 2;
  std::ranges::nth_element(sizes, median);
  return std::clamp(kMedianReach * *median, 1.0, mean);
}

Array ChangeOf(const Array& before, const Array& after) {
  std::vector<double> changes = after.Doubles();
  for (size_t i = 0; i < changes.size(); ++i) changes[i] -= before.At(i);
  return Array::FromDoubles(ElementType::kDouble, changes);
}

void Agreement::Add(const Agreement& other) {
  dot += other.dot;
  got_squares += other.got_squares;
  expected_squares += other.expected_squares;
  maxdiff = std::max(maxdiff, other.maxdiff);
  expects_nonzero |= other.expects_nonzero;
  detects_zeros |= other.detects_zeros;
  detects_doubling |= other.detects_doubling;
  expects_change |= other.expects_change;
}

std::optional<double> Agreement::Cosine() const {
  if (!std::isnormal(got_squares) || !std::isnormal(expected_squares)) return std::nullopt;
  if (dot == got_squares && dot == expected_squares) return 1;  // which the roots might round away
  return std::clamp(dot / std::sqrt(got_squares) / std::sqrt(expected_squares), -1.0, 1.0);
}

Comparison::Comparison(const Parameter& output, const Array& expected, bool is_awkward, const Leeway& leeway,
                       const Array* before)
    : output_(output),
      expected_(expected),
      is_awkward_(is_awkward),
      leeway_(leeway),
      limits_(Limits::Of(output)),
      rounded_(expected.As(output.element)),
      scale_(IsFloat(output.element) ? std::max(ScaleOf(rounded_), leeway.scale) : 0),
      // Devices may flush what is subnormal in a float or a double; a half's subnormals are coarse.
      least_(output.element == ElementType::kHalf     ? 0x1p-23
             : output.element == ElementType::kDouble ? DBL_MIN
                                                      : FLT_MIN),
      before_(IsFloat(output.element) ? before : nullptr) {
  if (before_ != nullptr)
    change_scale_ = std::max(ScaleOf(ChangeOf(*before_, rounded_)), leeway.change_scale);
  stated_admits_zeros_ = IsFloat(output.element) && !is_awkward && limits_.stated.HasElementRule();
  for (size_t i = 0, length = rounded_.length(); i < length && stated_admits_zeros_; ++i)
    stated_admits_zeros_ = !(std::abs(rounded_.At(i)) > Stated(rounded_.At(i)));
  // Results that have to be zero have only the stated tolerance to go by.
  stated_admits_zeros_ = stated_admits_zeros_ && ScaleOf(rounded_) > 0;
}

bool Comparison::FeedsMaxdiff(double expected) const {
  return !is_awkward_ &&
         (limits_.stated.maxdiff || !IsFloat(output_.element) || std::abs(expected) + scale_ <= kUnitReach);
}

double Comparison::Stated(double expected) const {
  const Tolerance& stated = limits_.stated;
  const double allowed = stated.abs.value_or(0) + stated.rel.value_or(0) * std::abs(expected);
  return stated.ulp ? std::max(allowed, *stated.ulp * UlpOf(output_.element, expected)) : allowed;
}

double Comparison::Allowed(size_t index, double expected, double movement) const {
  const Tolerance& stated = limits_.stated;
  const double size = std::abs(expected) + scale_;
  double allowed = Stated(expected);
  if (!IsFloat(output_.element)) {
    allowed += movement;
  } else if (is_awkward_ || !stated.HasElementRule()) {
    double by_default = is_awkward_
                            ? limits_.gross * size + kFloorFactor * limits_.relative * leeway_.unit_scale
                            : limits_.relative * size;
    if (!stated.maxdiff && FeedsMaxdiff(expected)) by_default = std::min(by_default, *limits_.maxdiff);
    allowed = std::max({allowed, by_default + 2 * movement, least_});
  } else if (stated_admits_zeros_) {
    allowed = std::min(allowed, kMostShare * size + 2 * movement + least_);
  }
  if (before_ != nullptr && change_scale_ > 0 && std::isfinite(before_->At(index))) {
    const double before = before_->At(index);
    const double ulp = UlpOf(output_.element, std::max(std::abs(before), std::abs(expected)));
    allowed = std::min(allowed, kMostShare * (std::abs(expected - before) + change_scale_) +
                                    limits_.update_ulps * ulp + 2 * leeway_.ChangeMovementAt(index));
  }
  return stated.maxdiff && !is_awkward_ ? std::min(allowed, *stated.maxdiff) : allowed;
}

// A sound kernel that squares such inputs takes them for zero. One that then divides by it is not sound.
bool Comparison::IsUnderflow(size_t index, double got) const {
  if (leeway_.underflowed.length() == 0) return false;
  if (!(std::abs(expected_.At(index)) < kNearOverflow)) return true;
  const double other = leeway_.underflowed.At(index);
  if (std::isnan(other)) return std::isnan(got);
  return std::isfinite(other) && std::abs(got - other) <= Allowed(index, other, 0);
}

bool Comparison::Accepts(size_t index, double got) const {
  const double expected = rounded_.At(index);
  if (got == expected || IsUnderflow(index, got)) return true;
  // One step of these is far more than any limit, so a result has to be a rounding of one within its limit.
  if (IsByteFloat(output_.element) && !limits_.stated.HasElementRule() && std::isfinite(got + expected)) {
    const double exact = expected_.At(index);
    const double allowed = Allowed(index, exact);
    return got >= RoundedTo(output_.element, exact - allowed) &&
           got <= RoundedTo(output_.element, exact + allowed);
  }
  if (std::isfinite(got) && std::isfinite(expected))
    return std::abs(got - expected) <= Allowed(index, expected);
  if (std::isnan(got) || std::isnan(expected)) return std::isnan(got) && std::isnan(expected);
  // At the very end of a 16-bit range, a difference that is allowed decides whether a result overflows.
  const double unrounded = expected_.At(index);
  const auto highest = static_cast<double>(HighestOf(output_.element));
  return IsShortFloat(output_.element) && std::isfinite(unrounded) &&
         std::abs(std::clamp(got, -highest, highest) - unrounded) <=
             std::min(Allowed(index, highest), highest / 100);
}

bool Comparison::Accepts(size_t index, const Array& got) const {
  if (IsFloat(output_.element)) return Accepts(index, got.At(index));
  return std::abs(got.Exact(index) - rounded_.Exact(index)) <= AllowedAt(index) ||
         IsUnderflow(index, got.At(index));
}

bool Comparison::Repeats(size_t index, const Array& first, const Array& second, bool deterministic) const {
  if (first.BytesAt(index) == second.BytesAt(index)) return true;
  if (deterministic) return false;
  // A sum in another order may put a near tie on its other side.
  if (!IsFloat(output_.element))
    return leeway_.MovementAt(index) > 0 && Accepts(index, first) && Accepts(index, second);
  const double one = first.At(index);
  const double other = second.At(index);
  if (one == other || (Accepts(index, one) && Accepts(index, other))) return true;
  if (!std::isfinite(one) || !std::isfinite(other)) return std::isnan(one) && std::isnan(other);
  return std::abs(one - other) <= Allowed(index, one);
}

Agreement Comparison::Measure(const Array& got) const {
  Agreement agreement;
  double maxdiff = -1;
  for (size_t i = 0, length = got.length(); i < length; ++i) {
    const double expected = rounded_.At(i);
    if (expected != 0 && !(agreement.detects_zeros && agreement.detects_doubling)) {
      agreement.expects_nonzero = true;
      // A tolerance that admits zeros at every size is for its author to mend.
      agreement.detects_zeros |= !stated_admits_zeros_ && !Accepts(i, 0.0);
      agreement.detects_doubling |= !stated_admits_zeros_ && !Accepts(i, 2 * expected);
    }
    if (is_awkward_) {
      if (agreement.detects_zeros && agreement.detects_doubling) break;
      continue;
    }
    const double value = got.At(i);
    if (!std::isfinite(value - expected)) continue;
    agreement.dot += value * expected;
    agreement.got_squares += value * value;
    agreement.expected_squares += expected * expected;
    if (FeedsMaxdiff(expected)) maxdiff = std::max(maxdiff, std::abs(value - expected));
  }
  if (maxdiff >= 0) agreement.maxdiff = maxdiff;
  return agreement;
}

Discrepancies Comparison::Compare(const std::array<const Array*, 2>& rounds,
                                  const std::array<uint64_t, 2>& poison_bits, bool deterministic) const {
  const Array& first = *rounds[0];
  const Array& second = *rounds[1];
  Discrepancies found{.agreement = Measure(first)};
  const bool rounds_differ = first.bytes() != second.bytes();
  if (!rounds_differ && first.bytes() == rounded_.bytes()) return found;
  const auto holds_poison = [&](size_t round, size_t index) {
    return rounds[round]->HasBits(index, poison_bits[round]);
  };
  for (size_t i = 0, length = first.length(); i < length; ++i) {
    if (rounds_differ && output_.role == Role::kOutput && holds_poison(0, i) && holds_poison(1, i)) {
      found.unwritten.Add(i);
      continue;
    }
    const bool first_is_right = Accepts(i, first);
    if (!first_is_right || (rounds_differ && !Accepts(i, second))) {
      if (found.wrong.count == 0) found.wrong_round = first_is_right ? 1 : 0;
      found.wrong.Add(i);
    }
    if (rounds_differ && !Repeats(i, first, second, deterministic)) found.unstable.Add(i);
  }
  return found;
}

}  // namespace kernelgraph::kernels
