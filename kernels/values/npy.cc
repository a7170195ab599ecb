#include "kernels/values/npy.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "base/numbers.h"
#include "base/status.h"
#include "base/strings.h"

namespace kernelgraph::kernels {
namespace {

constexpr std::string_view kNpyMagic = "\x93NUMPY";

// In the order of ElementType. NumPy has no fp8 or bfloat16.
constexpr std::array<std::string_view, 15> kNpyCodes = {"i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8",
                                                        "b1", "",   "",   "f2", "",   "f4", "f8"};

struct NpyShape {
  uint64_t length = 1;
  int long_axes = 0;
  std::vector<int64_t> extents;
};

absl::StatusOr<NpyShape> ParseNpyShape(std::string_view text) {
  NpyShape shape;
  for (const std::string_view piece : Split(text, ',')) {
    if (Trim(piece).empty()) continue;
    const std::optional<int64_t> extent = ParseInteger(Trim(piece));
    if (!extent || *extent < 0 || __builtin_mul_overflow(shape.length, *extent, &shape.length)) {
      return InvalidArgument("has the impossible shape {}", Quoted(text));
    }
    if (*extent > 1) ++shape.long_axes;
    shape.extents.push_back(*extent);
  }
  return shape;
}

}  // namespace

absl::StatusOr<NpyArray> ParseNpy(std::string_view bytes) {
  if (bytes.size() < 12 || !bytes.starts_with(kNpyMagic)) return InvalidArgument("is not a .npy file");
  const size_t size_width = bytes[6] == 1 ? 2 : 4;
  uint32_t header_size = 0;
  std::memcpy(&header_size, &bytes[8], size_width);
  bytes.remove_prefix(8 + size_width);
  const std::string header(bytes.substr(0, header_size));
  bytes.remove_prefix(header.size());

  std::string byte_order;
  std::string code;
  std::string fortran_order;
  std::string extents;
  if (!RE2::PartialMatch(header, R"('descr'\s*:\s*'([<>|=])(\w+)')", &byte_order, &code) ||
      !RE2::PartialMatch(header, R"('fortran_order'\s*:\s*(True|False))", &fortran_order) ||
      !RE2::PartialMatch(header, R"('shape'\s*:\s*\(([^)]*)\))", &extents)) {
    return InvalidArgument("does not hold a plain array of numbers");
  }
  const auto* const known = std::ranges::find(kNpyCodes, code);
  if (known == kNpyCodes.end() || byte_order == ">") {
    return InvalidArgument("has the type {}{}; save little-endian integers or floats", byte_order, code);
  }
  const auto type = static_cast<ElementType>(known - kNpyCodes.begin());
  KG_ASSIGN_OR_RETURN(const NpyShape shape, ParseNpyShape(extents));
  if (fortran_order == "True" && shape.long_axes > 1) {
    return InvalidArgument("is in Fortran order; save numpy.ascontiguousarray() of it");
  }
  if (bytes.size() % SizeOf(type) != 0 || bytes.size() / SizeOf(type) != shape.length) {
    return InvalidArgument("should hold {} but has {} of data", Counted(shape.length, "element"),
                           Counted(bytes.size(), "byte"));
  }
  return NpyArray{Array::FromBytes(type, std::string(bytes)), shape.extents};
}

std::string WriteNpy(const Array& values, std::span<const int64_t> shape) {
  constexpr size_t kPrefixBytes = 10;
  constexpr size_t kDataAlignment = 64;
  std::string header = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': {}, }}",
                                   NpyTypeOf(values.type()), NpyShapeText(shape));
  header.append(kDataAlignment - 1 - (kPrefixBytes + header.size()) % kDataAlignment, ' ').append("\n");
  std::string bytes(kNpyMagic);
  bytes.append({1, 0, static_cast<char>(header.size() % 256), static_cast<char>(header.size() / 256)});
  bytes.append(header).append(values.bytes());
  return bytes;
}

std::string NpyTypeOf(ElementType type) {
  return fmt::format("{}{}", SizeOf(type) == 1 ? '|' : '<', kNpyCodes[static_cast<size_t>(type)]);
}

std::string NpyShapeText(std::span<const int64_t> shape) {
  std::vector<std::string> extents;
  for (const int64_t extent : shape) extents.push_back(std::to_string(extent));
  return fmt::format("({}{})", Join(extents, ", "), shape.size() == 1 ? "," : "");
}

}  // namespace kernelgraph::kernels
