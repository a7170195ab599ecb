// The values that each pattern stands for.
//
// The awkward ones are:
// - Plain: zero, a constant, all negative, and negative zero.
// - Small: about 0.001, 0.000001 and 2^-26; just above the subnormals; subnormal.
// - Large: 4 to 200; 200 to 4,000, of either sign and of each.
// - Clustered: 1,024 with a spread of 1 (128 for 16-bit floats), and a narrow cluster that rises. Both also
//   come at the highest sizes.
// - Ties: multiples of 1/8.
// - For 16-bit floats: values of which any two overflow a half, and small ones among large ones that cancel.
// - For 8-bit floats: every finite code.
// - Single elements: one set among zeros, or large among drawn ones, at the borders of words and groups, and
//   at the end of a tail or of the highest size.
// - With `nonfinite`: few, most or all elements; all but an early, a middle or a late one; the same index in
//   several inputs; only elements on which the reference's result does not depend.
//
// Within a stated range they are its ends, the values near them and near zero, and the clusters, ties and
// single elements that fit.
#pragma once

#include <vector>

#include "kernels/probe/case.h"
#include "kernels/values/random.h"

namespace kernelgraph::kernels {

// Both ends are values of the array's type.
struct Bounds {
  Number low;
  Number high;
};

// Each of these fills `array`, which is all zeros and not empty. `hot` is an index into it.

// For a float that may have any value.
void DrawFreely(Pattern pattern, size_t hot, Random& random, Array& array);
void DrawWithin(Bounds bounds, Pattern pattern, size_t hot, Random& random, Array& array);
void DrawAmong(const std::vector<Number>& choices, Pattern pattern, size_t hot, Random& random, Array& array);

// Puts the case's non-finite values over drawn ones. Its draw picks one of `kinds`, or after the last of them
// a mixture.
void SprinkleNonfinite(const std::vector<double>& kinds, const Case& probe_case, Random& random,
                       Array& array);

// Whether the pattern's floats are one value, or one but for a hot element.
constexpr bool IsConstant(Pattern pattern) {
  using enum Pattern;
  return pattern == kZero || pattern == kLowest || pattern == kHighest || pattern == kHot;
}

// Whether the square of any of its values is too small for their type.
constexpr bool Underflows(Pattern pattern) {
  return pattern == Pattern::kSmallest || pattern == Pattern::kSubnormal;
}

// Whether the pattern gives the parameter other values than kDrawn would.
bool Affects(Pattern pattern, const Parameter& parameter);

}  // namespace kernelgraph::kernels
