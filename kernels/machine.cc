#include "kernels/machine.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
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
  // What a group uses is mostly cache, and not counted.
  return std::min(kibibytes << 10, TotalMemoryBytes());
}

uint64_t TotalMemoryBytes() {
  const auto machine = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  // Without a limit the first says "max".
  uint64_t least = std::min(machine, NumberIn("/sys/fs/cgroup/memory/memory.limit_in_bytes", UINT64_MAX));
  // A container sees its own group as the root. A service of systemd lies below it.
  std::ifstream groups("/proc/self/cgroup");
  std::filesystem::path group = "/";
  for (std::string line; std::getline(groups, line);) {
    if (line.starts_with("0::/")) group = line.substr(3);
  }
  for (;; group = group.parent_path()) {
    least =
        std::min(least, NumberIn(("/sys/fs/cgroup" + (group / "memory.max").string()).c_str(), UINT64_MAX));
    if (!group.has_relative_path()) return least;
  }
}

}  // namespace kernelgraph::kernels
