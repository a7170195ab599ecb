#include "kernels/device/host_memory.h"

#include <sys/mman.h>

#include <algorithm>

#include "base/status.h"
#include "base/strings.h"
#include "kernels/device/stopwatch.h"

namespace kernelgraph::kernels {

absl::StatusOr<std::unique_ptr<HostMemory>> HostMemory::Map(size_t least_bytes) {
  // A multiple of every page size, and large enough for most cases to reuse one mapping.
  constexpr size_t kUnitBytes = size_t{1} << 20;
  const size_t size = RoundUp(least_bytes, kUnitBytes);
  for (const size_t reach : {kReachBytes, kUnitBytes}) {
    void* const region =
        mmap(nullptr, size + 2 * reach, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (region == MAP_FAILED) continue;
    std::unique_ptr<HostMemory> memory(new HostMemory(static_cast<char*>(region) + reach, size, reach));
    if (mprotect(memory->data_, size, PROT_READ | PROT_WRITE) == 0) return memory;
  }
  return Error(absl::StatusCode::kResourceExhausted, "cannot allocate {}", Counted(size, "byte"));
}

HostMemory::~HostMemory() { munmap(data_ - reach_, size_ + 2 * reach_); }

absl::Status HostMemory::Write(size_t offset, std::string_view bytes) {
  std::ranges::copy(bytes, data_ + offset);
  return absl::OkStatus();
}

absl::Status HostMemory::Read(size_t offset, std::span<char> bytes) {
  std::copy_n(data_ + offset, bytes.size(), bytes.data());
  return absl::OkStatus();
}

absl::StatusOr<absl::Duration> HostMemoryDevice::Copy(Memory& from, Memory& to, size_t bytes) {
  const Stopwatch stopwatch;
  KG_RETURN_IF_ERROR(to.Write(0, {static_cast<HostMemory&>(from).data(), bytes}));
  return stopwatch.Elapsed();
}

}  // namespace kernelgraph::kernels
