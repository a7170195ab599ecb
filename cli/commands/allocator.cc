#include "cli/commands/allocator.h"

#include <jemalloc/jemalloc.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <ctime>

#include "base/environment.h"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {

// A command touches most of its memory once, and page by page that is a tenth of a large gate.
const char* malloc_conf = "thp:always";

// jemalloc calls these two as it starts. A preloaded clock such as libfaketime replaces both, and allocates
// as it starts, so each would wait for the other. The linker sends our own calls here instead.
int __wrap_clock_gettime(clockid_t clock, timespec* time) {
  return static_cast<int>(syscall(SYS_clock_gettime, clock, time));
}

int __real_pthread_cond_init(pthread_cond_t* condition, const pthread_condattr_t* attributes);

int __wrap_pthread_cond_init(pthread_cond_t* condition, const pthread_condattr_t* attributes) {
  if (attributes != nullptr) return __real_pthread_cond_init(condition, attributes);
  *condition = PTHREAD_COND_INITIALIZER;
  return 0;
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace kernelgraph::cli {

void ReturnFreedMemorySoon() {
  // A huge page stays for as long as any of it is in use.
  prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
  // A sanitizer has an allocator of its own.
  if constexpr (!kIsSanitized) {
    ssize_t decay_ms = 1000;
    // For the arenas to come, and for the one that there is.
    for (const char* name : {"arenas.dirty_decay_ms", "arena.0.dirty_decay_ms"})
      mallctl(name, nullptr, nullptr, &decay_ms, sizeof decay_ms);
    bool on = true;
    mallctl("background_thread", nullptr, nullptr, &on, sizeof on);
  }
}

}  // namespace kernelgraph::cli
