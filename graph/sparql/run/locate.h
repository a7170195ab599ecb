// Looking up many keys at once in a sorted column.
#pragma once

#include "graph/sparql/run/batch.h"

namespace kernelgraph::graph::sparql {

// For each of `wanted`, the first position of `sorted` that is not below it.
//
// Keys that come in order and lie close together are merged with the column, galloping over the gaps.
// Others are all searched for in step, one halving at a time, so that their cache misses overlap.
std::vector<size_t> Locate(std::span<const TermId> sorted, std::span<const TermId> wanted);

// The end of the stretch of `key` that starts at `from`, which may be empty.
size_t GallopPast(std::span<const TermId> sorted, size_t from, TermId key);

}  // namespace kernelgraph::graph::sparql
