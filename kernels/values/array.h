#pragma once

#include <cstring>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/values/element_type.h"

namespace kernelgraph::kernels {

// Numbers of one type, laid out as a kernel sees them. A scalar is an array of one.
class Array {
 public:
  Array() = default;
  // All zero.
  Array(ElementType type, size_t length);
  static Array FromBytes(ElementType type, std::string bytes);
  // As by Set().
  static Array FromDoubles(ElementType type, std::span<const double> values);

  ElementType type() const { return type_; }
  size_t length() const { return bytes_.size() / element_bytes_; }
  const std::string& bytes() const& { return bytes_; }
  std::string bytes() && { return std::move(bytes_); }
  std::string_view BytesAt(size_t index) const { return {&bytes_[index * element_bytes_], element_bytes_}; }

  // Rounds a 64-bit integer; Exact() does not.
  double At(size_t index) const {
    if (type_ != ElementType::kFloat) return Converted(index);
    float value = 0;
    std::memcpy(&value, &bytes_[index * sizeof(value)], sizeof(value));
    return value;
  }
  Number Exact(size_t index) const;
  // All elements, as by At().
  std::vector<double> Doubles() const;
  // The shortest text that identifies the element among the values of its type.
  std::string TextAt(size_t index) const;

  // A float is rounded to the nearest, and overflows to an infinity; one of 8 bits saturates. An integer has
  // to fit.
  void Set(size_t index, Number value);
  // Stores the low bits of `bits`.
  void SetBits(size_t index, uint64_t bits);
  bool HasBits(size_t index, uint64_t bits) const {
    const std::string_view own = BytesAt(index);
    return own == std::string_view(reinterpret_cast<const char*>(&bits), own.size());
  }
  void SetAll(Number value);
  void SetAllBits(uint64_t bits);

  // The same values in another type, as by Set().
  Array As(ElementType type) const;
  // The index of the first element that `type` cannot hold, if there is one.
  std::optional<size_t> FirstMisfit(ElementType type) const;

 private:
  double Converted(size_t index) const;
  void RepeatFirst();

  ElementType type_ = ElementType::kUint8;
  size_t element_bytes_ = 1;
  std::string bytes_;
};

// The value of `type` that is nearest to `value`.
double RoundedTo(ElementType type, double value);

}  // namespace kernelgraph::kernels
