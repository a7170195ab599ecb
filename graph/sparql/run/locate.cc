#include "graph/sparql/run/locate.h"

#include <algorithm>
#include <bit>

namespace kernelgraph::graph::sparql {
namespace {

// Up to this many positions a key, galloping touches less memory than halving.
constexpr size_t kWidestGapToMerge = 16;

uint64_t BitsOf(TermId id) { return std::bit_cast<uint64_t>(id); }

// The first position from `from` on whose key does not pass.
template <typename Passes>
size_t Gallop(std::span<const TermId> sorted, size_t from, const Passes& passes) {
  size_t stride = 1;
  for (; from + stride <= sorted.size() && passes(sorted[from + stride - 1]); stride *= 2) from += stride;
  const std::span<const TermId> gap = sorted.subspan(from, std::min(stride - 1, sorted.size() - from));
  return from + (std::partition_point(gap.begin(), gap.end(), passes) - gap.begin());
}

void Merge(std::span<const TermId> sorted, std::span<const TermId> wanted, std::vector<size_t>& positions) {
  size_t at = positions[0];
  for (size_t i = 0; i < wanted.size(); ++i) {
    const uint64_t key = BitsOf(wanted[i]);
    const auto is_below = [key](TermId id) { return BitsOf(id) < key; };
    if (at < sorted.size() && is_below(sorted[at])) ++at;
    if (at < sorted.size() && is_below(sorted[at])) at = Gallop(sorted, at + 1, is_below);
    positions[i] = at;
  }
}

// Each key lies within `count` places of its position.
void HalveInStep(const TermId* sorted, size_t count, std::span<const TermId> wanted,
                 std::vector<size_t>& positions) {
  while (count > 0) {
    const size_t half = (count + 1) / 2;
    count -= half;
    for (size_t i = 0; i < wanted.size(); ++i) {
      positions[i] +=
          half & -static_cast<size_t>(BitsOf(sorted[positions[i] + half - 1]) < BitsOf(wanted[i]));
    }
  }
}

}  // namespace

std::vector<size_t> Locate(std::span<const TermId> sorted, std::span<const TermId> wanted) {
  if (wanted.empty()) return {};
  const bool in_order = std::ranges::is_sorted(wanted, {}, BitsOf);
  const auto first = in_order ? std::ranges::lower_bound(sorted, wanted.front()) : sorted.begin();
  const auto last = in_order ? std::lower_bound(first, sorted.end(), wanted.back()) : sorted.end();
  const auto count = static_cast<size_t>(last - first);
  std::vector<size_t> positions(wanted.size(), first - sorted.begin());
  if (in_order && count <= kWidestGapToMerge * wanted.size()) {
    Merge(sorted, wanted, positions);
  } else {
    HalveInStep(sorted.data(), count, wanted, positions);
  }
  return positions;
}

size_t GallopPast(std::span<const TermId> sorted, size_t from, TermId key) {
  return Gallop(sorted, from, [key](TermId id) { return id == key; });
}

}  // namespace kernelgraph::graph::sparql
