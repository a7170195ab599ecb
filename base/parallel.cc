#include "base/parallel.h"

#include <algorithm>
#include <atomic>
#include <thread>
#include <vector>

namespace kernelgraph {

size_t ThreadsToUse() {
  // Each thread holds a whole file or index, so more of them would cost memory for little speed.
  constexpr size_t kMostThreads = 16;
  static const size_t threads = std::clamp<size_t>(std::thread::hardware_concurrency(), 1, kMostThreads);
  return threads;
}

void ParallelFor(size_t count, const std::function<void(size_t)>& work) {
  const size_t threads = std::min(count, ThreadsToUse());
  std::atomic<size_t> next = 0;
  const auto drain = [&] {
    for (size_t index = next++; index < count; index = next++) work(index);
  };
  std::vector<std::jthread> others;
  for (size_t i = 1; i < threads; ++i) others.emplace_back(drain);
  drain();
}

}  // namespace kernelgraph
