#include "kernels/probe/patterns.h"

#include <algorithm>
#include <cfloat>
#include <numbers>

namespace kernelgraph::kernels {
namespace {

// Sets floats, in their order.
template <typename Next>
void Generate(Array& array, Next next) {
  std::vector<double> values(array.length());
  for (size_t i = 0; i < values.size(); ++i) values[i] = next(i);
  array = Array::FromDoubles(array.type(), values);
}

double EitherSign(Random& random) { return (random.Bits() & 1) == 0 ? 1 : -1; }

// Of the mean over the spread. It is a power of two, so a sound kernel that adds a million stays right.
double OffsetOf(ElementType type) { return IsShortFloat(type) ? 128 : 1024; }

double LeastNormal(ElementType type) {
  if (type == ElementType::kFp8E4m3) return 0x1p-6;
  return HasNarrowRange(type) ? 0x1p-14 : type == ElementType::kDouble ? DBL_MIN : FLT_MIN;
}

// From 0 to 1. The jitter keeps each row of it from being constant.
double Rising(size_t index, size_t length, Random& random) {
  return (2 * static_cast<double>(index) / static_cast<double>(length) + random.Fraction()) / 3;
}

// Any 16 in a row have both ends. The largest size and the width are then primes, so that no value is a tie
// once it is divided by either: a sound kernel that multiplies by a reciprocal would break that either way.
double Eighth(size_t index, Random& random) {
  if (index % 8 == 3) return index % 16 == 3 ? 67.0 / 8 : -8;
  return (static_cast<double>(random.UpTo(128)) - 64) / 8;
}

void DrawEvenly(Bounds bounds, Random& random, Array& array) {
  const Number width = bounds.high - bounds.low;
  if (IsFloat(array.type())) {
    Generate(array, [&](size_t) {
      return static_cast<double>(std::min(bounds.high, bounds.low + width * random.Fraction()));
    });
    return;
  }
  const auto span = static_cast<uint64_t>(width);
  const uint64_t first =
      bounds.low < 0 ? -static_cast<uint64_t>(-bounds.low) : static_cast<uint64_t>(bounds.low);
  for (size_t i = 0, length = array.length(); i < length; ++i) array.SetBits(i, first + random.UpTo(span));
}

void DrawOffsetWithin(Bounds bounds, Random& random, Array& array) {
  const Number far = -bounds.low > bounds.high ? bounds.low : bounds.high;
  Number mean = std::copysign(std::exp2(std::floor(std::log2(std::abs(far) * 0.9L))), far);
  if (!(mean > bounds.low && mean < bounds.high)) mean = (bounds.low + bounds.high) / 2;
  const Number reach = std::abs(mean) * std::numbers::sqrt3_v<Number> / OffsetOf(array.type());
  DrawEvenly({std::max(bounds.low, mean - reach), std::min(bounds.high, mean + reach)}, random, array);
}

// A range without zero is likely one of scales, by which only a power of two divides exactly.
void DrawEighthsWithin(Bounds bounds, Random& random, Array& array) {
  const auto low = static_cast<double>(bounds.low);
  const auto high = static_cast<double>(bounds.high);
  DrawEvenly(bounds, random, array);
  const std::vector<double> drawn = array.Doubles();
  Generate(array, [&](size_t i) {
    if (low <= -8 && high >= 67.0 / 8) return Eighth(i, random);
    const double exact = low > 0 ? std::exp2(std::round(std::log2(drawn[i]))) : std::round(drawn[i] * 8) / 8;
    for (const double value : {exact, exact / 2, exact * 2}) {
      if (value >= low && value <= high) return value;
    }
    return drawn[i];
  });
}

// For the patterns that only floats have. Gives whether it was one of them.
bool DrawFloatsWithin(Bounds bounds, Pattern pattern, Random& random, Array& array) {
  const auto low = static_cast<double>(bounds.low);
  const auto high = static_cast<double>(bounds.high);
  if (pattern == Pattern::kOffset) {
    DrawOffsetWithin(bounds, random, array);
  } else if (pattern == Pattern::kEighths) {
    DrawEighthsWithin(bounds, random, array);
  } else if (pattern == Pattern::kNegativeZero && low < 0 && high >= 0) {
    Generate(array, [&](size_t) { return EitherSign(random) > 0 ? -0.0 : low * random.Fraction(); });
  } else {
    return false;
  }
  return true;
}

// There are so few that each finite one can be tried.
void DrawAnyCode(Random& random, Array& array) {
  for (size_t i = 0, length = array.length(); i < length; i += std::isfinite(array.At(i)) ? 1 : 0)
    array.SetBits(i, random.Bits());
}

bool AffectsFreeFloat(Pattern pattern, ElementType type) {
  using enum Pattern;
  if (pattern == kNearHalfMax || pattern == kCancelling) return IsShortFloat(type);
  if (pattern == kCodes) return IsByteFloat(type);
  // Eight bits have no digits for these.
  if (IsByteFloat(type) && (pattern == kOffset || pattern == kRising)) return false;
  return !HasNarrowRange(type) || (pattern != kMinute && pattern != kSmallest);
}

bool AffectsRange(Pattern pattern, ElementType type) {
  using enum Pattern;
  if (pattern == kOffset || pattern == kEighths || pattern == kNegativeZero) return IsFloat(type);
  return IsConstant(pattern) || pattern == kTiny || pattern == kLargePositive || pattern == kLargeNegative ||
         pattern == kRising || pattern == kSpike;
}

}  // namespace

// The constants sum without rounding, and so does the offset nearly.
void DrawFreely(Pattern pattern, size_t hot, Random& random, Array& array) {
  const ElementType type = array.type();
  const bool is_half = type == ElementType::kHalf;
  const size_t length = array.length();
  // Beyond where exp() overflows, and far from where a float's squares do.
  const double large = random.OneOf(std::array{200.0, 1000.0});
  const auto draw_large = [&] { return large * (1 + 3 * random.Fraction()); };
  // Around a norm's usual epsilon, or well below it.
  const double tiny = SizeOf(type) < sizeof(float) ? 1e-3 : random.OneOf(std::array{1e-3, 1e-3, 1e-6});
  const double minute = type == ElementType::kDouble ? 0x1p-55 : 0x1p-26;
  const double offset = EitherSign(random) * OffsetOf(type);
  const auto negative = [&] { return -0.5 - std::abs(random.Normal()); };
  const auto either = [&](double low, double high) {
    const double sign = EitherSign(random);
    return sign * (low + (high - low) * random.Fraction());
  };
  const double least = LeastNormal(type);
  // Half an ulp of 24, so that it is lost beside one of either sign. Any product of two is exact.
  const double lost = UlpOf(type, 24) / 2;
  using enum Pattern;
  if (pattern == kCodes && IsByteFloat(type)) return DrawAnyCode(random, array);
  switch (pattern) {  // clang-format off
    case kZero: break;
    case kLowest: array.SetAll(-3); break;
    case kHighest: array.SetAll(1); break;
    case kHot: array.Set(hot, 2); break;
    case kTiny: Generate(array, [&](size_t) { return tiny * random.Normal(); }); break;
    case kNegative: Generate(array, [&](size_t) { return negative(); }); break;
    case kLarge: Generate(array, [&](size_t) { return either(large, 4 * large); }); break;
    case kLargePositive: Generate(array, [&](size_t) { return draw_large(); }); break;
    case kLargeNegative: Generate(array, [&](size_t) { return -draw_large(); }); break;
    case kModerate: Generate(array, [&](size_t) { const double x = either(0, 1); return std::copysign(4 * std::pow(50, std::abs(x)), x); }); break;
    case kOffset: Generate(array, [&](size_t) { return offset + random.Normal(); }); break;
    case kRising: Generate(array, [&](size_t i) { return 1 + 0.12 * Rising(i, length, random); }); break;
    case kEighths: Generate(array, [&](size_t i) { return Eighth(i, random); }); break;
    case kNegativeZero: Generate(array, [&](size_t) { return EitherSign(random) > 0 ? -0.0 : negative(); }); break;
    case kMinute: Generate(array, [&](size_t) { return minute * random.Normal(); }); break;
    case kSmallest: Generate(array, [&](size_t) { return least * either(1, 8); }); break;
    case kSubnormal: Generate(array, [&](size_t) { return least * either(0.25, 0.99); }); break;
    case kNearHalfMax: Generate(array, [&](size_t) { return 33000 + (is_half ? 27000 : 99000) * random.Fraction(); }); break;
    case kCancelling: Generate(array, [&](size_t) { return random.UpTo(7) == 0 ? 24 * EitherSign(random) : lost; }); break;
    default: Generate(array, [&](size_t) { return random.Normal(); });
  }  // clang-format on
  if (pattern == kSpike) array.Set(hot, draw_large());
}

void DrawWithin(Bounds bounds, Pattern pattern, size_t hot, Random& random, Array& array) {
  const auto [low, high] = bounds;
  const Number least = std::clamp<Number>(0, low, high);
  const bool is_float = IsFloat(array.type());
  if (is_float && DrawFloatsWithin(bounds, pattern, random, array)) return;
  const auto share = [&, width = high - low](Number fraction) {
    return is_float ? width * fraction : std::floor(width * fraction);
  };
  const Number near = is_float ? share(0.001L) : 2;
  using enum Pattern;
  switch (pattern) {  // clang-format off
    case kZero: case kHot: array.SetAll(least); break;
    case kLowest: array.SetAll(low); break;
    case kHighest: array.SetAll(high); break;
    case kTiny: DrawEvenly({std::max(low, least - near), std::min(high, least + near)}, random, array); break;
    case kLargePositive: DrawEvenly({high - share(0.125L), high}, random, array); break;
    case kLargeNegative: case kSpike: DrawEvenly({low, low + share(0.125L)}, random, array); break;
    case kRising:
      for (size_t i = 0, length = array.length(); i < length; ++i) array.Set(i, low + share(0.76 + 0.06 * Rising(i, length, random)));
      break;
    default: DrawEvenly(bounds, random, array);
  }  // clang-format on
  if (pattern == kHot) array.Set(hot, high != least ? high : low);
  if (pattern == kSpike) array.Set(hot, high);
}

void DrawAmong(const std::vector<Number>& choices, Pattern pattern, size_t hot, Random& random,
               Array& array) {
  const auto [low, high] = std::ranges::minmax(choices);
  if (pattern == Pattern::kLowest || pattern == Pattern::kHot) {
    array.SetAll(low);
  } else if (pattern == Pattern::kHighest) {
    array.SetAll(high);
  } else {
    for (size_t i = 0, length = array.length(); i < length; ++i) array.Set(i, random.OneOf(choices));
  }
  if (pattern == Pattern::kHot) array.Set(hot, high);
}

void SprinkleNonfinite(const std::vector<double>& kinds, const Case& probe_case, Random& random,
                       Array& array) {
  const size_t choice = probe_case.draw % (kinds.size() + 1);
  const auto next = [&] { return choice < kinds.size() ? kinds[choice] : random.OneOf(kinds); };
  // Inputs of one length get them at the same indices.
  Random places(probe_case.draw, UINT64_MAX / 2);
  const size_t length = array.length();
  if (probe_case.pattern == Pattern::kFewNonfinite) {
    for (size_t count = std::min<size_t>(3, length / 4 + 1); count > 0; --count)
      array.Set(places.UpTo(length - 1), next());
    return;
  }
  const size_t hot = std::min<size_t>(probe_case.hot_index, length - 1);
  for (size_t i = 0; i < length; ++i) {
    const bool is_spared = probe_case.pattern == Pattern::kOneFinite
                               ? i == hot
                               : probe_case.pattern == Pattern::kMostNonfinite && random.UpTo(15) == 0;
    if (!is_spared) array.Set(i, next());
  }
}

bool Affects(Pattern pattern, const Parameter& parameter) {
  using enum Pattern;
  if (pattern == kUnusedNonfinite && parameter.role != Role::kInput) return false;
  if (pattern >= kFewNonfinite) return !parameter.nonfinite.empty();
  if (pattern == kDrawn || !parameter.IsFilled() || !parameter.values.empty()) return false;
  if (parameter.role == Role::kScalar && (pattern >= kHot || pattern == kRising)) return false;
  const ElementType type = parameter.element;
  const auto affects = [&](Fill::Kind kind) {
    using enum Fill::Kind;
    if (kind == kAny && IsFloat(type)) return AffectsFreeFloat(pattern, type);
    if (kind == kAny || kind == kUniform || kind == kBits) return AffectsRange(pattern, type);
    const bool is_an_end = pattern == kLowest || pattern == kHighest;
    return kind == kChoice ? is_an_end || pattern == kHot
                           : is_an_end && (kind == kDistinct || kind == kAscending);
  };
  return parameter.fills.empty() ? affects(Fill::Kind::kAny)
                                 : std::ranges::any_of(parameter.fills, affects, &Fill::kind);
}

}  // namespace kernelgraph::kernels
