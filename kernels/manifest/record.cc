#include "kernels/manifest/record.h"

#include <algorithm>
#include <bit>
#include <set>

#include "base/status.h"
#include "base/strings.h"
#include "kernels/manifest/expression.h"
#include "kernels/signature/tokens.h"

namespace kernelgraph::kernels {
namespace {

constexpr size_t kMaxRecords = 64;
constexpr size_t kMaxFields = 256;
constexpr size_t kMaxRecordBytes = 65'536;

Record RecordOfNumber(ElementType element) {
  return {
      .fields = {{"", element, {}, {0}}}, .size_bytes = SizeOf(element), .alignment_bytes = SizeOf(element)};
}

// OpenCL pads three lanes to four, and aligns for the whole. CUDA does neither beyond 16 bytes.
Record RecordOfVector(VectorType vector, bool is_of_opencl) {
  constexpr size_t kMostInCuda = 16;
  Record record;
  record.Append("", RecordOfNumber(vector.element), vector.lanes, /*is_packed=*/false);
  if (is_of_opencl) {
    record.alignment_bytes = std::bit_ceil(record.size_bytes);
  } else if (vector.lanes != 3) {
    record.alignment_bytes = std::min(record.size_bytes, kMostInCuda);
  }
  record.Close();
  return record;
}

absl::StatusOr<std::optional<size_t>> ReadCount(const YamlNode& field, size_t bytes_each) {
  const YamlNode* node = field.Get("count");
  if (node == nullptr) return std::nullopt;
  KG_ASSIGN_OR_RETURN(const std::string text, node->AsText());
  KG_ASSIGN_OR_RETURN(const Expression count, Expression::Parse(text, {}, node->ProblemHere("")));
  KG_ASSIGN_OR_RETURN(const size_t value, count.EvaluateAtLeast(1, {}));
  if (value <= kMaxRecordBytes / bytes_each) return value;
  return node->ErrorHere("a record has at most {}", Counted(kMaxRecordBytes, "byte"));
}

}  // namespace

void Record::Append(const std::string& member, const Record& type, std::optional<size_t> count,
                    bool is_packed) {
  const size_t alignment = is_packed ? 1 : type.alignment_bytes;
  const size_t start = AlignedTo(alignment, size_bytes);
  for (const Field& inner : type.fields) {
    Field& field = fields.emplace_back(
        Field{inner.name.empty() ? member : member + "." + inner.name, inner.element, inner.extents});
    if (count) field.extents.insert(field.extents.begin(), *count);
    for (size_t i = 0; i < count.value_or(1); ++i) {
      for (const size_t offset : inner.offsets) field.offsets.push_back(start + i * type.size_bytes + offset);
    }
  }
  size_bytes = start + count.value_or(1) * type.size_bytes;
  alignment_bytes = std::max(alignment_bytes, alignment);
}

void Record::Close() { size_bytes = AlignedTo(alignment_bytes, size_bytes); }

void Record::Describe(ParameterType& type) const {
  type.record_bytes = size_bytes;
  if (type.is_pointer()) return;
  type.record_alignment = alignment_bytes;
  for (const Field& field : fields) {
    for (const size_t offset : field.offsets) type.members.emplace_back(field.element, offset);
  }
  std::ranges::sort(type.members, {}, [](const auto& member) { return member.second; });
}

absl::StatusOr<Types> Types::Read(const YamlNode& root) {
  Types types;
  types.is_of_opencl_ = root.Get("opencl") != nullptr;
  KG_ASSIGN_OR_RETURN(const std::vector<std::string> packed, root.GetTexts("packed"));
  if (const YamlNode* records = root.Get("records")) {
    KG_RETURN_IF_ERROR(records->ExpectMap());
    if (records->children().size() > kMaxRecords)
      return records->ErrorHere("more than {} records", kMaxRecords);
    for (const YamlNode& node : records->children()) {
      if (!IsIdentifier(node.key()) || !ParameterType{node.key()}.is_record())
        return node.ErrorHere("a record's name has to be a C identifier that no other type has");
      KG_ASSIGN_OR_RETURN(Item item, types.ReadRecord(node, std::ranges::count(packed, node.key()) > 0));
      types.records_[node.key()] = std::move(item);
    }
  }
  for (const std::string& name : packed) {
    if (!types.records_.contains(name))
      return root.Get("packed")->ErrorHere("there is no record {}", Quoted(name));
  }
  return types;
}

absl::StatusOr<Types::Item> Types::ReadRecord(const YamlNode& node, bool is_packed) const {
  KG_RETURN_IF_ERROR(node.ExpectList());
  if (node.children().empty()) return node.ErrorHere("a record needs a field");
  Record record{.name = node.key(), .place = node.ProblemHere("")};
  Item item;
  std::set<std::string> names;
  for (const YamlNode& field : node.children()) {
    KG_RETURN_IF_ERROR(
        field.ExpectKeys({"name", "type", "count", "value", "fill", "nonfinite", "tolerance"}));
    KG_ASSIGN_OR_RETURN(const std::string name, ReadIdentifier(field, "a field"));
    if (!names.insert(name).second) return field.ErrorHere("two fields are called `{}`", name);
    KG_ASSIGN_OR_RETURN(const std::string spelling, field.RequireText("type"));
    const ParameterType type = ParameterType::Parse(spelling);
    if (type.is_pointer())
      return field.ErrorHere("a record holds no pointers; such a kernel needs a `library`");
    KG_ASSIGN_OR_RETURN(Item inner, Find(type.base, *field.Get("type")));
    if (inner.field_nodes.empty()) {
      inner.field_nodes = {&field};
    } else if (field.children().size() > (field.Get("count") != nullptr ? 3 : 2)) {
      return field.ErrorHere("a field that is a record takes only a `count`; its own fields have the rest");
    }
    const Record member = inner.record == nullptr ? RecordOfNumber(inner.element) : *inner.record;
    KG_ASSIGN_OR_RETURN(const std::optional<size_t> count, ReadCount(field, member.size_bytes));
    record.Append(name, member, count, is_packed);
    item.field_nodes.insert(item.field_nodes.end(), inner.field_nodes.begin(), inner.field_nodes.end());
    if (record.size_bytes > kMaxRecordBytes || record.fields.size() > kMaxFields)
      return field.ErrorHere("a record has at most {} and {}", Counted(kMaxFields, "field"),
                             Counted(kMaxRecordBytes, "byte"));
  }
  record.Close();
  item.alignment_bytes = record.alignment_bytes;
  item.record = std::make_shared<Record>(std::move(record));
  return item;
}

absl::StatusOr<Types::Item> Types::Find(std::string_view name, const YamlNode& place) const {
  if (const std::optional<ElementType> element = ParseElementType(name))
    return Item{*element, SizeOf(*element)};
  if (const std::optional<VectorType> vector = ParseVectorType(name)) {
    const auto record = std::make_shared<Record>(RecordOfVector(*vector, is_of_opencl_));
    return Item{vector->element, record->alignment_bytes, record};
  }
  constexpr std::string_view kKeyword = "struct ";
  const auto found = records_.find(name.substr(name.starts_with(kKeyword) ? kKeyword.size() : 0));
  if (found != records_.end()) return found->second;
  return place.ErrorHere(
      "unknown type {}; expected an integer of 8 to 64 bits, bool, fp8_e4m3, fp8_e5m2, half, bfloat16, "
      "float, "
      "double, a vector of those, or a record that stands earlier under `records`",
      Quoted(place.text()));
}

absl::StatusOr<std::string> ReadIdentifier(const YamlNode& node, std::string_view what) {
  KG_ASSIGN_OR_RETURN(std::string name, node.RequireText("name"));
  if (IsIdentifier(name)) return name;
  return node.Get("name")->ErrorHere("{}'s name has to be a C identifier", what);
}

}  // namespace kernelgraph::kernels
