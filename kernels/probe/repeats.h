// Cases that repeat others with the buffers arranged otherwise: some null, two as one, or in another layout.
#pragma once

#include <absl/status/status.h>

#include <map>

#include "kernels/probe/case.h"
#include "kernels/values/random.h"

namespace kernelgraph::kernels {

using CasesByCost = std::multimap<uint64_t, Case>;

// Each arrangement is often another path through the whole kernel, with its own borders. So each gets a share
// of all cases that cost at most `most_cost`.
absl::Status AddRepeats(const Manifest& manifest, uint64_t most_cost, Random& random, CasesByCost& cases);

}  // namespace kernelgraph::kernels
