#pragma once

#include <absl/status/statusor.h>

#include <algorithm>
#include <memory>

#include "kernels/backends/shared/library_function.h"

namespace kernelgraph::kernels {

// Memory of this process between unmapped pages, for code that runs in its address space.
class HostMemory : public Memory {
 public:
  // How far the unmapped pages reach on either side, where the address space allows: past any
  // 32-bit index, so that a wrapped `i - 1` is known for an overrun.
  static constexpr size_t kReachBytes = size_t{32} << 30;

  static absl::StatusOr<std::unique_ptr<HostMemory>> Map(size_t least_bytes);
  HostMemory(const HostMemory&) = delete;
  ~HostMemory() override;

  char* data() const { return data_; }
  uint64_t address() const override { return reinterpret_cast<uintptr_t>(data_); }
  // Whether `address` is in it or in its unmapped pages. Safe in a signal handler.
  bool Surrounds(const char* address) const {
    return address >= data_ - reach_ && address < data_ + size_ + reach_;
  }

  size_t size() const override { return size_; }
  absl::Status Write(size_t offset, std::string_view bytes) override;
  absl::Status Read(size_t offset, std::span<char> bytes) override;

 private:
  HostMemory(char* data, size_t size, size_t reach) : data_(data), size_(size), reach_(reach) {}

  char* data_;
  size_t size_;
  size_t reach_;
};

// A device whose memory is this process's.
class HostMemoryDevice : public Device {
 public:
  using Device::Device;

  absl::StatusOr<std::unique_ptr<Memory>> Allocate(size_t least_bytes) override {
    return HostMemory::Map(least_bytes);
  }
  absl::StatusOr<absl::Duration> Copy(Memory& from, Memory& to, size_t bytes) override;

 protected:
  // Calls the function on this thread, with a null stream, whatever the geometry.
  static Kernel KernelOf(LibraryFunction function);
};

constexpr size_t RoundUp(size_t value, size_t unit) { return (value + unit - 1) / unit * unit; }

}  // namespace kernelgraph::kernels
