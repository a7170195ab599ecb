#include "kernels/draft/reflected_types.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <optional>

#include "kernels/manifest/record.h"

namespace kernelgraph::kernels {
namespace {

// A type by the name, and with the alignment, that it has in a manifest.
struct Named {
  std::string name;
  size_t alignment_bytes = 1;
};

struct Member {
  SourceRecord::Field field;
  size_t offset = 0;
  size_t size_bytes = 0;
  size_t alignment_bytes = 1;
};

// Its alignment, if C would put the members there.
std::optional<size_t> AlignmentIfPlain(const std::vector<Member>& members, size_t size_bytes) {
  size_t end = 0;
  size_t alignment = 1;
  for (const Member& member : members) {
    if (member.offset != AlignedTo(member.alignment_bytes, end)) return std::nullopt;
    end = member.offset + member.size_bytes;
    alignment = std::max(alignment, member.alignment_bytes);
  }
  return AlignedTo(alignment, end) == size_bytes ? std::optional(alignment) : std::nullopt;
}

// What lies between them is a union, a base, bit-fields or padding.
std::vector<SourceRecord::Field> WithBytesBetween(const std::vector<Member>& members, size_t size_bytes) {
  std::vector<SourceRecord::Field> fields;
  size_t end = 0;
  const auto fill_to = [&](size_t offset) {
    if (offset > end) fields.push_back({fmt::format("bytes_at_{}", end), "uint8_t", offset - end});
  };
  for (const Member& member : members) {
    fill_to(member.offset);
    fields.push_back(member.field);
    end = member.offset + member.size_bytes;
  }
  fill_to(size_bytes);
  return fields;
}

class TypeReader {
 public:
  TypeReader(const Libclang& clang, std::vector<SourceRecord>& records) : clang_(clang), records_(records) {}

  SourceParameter ReadParameter(CXCursor cursor) {
    const CXType written = clang_.clang_getCursorType(cursor);
    SourceParameter parameter{clang_.Take(clang_.clang_getCursorSpelling(cursor)), Parsed(written)};
    CXType item = clang_.clang_getCanonicalType(written);
    ParameterType type = Parsed(item);
    const bool is_array = item.kind == CXType_IncompleteArray || item.kind == CXType_ConstantArray;
    type.pointer_depth = is_array ? 1 : 0;
    if (is_array) item = clang_.clang_getElementType(item);
    for (; item.kind == CXType_Pointer; ++type.pointer_depth) item = clang_.clang_getPointeeType(item);
    const std::optional<Named> named =
        clang_.clang_isInvalidDeclaration(cursor) == 0 && type.pointer_depth <= 2 ? Name(item) : std::nullopt;
    if (!named) return parameter;
    // A name such as `size_t` says more than what it stands for.
    const bool is_alias =
        parameter.type.element() && parameter.type.element() == ParseElementType(named->name);
    type.base = is_alias ? parameter.type.base : named->name;
    const auto alignment = clang_.clang_Type_getAlignOf(item);
    if (type.is_pointer() && type.is_record() && std::cmp_greater(alignment, named->alignment_bytes))
      parameter.alignment_bytes = alignment;
    parameter.type = type;
    parameter.is_known = true;
    return parameter;
  }

 private:
  ParameterType Parsed(CXType type) const {
    return ParameterType::Parse(clang_.Take(clang_.clang_getTypeSpelling(type)));
  }

  // Of a canonical type. Nothing if no manifest could describe it.
  std::optional<Named> Name(CXType type) {
    ParameterType parsed = Parsed(type);
    if (type.kind == CXType_Void) return Named{"void"};
    if (clang_.clang_Type_getSizeOf(type) <= 0) return std::nullopt;
    if (type.kind == CXType_ExtVector) {
      RE2::Replace(&parsed.base, "^unsigned ", "u");
      parsed.base += std::to_string(clang_.clang_getNumElements(type));
    }
    if (!parsed.is_record())
      return Named{parsed.base, static_cast<size_t>(clang_.clang_Type_getAlignOf(type))};
    if (type.kind != CXType_Record && type.kind != CXType_Enum) return std::nullopt;
    if (const auto known = named_.find(parsed.base); known != named_.end()) return known->second;
    return named_[parsed.base] = AddRecord(parsed.base, type);
  }

