#include "kernels/values/array.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

namespace kernelgraph::kernels {
namespace {

static_assert(std::endian::native == std::endian::little, "devices and .npy files are read as they lie");

// A binary float of IEEE 754's form. One of 8 bits saturates, as CUDA's conversions do. With four bits of
// exponent it has no infinity, and uses that exponent for numbers but for one NaN.
template <typename Bits, int FractionBits>
class SmallFloat {
 public:
  SmallFloat() = default;

  explicit SmallFloat(Number number) {
    const auto value = static_cast<double>(number);
    double magnitude = std::isnan(value) || !kHasInfinity ? kNan : kPastFinite;
    if (std::isfinite(value)) {
      const int exponent = std::max(std::ilogb(value), kLeastExponent);
      // The leading bit, and a carry out of the rounding, add themselves to the exponent's field.
      const double significand = std::nearbyint(std::ldexp(std::abs(value), FractionBits - exponent));
      magnitude = std::min<double>(kPastFinite - (sizeof(Bits) == 1 ? 1 : 0),
                                   (exponent - kLeastExponent) * kOne + significand);
    }
    bits_ = static_cast<Bits>(static_cast<int>(magnitude) | (std::signbit(value) ? kSign : 0));
  }

  explicit operator Number() const { return static_cast<double>(*this); }

  explicit operator double() const {
    const int magnitude = bits_ & ~kSign;
    const int steps = std::max(magnitude / kOne - 1, 0);
    double value = std::ldexp(magnitude - steps * kOne, steps + kLeastExponent - FractionBits);
    if (magnitude >= kPastFinite) value = kHasInfinity && magnitude == kPastFinite ? HUGE_VAL : NAN;
    return (bits_ & kSign) != 0 ? -value : value;
  }

 private:
  static constexpr int kExponentBits = std::numeric_limits<Bits>::digits - 1 - FractionBits;
  static constexpr bool kHasInfinity = kExponentBits > 4;
  static constexpr int kSign = 1 << (kExponentBits + FractionBits);
  static constexpr int kOne = 1 << FractionBits;
  static constexpr int kPastFinite = kSign - (kHasInfinity ? kOne : 1);
  static constexpr int kNan = kPastFinite + (kHasInfinity ? kOne / 2 : 0);
  static constexpr int kLeastExponent = 2 - (1 << (kExponentBits - 1));

  Bits bits_;
};

// Calls `work` with a value of the C++ type that stands for `type`.
template <typename Work>
auto WithType(ElementType type, Work work) {
  using enum ElementType;
  switch (type) {  // clang-format off
    case kInt8: return work(int8_t{});
    case kUint8: case kBool: return work(uint8_t{});
    case kInt16: return work(int16_t{});
    case kUint16: return work(uint16_t{});
    case kInt32: return work(int32_t{});
    case kUint32: return work(uint32_t{});
    case kInt64: return work(int64_t{});
    case kUint64: return work(uint64_t{});
    case kFp8E4m3: return work(SmallFloat<uint8_t, 3>{});
    case kFp8E5m2: return work(SmallFloat<uint8_t, 2>{});
    case kHalf: return work(SmallFloat<uint16_t, 10>{});
    case kBfloat16: return work(SmallFloat<uint16_t, 7>{});
    case kFloat: return work(float{});
    case kDouble: break;
  }  // clang-format on
  return work(double{});
}

template <typename Result>
Result LoadElement(ElementType type, const char* bytes) {
  return WithType(type, [&](auto element) {
    std::memcpy(&element, bytes, sizeof(element));
    return static_cast<Result>(element);
  });
}

}  // namespace

Array::Array(ElementType type, size_t length)
    : type_(type), element_bytes_(SizeOf(type)), bytes_(length * element_bytes_, '\0') {}

Array Array::FromBytes(ElementType type, std::string bytes) {
  Array array(type, 0);
  array.bytes_ = std::move(bytes);
  return array;
}

Array Array::FromDoubles(ElementType type, std::span<const double> values) {
  Array array(type, values.size());
  WithType(type, [&](auto element) {
    char* bytes = array.bytes_.data();
    for (const double value : values) {
      element = static_cast<decltype(element)>(value);
      bytes = std::copy_n(reinterpret_cast<const char*>(&element), sizeof(element), bytes);
    }
  });
  return array;
}

std::vector<double> Array::Doubles() const {
  std::vector<double> values(length());
  WithType(type_, [&](auto element) {
    const char* bytes = bytes_.data();
    for (double& value : values) {
      std::memcpy(&element, std::exchange(bytes, bytes + sizeof(element)), sizeof(element));
      value = static_cast<double>(element);
    }
  });
  return values;
}

double Array::Converted(size_t index) const { return LoadElement<double>(type_, BytesAt(index).data()); }
Number Array::Exact(size_t index) const { return LoadElement<Number>(type_, BytesAt(index).data()); }

std::string Array::TextAt(size_t index) const {
  if (!IsFloat(type_)) return fmt::format("{:.0f}", Exact(index));
  if (std::isnan(At(index))) return "nan";
  if (type_ == ElementType::kDouble) return fmt::format("{}", At(index));
  return fmt::format("{}", static_cast<float>(At(index)));
}

void Array::Set(size_t index, Number value) {
  WithType(type_, [&](auto element) {
    element = static_cast<decltype(element)>(value);
    std::memcpy(&bytes_[index * sizeof(element)], &element, sizeof(element));
  });
}

void Array::SetBits(size_t index, uint64_t bits) {
  WithType(type_,
           [&](auto element) { std::memcpy(&bytes_[index * sizeof(element)], &bits, sizeof(element)); });
}

void Array::SetAll(Number value) {
  if (bytes_.empty()) return;
  Set(0, value);
  RepeatFirst();
}

void Array::SetAllBits(uint64_t bits) {
  if (bytes_.empty()) return;
  SetBits(0, bits);
  RepeatFirst();
}

void Array::RepeatFirst() {
  for (size_t done = element_bytes_; done < bytes_.size(); done *= 2) {
    std::memcpy(&bytes_[done], bytes_.data(), std::min(done, bytes_.size() - done));
  }
}

Array Array::As(ElementType type) const {
  if (type == type_) return *this;
  if (IsFloat(type_) && IsFloat(type)) return FromDoubles(type, Doubles());
  Array converted(type, length());
  for (size_t i = 0, count = length(); i < count; ++i) converted.Set(i, Exact(i));
  return converted;
}

std::optional<size_t> Array::FirstMisfit(ElementType type) const {
  for (size_t i = 0, count = type == type_ ? 0 : length(); i < count; ++i) {
    if (!CanHold(type, Exact(i))) return i;
  }
  return std::nullopt;
}

double RoundedTo(ElementType type, double value) {
  if (!IsFloat(type)) return value;
  return WithType(type,
                  [&](auto element) { return static_cast<double>(static_cast<decltype(element)>(value)); });
}

}  // namespace kernelgraph::kernels
