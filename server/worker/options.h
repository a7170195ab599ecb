#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace kernelgraph::server {

struct WorkerOptions {
  std::string host;  // if empty, this machine's name
  // If empty, the first that has a device: a CPU's OpenCL must not speak for the GPU beside it.
  std::vector<std::string> backends;
  size_t max_devices = SIZE_MAX;
  std::string policy_file;  // may be empty
  // Held, by flock(2), while a device is in use. May be empty.
  std::string lock_file;
  int64_t cache_mib = 2048;  // for compiled kernels on disk
};

}  // namespace kernelgraph::server
