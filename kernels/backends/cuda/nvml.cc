#include "kernels/backends/cuda/nvml.h"

#include <fmt/core.h>
#include <re2/re2.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <vector>

#include "base/shared_library.h"

namespace kernelgraph::kernels {
namespace {

// nvmlProcessInfo_t. A toolkit need not have nvml.h.
struct NvmlProcess {
  unsigned id;
  uint64_t used_bytes;
  unsigned gpu_instance;
  unsigned compute_instance;
};

std::string UuidText(std::string_view bytes) {
  std::string text;
  for (size_t i = 0; i < bytes.size(); ++i)
    text += fmt::format("{}{:02x}", i == 4 || i == 6 || i == 8 || i == 10 ? "-" : "",
                        static_cast<uint8_t>(bytes[i]));
  return text;
}

std::vector<NvmlProcess> ProcessesOn(std::string_view uuid) {
  const absl::StatusOr<SharedLibrary> library = SharedLibrary::Open({"libnvidia-ml.so.1"});
  int (*start)() = nullptr;
  int (*find)(const char*, void**) = nullptr;
  int (*list)(void*, unsigned*, NvmlProcess*) = nullptr;
  if (!library.ok() || !library->Require("nvmlInit_v2", start).ok() ||
      !library->Require("nvmlDeviceGetHandleByUUID", find).ok() ||
      !library->Require("nvmlDeviceGetComputeRunningProcesses_v3", list).ok() || start() != 0)
    return {};
  for (const std::string kind : {"GPU-", "MIG-"}) {
    unsigned count = 1024;
    std::vector<NvmlProcess> processes(count);
    void* device = nullptr;
    if (find((kind + UuidText(uuid)).c_str(), &device) != 0 || list(device, &count, processes.data()) != 0)
      continue;
    processes.resize(count);
    return processes;
  }
  return {};
}

// Such as a reference in PyTorch, which waits while the kernel is timed.
bool DescendsFromOurParent(pid_t id) {
  while (id > 1) {
    std::string line;
    std::getline(std::ifstream(fmt::format("/proc/{}/stat", id)), line);
    if (!RE2::PartialMatch(line, R"(^.*\) \S (\d+) )", &id)) return false;
    if (id == getppid()) return true;
  }
  return false;
}

}  // namespace

int CountOtherProcesses(std::string_view uuid) {
  const std::vector<NvmlProcess> processes = ProcessesOn(uuid);
  const auto others = std::ranges::count_if(
      processes, [](const NvmlProcess& each) { return !DescendsFromOurParent(static_cast<pid_t>(each.id)); });
  // In a container the ids may be the host's. One of them is then ours.
  const bool knows_us = others < std::ssize(processes);
  return static_cast<int>(knows_us || others == 0 ? others : others - 1);
}

}  // namespace kernelgraph::kernels
