// Which cases a probe runs.
//
// Sizes are the ends of each range, the neighbours of powers of two and of multiples of 32, 64 and the group,
// primes, random ones, and those that are timed. Each sixteenth of a range's first 8,192 values gets one, and
// a range of up to 40 values is tried in full. Awkward values (patterns.h) go into all inputs at once, and
// into each alone. Subnormals are tried only on a source whose device, options and functions promise to keep
// them.
//
// Each case runs twice with its buffers right after a guard page, and twice right before one. With drawn
// values it also runs with each pointer by itself at the least alignment promised. 4 KiB of guard bytes lie
// on any side without a guard page.
//
// A drawn case also runs at the same addresses right after two other calls: one with all new values, and one
// that differs in a few inner elements. Large cases follow small ones, and small ones large. A source without
// a workspace can remember little, so there most cases of over 8,192 elements skip this.
#pragma once

#include <absl/status/statusor.h>

#include <vector>

#include "kernels/probe/case.h"

namespace kernelgraph::kernels {

// The cases of one probe: the fixed ones, and then the generated ones from the cheapest up, so that
// a fault first shows in a small case. The same arguments give the same cases. Subnormals that the
// device may flush are not tried.
absl::StatusOr<std::vector<Case>> PlanCases(const Manifest& manifest, const LaunchRule& launch, uint64_t seed,
                                            bool keeps_subnormals = true);

}  // namespace kernelgraph::kernels
