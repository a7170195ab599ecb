#include "kernels/signature/signature.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/strings.h"
#include "kernels/signature/tokens.h"

namespace kernelgraph::kernels {
namespace {

constexpr auto kIdleQualifiers = std::to_array<std::string_view>(
    {"restrict", "__restrict", "__restrict__", "volatile", "register", "global", "__global", "private",
     "__private", "generic", "__generic", "__grid_constant__"});

bool FitsArgument(const ParameterType& type, size_t size_bytes) {
  if (type.is_pointer()) return size_bytes == sizeof(void*);
  return type.is_record() || size_bytes == (type.vector() ? type.record_bytes : SizeOf(*type.element()));
}

bool SameType(const ParameterType& promised, const ParameterType& declared) {
  return promised.element() == declared.element() && promised.vector() == declared.vector() &&
         promised.is_void() == declared.is_void() && promised.pointer_depth == declared.pointer_depth &&
         (promised.is_const || !declared.is_const) && promised.is_local == declared.is_local;
}

std::string SpellParameter(const SignatureParameter& parameter) {
  if (parameter.size_bytes > 0) return Counted(parameter.size_bytes, "byte");
  return parameter.type.ToString() + (parameter.name.empty() ? "" : " " + parameter.name);
}

bool Agree(const SignatureParameter& promised, const SignatureParameter& declared) {
  if (declared.size_bytes > 0) return FitsArgument(promised.type, declared.size_bytes);
  return SameType(promised.type, declared.type) && (declared.name.empty() || declared.name == promised.name);
}

}  // namespace

ParameterType ParameterType::Parse(std::string_view text) {
  ParameterType type;
  for (const std::string& word : WithoutAttributes(Tokenize(text).code)) {
    if (word == "*") {
      ++type.pointer_depth;
    } else if (word == "const" || word == "constant" || word == "__constant") {
      type.is_const |= type.pointer_depth == 0;
    } else if (word == "local" || word == "__local") {
      type.is_local = true;
    } else if (std::ranges::count(kIdleQualifiers, word) == 0) {
      if (!type.base.empty() && IsIdentifier(word) && !type.base.ends_with(':') && !type.base.ends_with('<'))
        type.base += ' ';
      type.base += word;
    }
  }
  type.is_const &= type.is_pointer();
  return type;
}

std::string ParameterType::ToString() const {
  return fmt::format("{}{}{}{}", is_local ? "__local " : "", is_const ? "const " : "", base,
                     std::string(pointer_depth, '*'));
}

std::string ToString(const Signature& signature) {
  std::vector<std::string> texts;
  std::ranges::transform(signature, std::back_inserter(texts), SpellParameter);
  return Join(texts, ", ");
}

std::optional<std::string> FirstDifference(const Signature& promised, const Signature& declared) {
  if (promised.size() != declared.size()) {
    return fmt::format("it takes {}, not {}", Counted(declared.size(), "parameter"), promised.size());
  }
  for (size_t i = 0; i < promised.size(); ++i) {
    if (Agree(promised[i], declared[i])) continue;
    return fmt::format("parameter {} is `{}`, not `{}`", i + 1, SpellParameter(declared[i]),
                       SpellParameter(promised[i]));
  }
  return std::nullopt;
}

std::optional<RecordMisfit> FirstRecordMisfit(const Signature& promised, const Signature& declared) {
  for (size_t i = 0; i < promised.size(); ++i) {
    const ParameterType& type = promised[i].type;
    const size_t bytes =
        std::max(declared[i].type.record_bytes, type.is_pointer() ? 0 : declared[i].size_bytes);
    if (!type.is_record() || bytes == 0 || bytes == type.record_bytes) continue;
    return RecordMisfit{i, fmt::format("the record `{}` has {}, but the struct of `{}` has {}", type.base,
                                       Counted(type.record_bytes, "byte"), promised[i].name,
                                       bytes == kOtherRecordBytes ? "another size" : std::to_string(bytes))};
  }
  return std::nullopt;
}

}  // namespace kernelgraph::kernels
