#include "kernels/machine.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "base/environment.h"
#include "base/strings.h"
#include "base/text.h"

namespace kernelgraph::kernels {
namespace {

uint64_t NumberIn(const char* path, uint64_t otherwise) {
  uint64_t number = 0;
  return std::ifstream(path) >> number ? number : otherwise;
}

}  // namespace

std::string MachineName() {
  // A container's own name is new with each start, and says nothing of the hardware.
  if (const std::string given = EnvironmentVariable("KERNELGRAPH_MACHINE"); !Trim(given).empty())
    return Printable(Trim(given));
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

uint64_t AvailableMemoryBytes() {
  std::ifstream table("/proc/meminfo");
  std::string word;
  while (table >> word && word != "MemAvailable:") continue;
  uint64_t kibibytes = 0;
  table >> kibibytes;
  // Without a limit the first says "max". What a group uses is mostly cache, and not counted.
  return std::min({kibibytes << 10, NumberIn("/sys/fs/cgroup/memory.max", UINT64_MAX),
                   NumberIn("/sys/fs/cgroup/memory/memory.limit_in_bytes", UINT64_MAX)});
}

}  // namespace kernelgraph::kernels
