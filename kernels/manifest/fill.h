// What a manifest says of the values of a parameter or of a record's field.
#pragma once

#include <absl/status/statusor.h>

#include <vector>

#include "base/yaml.h"
#include "kernels/manifest/expression.h"

namespace kernelgraph::kernels {

struct Fill {
  enum class Kind : uint8_t { kNormal, kUniform, kBits, kChoice, kZero, kDistinct, kAscending, kAny };

  Kind kind = Kind::kZero;
  std::vector<Quantity> arguments;
  Problem place;  // for errors that show only at some sizes
};

// These read a key of `owner`, and give nothing if it is absent.
absl::StatusOr<std::vector<Fill>> ReadFills(const YamlNode& owner, ElementType element,
                                            const SizeNames& names);
absl::StatusOr<std::vector<double>> ReadNonfinite(const YamlNode& owner, ElementType element);
// `value` is one quantity for all elements, or a list of `count`.
absl::StatusOr<std::vector<Quantity>> ReadValue(const YamlNode& owner, ElementType element, size_t count,
                                                const SizeNames& names);

}  // namespace kernelgraph::kernels
