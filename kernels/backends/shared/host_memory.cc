#include "kernels/backends/shared/host_memory.h"

#include <sys/mman.h>

#include <algorithm>

#include "base/status.h"
#include "base/strings.h"
#include "kernels/backends/shared/packed_arguments.h"
#include "kernels/backends/shared/stopwatch.h"

namespace kernelgraph::kernels {
namespace {

class HostLaunch : public Launch {
 public:
  HostLaunch(const LibraryFunction& function, std::span<const Argument> arguments)
      : function_(function), arguments_(arguments, nullptr) {}

  absl::StatusOr<absl::Duration> Run(int repeats, absl::Duration /*deadline*/) override {
    return Repeat(function_.call, repeats);
  }
  absl::StatusOr<absl::Duration> TimeNothing(int repeats) override {
    return Repeat(function_.call_nothing, repeats);
  }
  bool CallsHostCode() const override { return true; }

 private:
  absl::Duration Repeat(const std::function<void(void**)>& call, int repeats) {
    const Stopwatch stopwatch;
    for (int i = 0; i < repeats; ++i) call(arguments_.pointers());
    return stopwatch.Elapsed();
  }

  const LibraryFunction& function_;
  PackedArguments arguments_;
};

}  // namespace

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

Kernel HostMemoryDevice::KernelOf(LibraryFunction function) {
  return [function = std::move(function)](std::span<const Argument> arguments, const Geometry& /*geometry*/) {
    return std::make_unique<HostLaunch>(function, arguments);
  };
}

}  // namespace kernelgraph::kernels
