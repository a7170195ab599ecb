#include "kernels/values/element_type.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <vector>

#include "base/strings.h"

namespace kernelgraph::kernels {
namespace {

struct TypeTraits {
  std::string_view name;
  size_t size_bytes;
  Number lowest;
  Number highest;
  std::string_view other_names;  // each with its words in alphabetical order
  int fraction_bits = 0;
  int least_exponent = 0;
};

constexpr Number kHighestBfloat16 = 0x1.FEp127;
constexpr Number kHighestFloat = std::numeric_limits<float>::max();
constexpr Number kHighestDouble = std::numeric_limits<double>::max();

// `long` has 64 bits in OpenCL, and in C and CUDA on Linux.
constexpr std::array<TypeTraits, 15> kTraits = {{
    {"int8_t", 1, INT8_MIN, INT8_MAX, "char,char signed"},
    {"uint8_t", 1, 0, UINT8_MAX, "uchar,char unsigned"},
    {"int16_t", 2, INT16_MIN, INT16_MAX, "short,int short,short signed,int short signed"},
    {"uint16_t", 2, 0, UINT16_MAX, "ushort,short unsigned,int short unsigned"},
    {"int32_t", 4, INT32_MIN, INT32_MAX, "int,signed,int signed"},
    {"uint32_t", 4, 0, UINT32_MAX, "uint,unsigned,int unsigned"},
    {"int64_t", 8, INT64_MIN, INT64_MAX,
     "long,int long,long signed,int long signed,long long,int long long,long long signed,"
     "int long long signed,ptrdiff_t,ssize_t,intptr_t"},
    {"uint64_t", 8, 0, UINT64_MAX,
     "ulong,long unsigned,int long unsigned,long long unsigned,int long long unsigned,size_t,uintptr_t"},
    {"bool", 1, 0, 1, "_Bool"},
    {"fp8_e4m3", 1, -448, 448, "__nv_fp8_e4m3", 3, -6},
    {"fp8_e5m2", 1, -57344, 57344, "__nv_fp8_e5m2", 2, -14},
    {"half", 2, -65504, 65504, "__half,__nv_half,nv_half,_Float16", 10, -14},
    {"bfloat16", 2, -kHighestBfloat16, kHighestBfloat16, "__nv_bfloat16,nv_bfloat16", 7, -126},
    {"float", 4, -kHighestFloat, kHighestFloat, "float", 23, -126},
    {"double", 8, -kHighestDouble, kHighestDouble, "double", 52, -1022},
}};

const TypeTraits& TraitsOf(ElementType type) { return kTraits[static_cast<size_t>(type)]; }

}  // namespace

std::string_view NameOf(ElementType type) { return TraitsOf(type).name; }
size_t SizeOf(ElementType type) { return TraitsOf(type).size_bytes; }
Number LowestOf(ElementType type) { return TraitsOf(type).lowest; }
Number HighestOf(ElementType type) { return TraitsOf(type).highest; }

bool CanHold(ElementType type, Number value) {
  if (!std::isfinite(value)) return IsFloat(type) && (std::isnan(value) || type != ElementType::kFp8E4m3);
  return value >= LowestOf(type) && value <= HighestOf(type) && (IsFloat(type) || value == std::trunc(value));
}

double UlpOf(ElementType type, double value) {
  if (!IsFloat(type)) return 1;
  const TypeTraits& traits = TraitsOf(type);
  return std::ldexp(1.0, std::max(std::ilogb(value), traits.least_exponent) - traits.fraction_bits);
}

ElementType ReferenceTypeOf(ElementType type) {
  return IsFloat(type) && SizeOf(type) < sizeof(float) ? ElementType::kFloat : type;
}

std::optional<ElementType> ParseElementType(std::string_view spelling) {
  for (const std::string_view scope : {"std::", "::std::", "cuda::std::", "::cuda::std::"}) {
    if (spelling.starts_with(scope)) spelling.remove_prefix(scope.size());
  }
  std::vector<std::string> words = Words(spelling);
  std::ranges::sort(words);
  const std::string sorted = Join(words, " ");
  for (size_t i = 0; i < kTraits.size(); ++i) {
    const std::vector<std::string_view> others = Split(kTraits[i].other_names, ',');
    if (sorted == kTraits[i].name || std::ranges::count(others, sorted) > 0)
      return static_cast<ElementType>(i);
  }
  return std::nullopt;
}

std::optional<VectorType> ParseVectorType(std::string_view spelling) {
  static const RE2 form(
      R"((u?(?:char|short|int|long)|(?:__|__nv_|nv_)?(?:half|bfloat16|fp8)|float|double)(?:long|x)?)"
      R"((2|3|4|8|16)(_e4m3|_e5m2)?)");
  std::string name;
  std::string format;
  size_t lanes = 0;
  if (!RE2::FullMatch(spelling, form, &name, &lanes, &format)) return std::nullopt;
  const std::optional<ElementType> element = ParseElementType(name + format);
  return element ? std::optional(VectorType{*element, lanes}) : std::nullopt;
}

}  // namespace kernelgraph::kernels
