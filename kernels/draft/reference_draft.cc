#include "kernels/draft/reference_draft.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/strings.h"
#include "kernels/probe/staging.h"

namespace kernelgraph::kernels {
namespace {

bool IsContiguous(const Record::Field& field) {
  return field.offsets.back() - field.offsets.front() == (field.offsets.size() - 1) * SizeOf(field.element);
}

std::string MemberLine(const Record::Field& field) {
  std::string name = field.name.empty() ? "lanes" : field.name;
  std::ranges::replace(name, '.', '_');
  for (const size_t extent : field.extents) name += fmt::format("[{}]", extent);
  if (ReferenceTypeOf(field.element) == field.element)
    return fmt::format("  {} {};\n", NameOf(field.element), name);
  return fmt::format("  uint{}_t {};  // the bits of {}\n", 8 * SizeOf(field.element), name,
                     NameOf(field.element));
}

// The members of an array of structs interleave, so such a record is just its bytes.
std::string StructBody(const Record& record) {
  if (!std::ranges::all_of(record.fields, IsContiguous))
    return fmt::format("{{\n  uint8_t bytes[{}];\n}}", record.size_bytes);
  const bool is_packed = std::ranges::any_of(record.fields, [&](const Record::Field& field) {
    const size_t bytes = SizeOf(field.element);
    return field.offsets[0] % bytes != 0 || bytes > record.alignment_bytes;
  });
  std::string members;
  size_t end = 0;
  size_t alignment = 1;
  const auto pad_to = [&](size_t offset, size_t own_alignment) {
    if (AlignedTo(own_alignment, end) < offset)
      members += fmt::format("  uint8_t padding_at_{}[{}];\n", end, offset - end);
  };
  for (const Record::Field& field : record.fields) {
    const size_t own_alignment = is_packed ? 1 : SizeOf(field.element);
    pad_to(field.offsets[0], own_alignment);
    members += MemberLine(field);
    end = field.offsets.back() + SizeOf(field.element);
    alignment = std::max(alignment, own_alignment);
  }
  pad_to(record.size_bytes, record.alignment_bytes);
  return fmt::format("{{\n{}}}{}{}", members, is_packed ? " __attribute__((packed))" : "",
                     alignment < record.alignment_bytes
                         ? fmt::format(" __attribute__((aligned({})))", record.alignment_bytes)
                         : "");
}

}  // namespace

std::string DraftReference(const Manifest& manifest) {
  const Callee callee = Callee::Of(manifest, /*takes_local_pointers=*/false, /*is_reference=*/true);
  Signature signature = callee.SignatureIn(manifest);
  std::string structs;
  std::set<std::string> defined;
  for (size_t i = 0; i < signature.size(); ++i) {
    ParameterType& type = signature[i].type;
    if (const std::optional<ElementType> element = type.element()) type.base = NameOf(*element);
    const Record* record = manifest.parameters[callee.parameters[i]].record.get();
    if (record == nullptr || !defined.insert(type.base).second) continue;
    structs += record->name.empty()
                   ? fmt::format("{} {};\n\n", type.base, StructBody(*record))
                   : fmt::format("typedef struct {} {};\n\n", StructBody(*record), type.base);
  }
  return fmt::format(R"(#include <math.h>
#include <stdbool.h>
#include <stdint.h>

{}// It takes each pointer as what the manifest says that it holds, with 8-bit and 16-bit floats as float.
void {}_reference({}) {{
  // TODO: write every element of every output, as plainly as can be, and with sums in double.
}}
)",
                     structs, manifest.kernel, ToString(signature));
}

}  // namespace kernelgraph::kernels
