// A function's parameters, as a manifest promises them or as a source declares them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/values/element_type.h"

namespace kernelgraph::kernels {

// What is left of a type once all that makes no difference to a caller is dropped.
struct ParameterType {
  std::string base;  // as spelled, without qualifiers: "unsigned char", "real"
  int pointer_depth = 0;
  bool is_const = false;  // of what it points to; never set for a scalar
  bool is_local = false;  // an OpenCL __local pointer
  // Of a base that is a struct, or a vector that is passed by value; 0 where it is not known.
  size_t record_bytes = 0;
  // Of one that a manifest passes by value: its alignment, and its numbers with their offsets.
  size_t record_alignment = 0;
  std::vector<std::pair<ElementType, size_t>> members;

  // Any text is taken; element() tells whether it named a known type.
  static ParameterType Parse(std::string_view text);

  std::optional<ElementType> element() const { return ParseElementType(base); }
  std::optional<VectorType> vector() const { return ParseVectorType(base); }
  bool is_void() const { return base == "void"; }
  // Or any other type that is not known by its name.
  bool is_record() const { return !element() && !vector() && !is_void(); }
  bool is_pointer() const { return pointer_depth > 0; }
  std::string ToString() const;
};

struct SignatureParameter {
  std::string name;  // empty where it is not known
  ParameterType type;
  // PTX and cubins tell only this, and leave `type` empty.
  size_t size_bytes = 0;
};

using Signature = std::vector<SignatureParameter>;

// "const float* x, int n".
std::string ToString(const Signature& signature);

// The first difference between the two, in words; nothing if they agree. A manifest may promise a `const`
// that the function lacks, since each launch shows whether it holds. Records go by their sizes alone.
std::optional<std::string> FirstDifference(const Signature& promised, const Signature& declared);

// For a ParameterType::record_bytes that is only known to differ from the promised one.
inline constexpr size_t kOtherRecordBytes = SIZE_MAX;

// Of two that have no difference: the first parameter with a record of another size, and that in words.
struct RecordMisfit {
  size_t parameter;
  std::string text;
};
std::optional<RecordMisfit> FirstRecordMisfit(const Signature& promised, const Signature& declared);

}  // namespace kernelgraph::kernels
