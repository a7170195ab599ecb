#include "kernels/probe/huge_cases.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "kernels/manifest/shape.h"

namespace kernelgraph::kernels {
namespace {

constexpr size_t kHugeElements = size_t{1} << 31;
// So that the start of a row passes it too, and not only the last element.
constexpr size_t kWellPastHuge = kHugeElements + kHugeElements / 64;
// The parent, the device's child and the reference's each hold a buffer several times. At their peak,
// up to 14 copies of an output have been measured, and 5 of an input.
constexpr uint64_t kCopiesOfAnOutput = 15;
constexpr uint64_t kCopiesOfAnInput = 6;
// Even where the free memory cannot be told.
constexpr uint64_t kAlwaysAffordableBytes = uint64_t{1} << 30;

// 0 for sizes at which the manifest fails, which shows when they are tried.
size_t LongestBuffer(const Manifest& manifest, const Sizes& sizes) {
  return std::ranges::max(LengthsWithGapsAt(manifest, sizes).value_or(std::vector<size_t>{0}));
}

uint64_t MemoryFor(const Manifest& manifest, const Sizes& sizes) {
  const std::vector<size_t> lengths = LengthsWithGapsAt(manifest, sizes).value_or(std::vector<size_t>());
  uint64_t bytes = 0;
  for (size_t i = 0; i < lengths.size(); ++i) {
    const Parameter& parameter = manifest.parameters[i];
    bytes += (parameter.IsFromReference() ? kCopiesOfAnOutput : kCopiesOfAnInput) * lengths[i] *
             SizeOf(ReferenceTypeOf(parameter.element));
  }
  return bytes;
}

// Lowers each size in turn, as far as a buffer stays well past 2^31 elements.
Sizes JustPastHuge(const Manifest& manifest, Sizes sizes) {
  for (size_t i = 0; i < sizes.size(); ++i) {
    const SizeRange& range = manifest.size_ranges[i];
    int64_t too_low = -1;
    int64_t enough = range.IndexNear(sizes[i]);
    while (enough - too_low > 1) {
      const int64_t middle = too_low + (enough - too_low) / 2;
      sizes[i] = range.At(middle);
      (LongestBuffer(manifest, sizes) >= kWellPastHuge ? enough : too_low) = middle;
    }
    sizes[i] = range.At(enough);
  }
  return sizes;
}

}  // namespace

bool IsHuge(const Manifest& manifest, const Sizes& sizes) {
  return LongestBuffer(manifest, sizes) > kHugeElements;
}

std::vector<Case> WithinMemory(const Manifest& manifest, std::vector<Case> planned, uint64_t memory_bytes,
                               std::vector<HugeCase>& untried) {
  const auto is_huge = [&](const Case& each) { return IsHuge(manifest, each.sizes); };
  const auto last = std::find_if(planned.rbegin(), planned.rend(), is_huge);
  const bool has_huge = last != planned.rend();
  std::set<Sizes> wanted;
  if (has_huge) wanted.insert(last->sizes);
  if (manifest.timing) wanted.insert(manifest.timing->sizes.begin(), manifest.timing->sizes.end());

  std::vector<Case> kept;
  std::set<Sizes> too_large;
  const auto keep_if_it_fits = [&](const Case& each) {
    const uint64_t needed = MemoryFor(manifest, each.sizes);
    if (needed <= std::max(memory_bytes, kAlwaysAffordableBytes)) {
      kept.push_back(each);
    } else if (too_large.insert(each.sizes).second) {
      untried.push_back(
          {manifest.Describe(each.sizes), fmt::format("it takes about {} GiB of memory, and {} GiB are free",
                                                      needed >> 30, memory_bytes >> 30)});
    }
  };
  for (const Case& each : planned) {
    if (each.fixed || !is_huge(each)) {
      keep_if_it_fits(each);
    } else if (wanted.erase(each.sizes) > 0) {
      keep_if_it_fits({.sizes = each.sizes, .draw = each.draw});
    }
  }
  if (has_huge && std::ranges::none_of(kept, is_huge) && !last->fixed)
    keep_if_it_fits({.sizes = JustPastHuge(manifest, last->sizes), .draw = last->draw});
  return kept;
}

}  // namespace kernelgraph::kernels
