// One case of a probe. It is a few numbers, from which its inputs follow on any machine.
#pragma once

#include <absl/status/statusor.h>

#include <optional>
#include <string>

#include "kernels/manifest/manifest.h"

namespace kernelgraph::kernels {

// All but the first are awkward values. A parameter whose fill a pattern would leave is drawn.
enum class Pattern : uint8_t {
  kDrawn,  // as the fill says
  kZero,
  kLowest,   // a constant: the low end of the range, or -3 for a float that has none
  kHighest,  // the high end, or 1
  kTiny,
  kNegative,
  kLarge,  // hundreds to thousands, of either sign
  kLargePositive,
  kLargeNegative,
  kModerate,  // 4 to 200, of either sign: where exp() overflows, and most cut-offs lie
  kCodes,     // of an 8-bit float: each finite one is as likely
  kOffset,    // far from zero, with a small spread
  kRising,    // a narrow cluster that rises from the first element to the last
  kEighths,   // multiples of 1/8, of which a half is a tie for some rounding
  kNegativeZero,
  kMinute,    // so near zero that 1 + x is 1
  kSmallest,  // just above the subnormals
  kSubnormal,
  kNearHalfMax,  // for 16-bit floats: any two add up to more than a half can hold
  kCancelling,   // for 16-bit floats: small ones, and a few large ones of one size and either sign
  kHot,          // one element set, and the others as near zero as they may be
  kSpike,        // one large element among drawn ones
  kFewNonfinite,
  kMostNonfinite,
  kAllNonfinite,
  kOneFinite,
  kUnusedNonfinite,  // only where the reference's results do not depend on them
};

// Below this size an output may cancel by construction, as a row of one less its mean does, and leave nothing
// but a sound kernel's rounding of large terms.
inline constexpr int64_t kBulk = 8;

struct Case {
  Sizes sizes;
  Pattern pattern = Pattern::kDrawn;
  std::optional<size_t> only;   // the one parameter that takes the pattern; else all do
  uint64_t hot_index = 0;       // of kHot, kSpike and kOneFinite; past the end means the last
  uint32_t draw = 0;            // seeds the values
  std::optional<size_t> fixed;  // an index into Manifest::cases
  std::vector<size_t> nulls;    // the parameters that are null pointers
  std::vector<size_t> aliases;  // the outputs that are one buffer with their `may_alias`
  // The sizes of the call that it follows, at the same addresses. Without them, that has the case's own.
  std::optional<Sizes> after;
  std::map<size_t, View> views;  // by parameter, where that is not the first of its `layouts`

  uint64_t Seed(uint32_t variation) const { return uint64_t{variation} << 32 | draw; }
  // A tensor that is None has no gradient.
  bool IsNull(const Manifest& manifest, size_t index) const {
    const Parameter& parameter = manifest.parameters[index];
    return std::ranges::count(nulls, parameter.passing == Passing::kGradient
                                         ? manifest.IndexOf(parameter.gradient_of)
                                         : index) > 0;
  }
  View ViewOf(const Parameter& parameter, size_t index) const {
    if (views.contains(index)) return views.at(index);
    return parameter.views.empty() ? View::kContiguous : parameter.views[0];
  }
  bool IsAwkward() const { return pattern != Pattern::kDrawn; }
};

// Whether the manifest allows its sizes, and its aliases at those.
absl::Status CheckAllowed(const Manifest& manifest, const Case& probe_case);

// For people: "rows=1 cols=33, large values in x".
std::string Describe(const Manifest& manifest, const Case& probe_case);

// SIZES/PATTERN[:INDEX][@PARAMETER]/DRAW[/null:PARAMETERS][/alias:PARAMETERS][/after:SIZES][/LAYOUT:PARAMETER]...,
// as in "rows=1,cols=33/large@x/81723", or case:NUMBER/DRAW for a fixed one. No shell needs it quoted.
std::string ToReplay(const Manifest& manifest, const Case& probe_case);
absl::StatusOr<Case> ParseReplay(const Manifest& manifest, std::string_view text);

}  // namespace kernelgraph::kernels
