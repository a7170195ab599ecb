// Cases with a buffer of more than 2^31 elements, where a 32-bit index overflows. Each takes minutes
// and tens of gigabytes, so they are chosen with care.
//
// In a manifest with no size past 2^31, a case that by the same estimate takes more than 1 GiB and more than
// is free is never left out: the probe could not run.
#pragma once

#include <vector>

#include "kernels/probe/case.h"
#include "kernels/probe/result.h"

namespace kernelgraph::kernels {

bool IsHuge(const Manifest& manifest, const Sizes& sizes);

// Of a plan's huge cases, this keeps the fixed ones, those that are timed, and the largest, as far as
// `memory_bytes` allow. If none fits it tries sizes just past 2^31. What does not fit goes to `untried`.
std::vector<Case> WithinMemory(const Manifest& manifest, std::vector<Case> planned, uint64_t memory_bytes,
                               std::vector<HugeCase>& untried);

}  // namespace kernelgraph::kernels
