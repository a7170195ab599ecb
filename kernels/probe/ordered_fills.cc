#include "kernels/probe/ordered_fills.h"

#include <algorithm>
#include <numeric>
#include <unordered_set>

namespace kernelgraph::kernels {
namespace {

// `count` numbers from 0 to `highest`, in random order.
std::vector<uint64_t> SampleWithoutRepeats(size_t count, uint64_t highest, Random& random) {
  std::vector<uint64_t> sample;
  if (highest / 2 > count) {
    // Fewer than half of the draws are repeats.
    std::unordered_set<uint64_t> taken;
    while (sample.size() < count) {
      if (const uint64_t next = random.UpTo(highest); taken.insert(next).second) sample.push_back(next);
    }
    return sample;
  }
  sample.resize(highest + 1);
  std::iota(sample.begin(), sample.end(), 0);
  for (size_t i = 0; i < count; ++i) std::swap(sample[i], sample[i + random.UpTo(highest - i)]);
  sample.resize(count);
  return sample;
}

}  // namespace

void DrawDistinct(Number low, Number high, Pattern pattern, Random& random, Array& array) {
  const size_t length = array.length();
  if (pattern == Pattern::kLowest || pattern == Pattern::kHighest) {
    for (size_t i = 0; i < length; ++i) array.Set(i, pattern == Pattern::kLowest ? low + i : high - i);
    return;
  }
  const std::vector<uint64_t> sample =
      SampleWithoutRepeats(length, static_cast<uint64_t>(high - low), random);
  for (size_t i = 0; i < length; ++i) array.Set(i, low + sample[i]);
}

void MakeAscending(Number low, Number high, Array& array) {
  std::vector<Number> values(array.length());
  for (size_t i = 0; i < values.size(); ++i) values[i] = array.Exact(i);
  values.back() = high;
  values.front() = low;
  std::ranges::sort(values);
  for (size_t i = 0; i < values.size(); ++i) array.Set(i, values[i]);
}

}  // namespace kernelgraph::kernels
