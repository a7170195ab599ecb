#pragma once

#include <cstddef>
#include <functional>

namespace kernelgraph {

// The most that ParallelFor() uses.
size_t ThreadsToUse();

// Calls `work` once with each of 0 to `count` - 1, on all cores, and returns when every call has.
void ParallelFor(size_t count, const std::function<void(size_t)>& work);

}  // namespace kernelgraph
