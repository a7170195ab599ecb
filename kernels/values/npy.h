// NumPy's .npy files.
#pragma once

#include <absl/status/statusor.h>

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/values/array.h"

namespace kernelgraph::kernels {

struct NpyArray {
  Array values;  // flattened in C order
  std::vector<int64_t> shape;
};

// The error gives the cause alone.
absl::StatusOr<NpyArray> ParseNpy(std::string_view bytes);

// `values` are of a type that NumPy has, and as many as `shape` holds.
std::string WriteNpy(const Array& values, std::span<const int64_t> shape);

// As NumPy spells them: "<f4", and "(2, 3)".
std::string NpyTypeOf(ElementType type);
std::string NpyShapeText(std::span<const int64_t> shape);

}  // namespace kernelgraph::kernels