  Named AddRecord(std::string name, CXType type) {
    const auto size_bytes = static_cast<size_t>(clang_.clang_Type_getSizeOf(type));
    const std::vector<Member> members = MembersOf(type);
    RE2::Replace(&name, R"(^.*\( ?(unnamed|anonymous) (\w+ )?at\b.*|^(struct|union|enum) )", "");
    RE2::GlobalReplace(&name, R"(\W+)", "_");
    RE2::GlobalReplace(&name, "^_+|_+$", "");
    if (name.empty() || std::ranges::count(records_, name, &SourceRecord::name) > 0)
      name += fmt::format("record_{}", records_.size());
    const std::optional<size_t> alignment = AlignmentIfPlain(members, size_bytes);
    SourceRecord& record = records_.emplace_back(SourceRecord{name, {}, !alignment && !members.empty()});
    if (!alignment) record.fields = WithBytesBetween(members, size_bytes);
    for (size_t i = 0; alignment && i < members.size(); ++i) record.fields.push_back(members[i].field);
    return {name, alignment.value_or(1)};
  }

  std::vector<Member> MembersOf(CXType type) {
    const CXCursor declaration = clang_.clang_getTypeDeclaration(type);
    std::vector<Member> members;
    const auto add = [&](const std::string& name, CXType own, size_t offset) {
      if (std::optional<Member> member = ReadMember(name, clang_.clang_getCanonicalType(own), offset))
        members.push_back(*std::move(member));
    };
    if (type.kind == CXType_Enum) add("value", clang_.clang_getEnumDeclIntegerType(declaration), 0);
    if (type.kind == CXType_Enum || declaration.kind == CXCursor_UnionDecl) return members;
    for (const CXCursor field : clang_.FieldsOf(type)) {
      const auto bits = clang_.clang_Cursor_getOffsetOfField(field);
      if (bits >= 0 && clang_.clang_Cursor_isBitField(field) == 0)
        add(clang_.Take(clang_.clang_getCursorSpelling(field)), clang_.clang_getCursorType(field), bits / 8);
    }
    return members;
  }

  std::optional<Member> ReadMember(const std::string& name, CXType type, size_t offset) {
    const auto size_bytes = clang_.clang_Type_getSizeOf(type);
    if (size_bytes <= 0) return std::nullopt;
    Member member{{RE2::FullMatch(name, R"(\w+)") ? name : fmt::format("member_at_{}", offset)},
                  offset,
                  static_cast<size_t>(size_bytes)};
    for (; type.kind == CXType_ConstantArray; type = clang_.clang_getElementType(type))
      member.field.count = std::max<size_t>(member.field.count, 1) * clang_.clang_getNumElements(type);
    if (type.kind == CXType_Enum) {
      type = clang_.clang_getCanonicalType(
          clang_.clang_getEnumDeclIntegerType(clang_.clang_getTypeDeclaration(type)));
    }
    member.field.is_pointer = type.kind == CXType_Pointer;
    const std::optional<Named> named =
        member.field.is_pointer ? Named{"uint64_t", sizeof(uint64_t)} : Name(type);
    if (!named) return std::nullopt;
    member.field.type = named->name;
    member.alignment_bytes = named->alignment_bytes;
    return member;
  }

  const Libclang& clang_;
  std::vector<SourceRecord>& records_;
  std::map<std::string, Named> named_;  // by their spelling in the source
};

}  // namespace

void ReflectParameters(const Libclang& clang, CXCursor function, SourceKernel& kernel) {
  kernel.parameters.clear();
  kernel.records.clear();
  TypeReader reader(clang, kernel.records);
  for (int i = 0; i < clang.clang_Cursor_getNumArguments(function); ++i)
    kernel.parameters.push_back(reader.ReadParameter(clang.clang_Cursor_getArgument(function, i)));
}

}  // namespace kernelgraph::kernels
