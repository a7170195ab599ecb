// The types of the numbers that a kernel takes.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>

namespace kernelgraph::kernels {

enum class ElementType : uint8_t {
  kInt8,
  kUint8,
  kInt16,
  kUint16,
  kInt32,
  kUint32,
  kInt64,
  kUint64,
  kBool,  // one byte, 0 or 1
  kFp8E4m3,
  kFp8E5m2,
  kHalf,
  kBfloat16,
  kFloat,
  kDouble,
};

// Holds every value of every element type exactly.
using Number = long double;
static_assert(std::numeric_limits<Number>::digits >= 64);

// "uint8_t", "half".
std::string_view NameOf(ElementType type);
size_t SizeOf(ElementType type);
constexpr bool IsFloat(ElementType type) { return type >= ElementType::kFp8E4m3; }
constexpr bool IsByteFloat(ElementType type) { return IsFloat(type) && type < ElementType::kHalf; }
constexpr bool IsShortFloat(ElementType type) {
  return type == ElementType::kHalf || type == ElementType::kBfloat16;
}

// Its subnormals are ordinary numbers in a float, so no device flushes them, and their squares are no
// trouble.
constexpr bool HasNarrowRange(ElementType type) { return IsByteFloat(type) || type == ElementType::kHalf; }

// The finite ends of the type's range.
Number LowestOf(ElementType type);
Number HighestOf(ElementType type);

// Whether `value` is in the range, and whole if it has to be. Floats take NaN, and all but fp8_e4m3
// infinities.
bool CanHold(ElementType type, Number value);

// The distance between neighbouring values near `value`; 1 for integers.
double UlpOf(ElementType type, double value);

// The type in which a reference sees it: `float` for the 8-bit and 16-bit floats.
ElementType ReferenceTypeOf(ElementType type);

// Takes the C, CUDA and OpenCL spellings, without qualifiers: `uchar`, `long unsigned int`, `__half`.
std::optional<ElementType> ParseElementType(std::string_view spelling);

struct VectorType {
  ElementType element;
  size_t lanes;

  bool operator==(const VectorType&) const = default;
};

// Likewise: `float4`, `uchar16`, `__half2`, `__nv_fp8x4_e4m3`.
std::optional<VectorType> ParseVectorType(std::string_view spelling);

}  // namespace kernelgraph::kernels
