// The fills whose elements depend on each other: indices without repeats, and offsets.
#pragma once

#include "kernels/probe/case.h"
#include "kernels/values/random.h"

namespace kernelgraph::kernels {

// Integers from `low` to `high`, which are at least as many as `array` is long. kLowest counts up
// from the one end, and kHighest down from the other.
void DrawDistinct(Number low, Number high, Pattern pattern, Random& random, Array& array);

// Sorts values that lie from `low` to `high`, and makes those the first and the last.
void MakeAscending(Number low, Number high, Array& array);

}  // namespace kernelgraph::kernels
