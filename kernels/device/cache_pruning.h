#pragma once

#include <cstdint>
#include <filesystem>

namespace kernelgraph::kernels {

// Removes what was used longest ago from a cache folder, until the rest takes at most `limit_bytes` of the
// disk. Returns how many bytes that freed.
//
// It counts and touches only our own entries and PoCL's; other drivers bound theirs. What was used in the
// last hour stays in any case, since a probe of another process may be about to load it.
uint64_t PruneCache(const std::filesystem::path& folder, uint64_t limit_bytes);

}  // namespace kernelgraph::kernels
