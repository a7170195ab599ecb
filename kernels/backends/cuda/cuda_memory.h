#pragma once

#include <absl/status/status.h>

#include "kernels/backends/shared/device.h"

namespace kernelgraph::kernels {

class CudaMemory : public Memory {
 public:
  // Pages mapped into the middle of a reserved range, through the virtual memory API.
  static absl::StatusOr<std::unique_ptr<CudaMemory>> Map(CUdevice device, size_t least_bytes);
  // Without guard pages, for a device that lacks that API.
  static absl::StatusOr<std::unique_ptr<CudaMemory>> AllocatePlain(size_t least_bytes);
  CudaMemory(const CudaMemory&) = delete;
  ~CudaMemory() override;

  uint64_t address() const override { return reserved_ + reach_; }

  size_t size() const override { return size_; }
  absl::Status Write(size_t offset, std::string_view bytes) override;
  absl::Status Read(size_t offset, std::span<char> bytes) override;

 private:
  CudaMemory(size_t size, size_t reach) : size_(size), reach_(reach) {}

  size_t size_;
  size_t reach_;  // of the unmapped pages on either side; 0 for plain memory
  CUdeviceptr reserved_ = 0;
  bool mapped_ = false;
};

}  // namespace kernelgraph::kernels
