#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "kernels/backends/shared/device.h"

namespace kernelgraph::kernels {

// Arguments as cuLaunchKernel() and libffi take them: a pointer to each value. One more follows them,
// the stream, which only a library's function takes.
class PackedArguments {
 public:
  PackedArguments(std::span<const Argument> arguments, void* stream) {
    const auto add = [&](uint64_t address, std::string_view scalar) {
      std::vector<Piece>& value = values_.emplace_back(scalar.size() / sizeof(Piece) + 1, Piece{address});
      std::ranges::copy(scalar, reinterpret_cast<char*>(value.data()));
      pointers_.push_back(value.data());
    };
    for (const Argument& argument : arguments)
      add(argument.memory != nullptr ? argument.memory->address() + argument.offset : 0, argument.scalar);
    add(reinterpret_cast<uintptr_t>(stream), "");
  }

  PackedArguments(PackedArguments&&) = default;

  void** pointers() { return pointers_.data(); }

 private:
  // Aligned for any record.
  struct alignas(128) Piece {
    uint64_t address = 0;
  };

  std::vector<std::vector<Piece>> values_;  // an address, or a scalar in its first bytes
  std::vector<void*> pointers_;
};

}  // namespace kernelgraph::kernels
