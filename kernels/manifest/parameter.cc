#include "kernels/manifest/parameter.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/status.h"
#include "base/strings.h"
#include "kernels/manifest/size_range.h"

namespace kernelgraph::kernels {
namespace {

constexpr int64_t kMaxAlignmentBytes = 4096;
constexpr size_t kMaxShapeAxes = 16;

absl::Status Forbid(const YamlNode& node, std::initializer_list<std::string_view> keys,
                    std::string_view what) {
  for (const std::string_view key : keys) {
    if (const YamlNode* value = node.Get(key)) return value->ErrorHere("{} has no `{}`", what, key);
  }
  return absl::OkStatus();
}

// `node` is the entry, or one of its record's fields.
absl::Status ReadValues(const YamlNode& node, size_t count, const SizeNames& names, Parameter& parameter) {
  KG_ASSIGN_OR_RETURN(parameter.fills, ReadFills(node, parameter.element, names));
  KG_ASSIGN_OR_RETURN(parameter.nonfinite, ReadNonfinite(node, parameter.element));
  KG_ASSIGN_OR_RETURN(parameter.values, ReadValue(node, parameter.element, count, names));
  const std::string_view own_name = Trim(node.Get("name")->text());
  if (parameter.type.is_pointer() || count > 1 || !parameter.values.empty() || !names.Has(own_name))
    return absl::OkStatus();
  KG_RETURN_IF_ERROR(Forbid(node, {"fill"}, "a scalar that is a size"));
  KG_ASSIGN_OR_RETURN(parameter.values.emplace_back(),
                      Quantity::Parse(own_name, names, node.ProblemHere(""), parameter.element));
  return absl::OkStatus();
}

absl::StatusOr<bool> ReadScratch(const YamlNode& scratch, Parameter& parameter) {
  if (scratch.text() != "kept" && scratch.text() != "reset") {
    const absl::StatusOr<bool> is_scratch = scratch.AsBoolean();
    return is_scratch.ok() ? is_scratch : scratch.ErrorHere("`scratch` is true, false, `kept` or `reset`");
  }
  if (parameter.fills.empty()) return scratch.ErrorHere("`scratch: {}` needs a `fill`", scratch.text());
  parameter.upkeep = scratch.text() == "kept" ? Upkeep::kKept : Upkeep::kReset;
  return true;
}

absl::StatusOr<Role> ReadPointerRole(const YamlNode& node, Parameter& parameter) {
  if (const YamlNode* only = node.Get("reference_only")) {
    KG_ASSIGN_OR_RETURN(const bool is_reference_only, only->AsBoolean());
    if (is_reference_only) {
      if (parameter.type.is_const || parameter.type.is_local)
        return only->ErrorHere("the reference has to write this buffer, so it cannot be const or __local");
      KG_RETURN_IF_ERROR(Forbid(node, {"fill", "nonfinite", "nullable", "align", "scratch"},
                                "a buffer that only the reference writes"));
      return Role::kReferenceOnly;
    }
  }
  if (parameter.type.is_local) {
    KG_RETURN_IF_ERROR(Forbid(node,
                              {"fill", "nonfinite", "nullable", "align", "scratch", "tolerance", "strides"},
                              "a __local pointer"));
    return Role::kLocal;
  }
  if (parameter.type.is_const) {
    KG_RETURN_IF_ERROR(Forbid(node, {"scratch", "tolerance"}, "an input"));
    return Role::kInput;
  }
  if (parameter.fills.empty())
    KG_RETURN_IF_ERROR(Forbid(node, {"nonfinite"}, "a buffer that is only written"));
  if (const YamlNode* scratch = node.Get("scratch")) {
    KG_ASSIGN_OR_RETURN(const bool is_scratch, ReadScratch(*scratch, parameter));
    if (is_scratch) {
      KG_RETURN_IF_ERROR(Forbid(node, {"tolerance"}, "a scratch buffer"));
      return Role::kScratch;
    }
  }
  return parameter.fills.empty() ? Role::kOutput : Role::kInOut;
}

absl::StatusOr<std::vector<Expression>> ReadExpressions(const YamlNode& node, const SizeNames& names) {
  if (node.AsItems().empty() || node.AsItems().size() > kMaxShapeAxes)
    return node.ErrorHere("a shape has 1 to {} axes", kMaxShapeAxes);
  std::vector<Expression> axes;
  for (const YamlNode& axis : node.AsItems()) {
    KG_ASSIGN_OR_RETURN(axes.emplace_back(), ReadExpression(axis, names));
  }
  return axes;
}

absl::StatusOr<Storage> ReadStorage(const YamlNode& node, const SizeNames& names, const ParameterType& type) {
  Storage storage;
  if (const YamlNode* shape = node.Get("shape")) {
    KG_RETURN_IF_ERROR(Forbid(node, {"length"}, "a pointer with a `shape`"));
    if (shape->AsItems().empty() && node.Get("returned") != nullptr) return Storage{{Expression(1)}};
    KG_ASSIGN_OR_RETURN(storage.axes, ReadExpressions(*shape, names));
  } else {
    KG_RETURN_IF_ERROR(Forbid(node, {"strides"}, "a pointer without a `shape`"));
    KG_ASSIGN_OR_RETURN(const YamlNode* length, node.Require("length"));
    KG_ASSIGN_OR_RETURN(storage.axes.emplace_back(), ReadExpression(*length, names));
  }
  if (const YamlNode* strides = node.Get("strides")) {
    if (strides->AsItems().size() != storage.axes.size())
      return strides->ErrorHere("expected {}, one for each axis", Counted(storage.axes.size(), "stride"));
    KG_ASSIGN_OR_RETURN(storage.strides, ReadExpressions(*strides, names));
  }
  if (type.pointer_depth == 1) {
    KG_RETURN_IF_ERROR(Forbid(node, {"count"}, "a pointer that is no `T**`"));
    return storage;
  }
  KG_RETURN_IF_ERROR(Forbid(node, {"may_alias"}, "a table of pointers"));
  KG_ASSIGN_OR_RETURN(const YamlNode* count, node.Require("count"));
  KG_ASSIGN_OR_RETURN(storage.buffers, ReadExpression(*count, names));
  return storage;
}

// From its storage, and the extents that it has within one item.
void SetShape(bool is_stated, std::span<const size_t> extents, Parameter& parameter) {
  std::vector<Expression> shape = parameter.storage.axes;
  if (parameter.storage.buffers) shape.insert(shape.begin(), *parameter.storage.buffers);
  for (const size_t extent : extents) shape.emplace_back(extent);
  if (!shape.empty()) parameter.length = Expression::Product(shape);
  if (is_stated || parameter.record != nullptr || parameter.storage.buffers)
    parameter.shape = std::move(shape);
}

absl::Status ReadTensorKeys(const YamlNode& node, Parameter& parameter) {
  if (const YamlNode* returned = node.Get("returned")) {
    KG_ASSIGN_OR_RETURN(const bool is_returned, returned->AsBoolean());
    if (is_returned) {
      if (parameter.role != Role::kOutput)
        return returned->ErrorHere(
            "what is `returned` is an output, so it has no `const`, `fill` or `scratch`");
      KG_RETURN_IF_ERROR(Forbid(node, {"strides", "nullable", "may_alias"}, "what is `returned`"));
      parameter.passing = Passing::kReturned;
    }
  }
  const YamlNode* layouts = node.Get("layouts");
  if (layouts == nullptr) return absl::OkStatus();
  KG_RETURN_IF_ERROR(Forbid(node, {"strides", "may_alias"}, "a tensor with `layouts`"));
  for (const YamlNode& item : layouts->AsItems()) {
    const auto* const name = std::ranges::find(kViewNames, Trim(item.text()));
    if (name == kViewNames.end())
      return item.ErrorHere("expected one of {}, found {}", Join(kViewNames, ", "), Quoted(item.text()));
    parameter.views.push_back(static_cast<View>(name - kViewNames.begin()));
  }
  return absl::OkStatus();
}

absl::Status ReadPointer(const YamlNode& node, const SizeNames& names, Parameter& parameter) {
  KG_ASSIGN_OR_RETURN(parameter.role, ReadPointerRole(node, parameter));
  KG_ASSIGN_OR_RETURN(parameter.storage, ReadStorage(node, names, parameter.type));
  KG_RETURN_IF_ERROR(ReadTensorKeys(node, parameter));
  if (const YamlNode* nullable = node.Get("nullable")) {
    KG_ASSIGN_OR_RETURN(parameter.is_nullable, nullable->AsBoolean());
  }
  if (parameter.role != Role::kOutput)
    KG_RETURN_IF_ERROR(Forbid(node, {"may_alias"}, "a buffer that is not only written"));
  KG_ASSIGN_OR_RETURN(parameter.may_alias, node.GetText("may_alias"));
  if (const YamlNode* align = node.Get("align")) {
    const auto bytes = static_cast<size_t>(ReadSize(*align).value_or(0));
    if (!std::has_single_bit(bytes) || bytes < parameter.alignment_bytes || bytes > kMaxAlignmentBytes) {
      return align->ErrorHere("`align` has to be a power of two from {} to {}", parameter.alignment_bytes,
                              kMaxAlignmentBytes);
    }
    parameter.alignment_bytes = bytes;
  }
  return absl::OkStatus();
}

absl::Status ReadOrder(const YamlNode& node, Parameter& parameter) {
  if (!parameter.IsCompared()) return Forbid(node, {"ranks", "order"}, "a parameter that is no output");
  if (const YamlNode* ranks = node.Get("ranks")) {
    if (IsFloat(parameter.element)) return ranks->ErrorHere("`ranks` is for an output of integer indices");
    KG_ASSIGN_OR_RETURN(parameter.ranks, ranks->AsText());
  }
  if (const YamlNode* order = node.Get("order")) {
    if (order->text() != "any") return order->ErrorHere("expected `order: any`");
    parameter.has_any_order = true;
  }
  return absl::OkStatus();
}

// An integer output is exact unless it says otherwise itself.
absl::StatusOr<Tolerance> ReadOwnTolerance(const YamlNode& node, ElementType element,
                                           const Tolerance& shared) {
  const Tolerance inherited = IsFloat(element) ? shared : Tolerance{};
  const YamlNode* stated = node.Get("tolerance");
  if (stated == nullptr) return inherited;
  KG_ASSIGN_OR_RETURN(const Tolerance own, ReadTolerance(*stated));
  Tolerance merged = own.HasElementRule() ? own : inherited;
  merged.cos = own.cos ? own.cos : inherited.cos;
  merged.maxdiff = own.maxdiff ? own.maxdiff : inherited.maxdiff;
  return merged;
}

// Sets its type and its least alignment, and gives what its items are.
absl::StatusOr<Types::Item> ReadType(const YamlNode& node, const Types& types, Parameter& parameter) {
  KG_ASSIGN_OR_RETURN(const YamlNode* stated, node.Require("type"));
  KG_ASSIGN_OR_RETURN(const std::string spelling, stated->AsText());
  ParameterType& type = parameter.type = ParameterType::Parse(spelling);
  if (type.pointer_depth > 2 || (type.is_local && type.pointer_depth != 1))
    return stated->ErrorHere("a parameter is a value, a pointer or a table of pointers, and not {}",
                             Quoted(spelling));
  Types::Item item;
  if (!type.is_void() || !type.is_pointer()) {
    KG_ASSIGN_OR_RETURN(item, types.Find(type.base, *stated));
  }
  parameter.alignment_bytes = item.alignment_bytes;
  if (item.record != nullptr && (type.is_record() || !type.is_pointer())) item.record->Describe(type);
  if (!type.is_pointer()) return item;
  const YamlNode* holds = node.Get("holds");
  if (holds == nullptr && type.is_void())
    return stated->ErrorHere("a `void*` needs `holds`: the element type or the record that it points to");
  if (holds != nullptr) {
    if (type.is_record()) return holds->ErrorHere("a pointer to a record has no `holds`");
    KG_ASSIGN_OR_RETURN(const std::string name, holds->AsText());
    KG_ASSIGN_OR_RETURN(item, types.Find(ParameterType::Parse(name).base, *holds));
    parameter.alignment_bytes = std::max(parameter.alignment_bytes, item.alignment_bytes);
  }
  // Vectors in a buffer are just its elements.
  if (item.field_nodes.empty()) item.record = nullptr;
  return item;
}

// `whole` has what the entry says. Its fill only tells that the buffer is read, or that it is zero.
absl::StatusOr<std::vector<Parameter>> FieldsOf(const Parameter& whole, const YamlNode& node,
                                                const Types::Item& item, const SizeNames& names,
                                                const Tolerance& shared) {
  KG_RETURN_IF_ERROR(Forbid(node, {"nonfinite", "ranks", "order"}, "a record, unlike its fields,"));
  const Fill::Kind kind = whole.fills.empty() ? Fill::Kind::kAny : whole.fills[0].kind;
  if (whole.fills.size() > 1 || (kind != Fill::Kind::kAny && kind != Fill::Kind::kZero))
    return node.Get("fill")->ErrorHere("records take `zero`, or `any` for the fills of their fields");
  KG_ASSIGN_OR_RETURN(const Tolerance inherited, ReadOwnTolerance(node, ElementType::kFloat, shared));
  std::vector<Parameter> fields(item.field_nodes.size(), whole);
  for (size_t i = 0; i < fields.size(); ++i) {
    const Record::Field& own = item.record->fields[i];
    Parameter& field = fields[i];
    field.name += "." + own.name;
    field.element = own.element;
    field.field = i;
    field.is_nullable &= i == 0;
    if (i > 0) field.may_alias.clear();
    SetShape(/*is_stated=*/true, own.extents, field);
    KG_ASSIGN_OR_RETURN(field.tolerance, ReadOwnTolerance(*item.field_nodes[i], own.element, inherited));
    if (!whole.IsFilled() || kind == Fill::Kind::kZero) continue;
    KG_RETURN_IF_ERROR(
        ReadValues(*item.field_nodes[i], own.extents.empty() ? 1 : own.extents.back(), names, field));
    if (field.fills.empty() && field.values.empty()) field.fills = whole.fills;
  }
  return fields;
}

}  // namespace

absl::StatusOr<Expression> ReadExpression(const YamlNode& node, const SizeNames& names,
                                          Expression::Type type) {
  KG_ASSIGN_OR_RETURN(const std::string text, node.AsText());
  return Expression::Parse(text, names, node.ProblemHere(""), type);
}

bool HoldAlike(const Parameter& one, const Parameter& other) {
  if (one.record == nullptr || other.record == nullptr)
    return one.record == other.record && one.element == other.element;
  return one.record->size_bytes == other.record->size_bytes && one.record->fields == other.record->fields;
}

absl::StatusOr<Tolerance> ReadTolerance(const YamlNode& node) {
  KG_RETURN_IF_ERROR(node.ExpectKeys({"abs", "rel", "ulp", "cos", "maxdiff"}));
  Tolerance tolerance;
  for (const auto& [key, limit] : {std::pair{"abs", &tolerance.abs},
                                   {"rel", &tolerance.rel},
                                   {"ulp", &tolerance.ulp},
                                   {"cos", &tolerance.cos},
                                   {"maxdiff", &tolerance.maxdiff}}) {
    const YamlNode* stated = node.Get(key);
    if (stated == nullptr) continue;
    KG_ASSIGN_OR_RETURN(*limit, stated->AsNumber());
    if (limit == &tolerance.cos) {
      if (std::abs(**limit) > 1) return stated->ErrorHere("`cos` has to be from -1 to 1");
    } else if (**limit < 0) {
      return stated->ErrorHere("`{}` cannot be negative", key);
    }
  }
  return tolerance;
}

absl::StatusOr<std::vector<Parameter>> ReadEntryOfParams(const YamlNode& node, const SizeNames& names,
                                                         const Types& types, const Tolerance& shared) {
  KG_RETURN_IF_ERROR(node.ExpectKeys({"name",    "type",    "holds",          "length",   "shape",
                                      "strides", "count",   "value",          "fill",     "nonfinite",
                                      "align",   "scratch", "tolerance",      "nullable", "may_alias",
                                      "ranks",   "order",   "reference_only", "returned", "layouts"}));
  Parameter parameter;
  KG_ASSIGN_OR_RETURN(parameter.name, ReadIdentifier(node, "a parameter"));
  parameter.entry = parameter.name;
  KG_ASSIGN_OR_RETURN(const Types::Item item, ReadType(node, types, parameter));
  parameter.element = item.element;
  parameter.record = item.record;

  const bool has_fields = !item.field_nodes.empty();
  const bool is_pointer = parameter.type.is_pointer();
  if (is_pointer || has_fields)
    KG_RETURN_IF_ERROR(Forbid(node, {"value"}, is_pointer ? "a pointer" : "a record"));
  if (!is_pointer) {
    KG_RETURN_IF_ERROR(Forbid(node,
                              {"holds", "length", "shape", "strides", "count", "nullable", "may_alias",
                               "align", "scratch", "tolerance", "reference_only", "returned", "layouts"},
                              "a scalar"));
  }
  const std::vector<size_t> lanes =
      item.record == nullptr ? std::vector<size_t>() : item.record->fields[0].extents;
  if (has_fields) {
    KG_ASSIGN_OR_RETURN(parameter.fills, ReadFills(node, parameter.element, names));
  } else {
    KG_RETURN_IF_ERROR(ReadValues(node, lanes.empty() ? 1 : lanes[0], names, parameter));
  }
  if (is_pointer) KG_RETURN_IF_ERROR(ReadPointer(node, names, parameter));
  if (has_fields) return FieldsOf(parameter, node, item, names, shared);

  SetShape(node.Get("shape") != nullptr && !node.Get("shape")->AsItems().empty(), lanes, parameter);
  KG_RETURN_IF_ERROR(ReadOrder(node, parameter));
  KG_ASSIGN_OR_RETURN(parameter.tolerance, ReadOwnTolerance(node, parameter.element, shared));
  return std::vector{std::move(parameter)};
}

}  // namespace kernelgraph::kernels
