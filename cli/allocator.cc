#include "cli/allocator.h"

#include <malloc.h>

#include "base/environment.h"

namespace kernelgraph::cli {

AllocatorTrimmer::AllocatorTrimmer() {
  // By default there are eight arenas a core, each with its own gaps.
  if (EnvironmentVariable("MALLOC_ARENA_MAX").empty())
    mallopt(M_ARENA_MAX, static_cast<int>(std::thread::hardware_concurrency()));
  // By itself it gives back only the top of a heap, and what stays of each file soon lies there.
  thread_ = std::jthread([this] {
    while (!done_.WaitForNotificationWithTimeout(absl::Seconds(2))) malloc_trim(0);
  });
}

}  // namespace kernelgraph::cli
