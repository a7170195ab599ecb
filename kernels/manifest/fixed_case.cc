#include "kernels/manifest/fixed_case.h"

#include <algorithm>

#include "base/numbers.h"
#include "base/status.h"
#include "base/strings.h"
#include "kernels/manifest/shape.h"
#include "kernels/manifest/where.h"
#include "kernels/values/npy.h"

namespace kernelgraph::kernels {
namespace {

absl::StatusOr<Number> ReadElement(const YamlNode& node, ElementType type) {
  const std::optional<Number> number = ParseNumber(Trim(node.text()));
  if (!number) return node.ErrorHere("expected a number, found {}", Quoted(node.text()));
  if (!CanHold(type, *number)) return node.ErrorHere("{} does not fit in {}", node.text(), NameOf(type));
  return *number;
}

absl::StatusOr<Array> ReadNpy(const YamlNode& name, ElementType type, const FetchFile& fetch,
                              FileSet& files) {
  KG_ASSIGN_OR_RETURN(const std::string path, files.AddBinary(name, fetch));
  const absl::StatusOr<NpyArray> read = ParseNpy(files.contents().at(path));
  if (!read.ok()) return name.ErrorHere("{} {}", Quoted(path), MessageOf(read.status()));
  if (const std::optional<size_t> at = read->values.FirstMisfit(type)) {
    return name.ErrorHere("element {} of {} is {}, which does not fit in {}", *at, Quoted(path),
                          read->values.TextAt(*at), NameOf(type));
  }
  return read->values.As(type);
}

absl::StatusOr<FixedCase::Values> ReadCaseValues(const YamlNode& node, ElementType type, size_t length,
                                                 const FetchFile& fetch, FileSet& files) {
  FixedCase::Values values{.listed = Array(type, 0)};
  if (node.Is(YamlNode::Type::kMap)) {
    for (const YamlNode& item : node.children()) {
      const int64_t index = ParseInteger(item.key()).value_or(-1);
      if (index < 0 || static_cast<size_t>(index) >= length) {
        return item.ErrorHere("expected an index below {}, found {}", length, Quoted(item.key()));
      }
      KG_ASSIGN_OR_RETURN(values.scattered[index], ReadElement(item, type));
    }
    return values;
  }
  if (node.Is(YamlNode::Type::kList)) {
    values.listed = Array(type, node.children().size());
    for (size_t i = 0; i < node.children().size(); ++i) {
      KG_ASSIGN_OR_RETURN(const Number element, ReadElement(node.children()[i], type));
      values.listed.Set(i, element);
    }
  } else if (Trim(node.text()).ends_with(".npy")) {
    KG_ASSIGN_OR_RETURN(values.listed, ReadNpy(node, type, fetch, files));
  } else {
    KG_ASSIGN_OR_RETURN(values.rest, ReadElement(node, type));
    return values;
  }
  if (values.listed.length() == length) return values;
  return node.ErrorHere("`{}` has {} at these sizes, but {} are given", node.key(),
                        Counted(length, "element"), WithThousands(values.listed.length()));
}

// Reads `given` or `expect`.
absl::StatusOr<std::map<size_t, FixedCase::Values>> ReadSection(const YamlNode* section,
                                                                const std::vector<size_t>& lengths,
                                                                const FetchFile& fetch, Manifest& manifest) {
  std::map<size_t, FixedCase::Values> by_parameter;
  if (section == nullptr) return by_parameter;
  KG_RETURN_IF_ERROR(section->ExpectMap());
  const bool expects = section->key() == "expect";
  for (const YamlNode& node : section->children()) {
    const auto parameter = std::ranges::find(manifest.parameters, node.key(), &Parameter::name);
    if (parameter == manifest.parameters.end() ||
        !(expects ? parameter->IsCompared() : parameter->IsFilled())) {
      return node.ErrorHere("{} is not {}", Quoted(node.key()),
                            expects ? "an output" : "an input, a scalar or a buffer with a `fill`");
    }
    const size_t index = parameter - manifest.parameters.begin();
    const ElementType type = expects ? ReferenceTypeOf(parameter->element) : parameter->element;
    KG_ASSIGN_OR_RETURN(by_parameter[index],
                        ReadCaseValues(node, type, lengths[index], fetch, manifest.files));
  }
  return by_parameter;
}

absl::Status CheckComplete(const FixedCase& fixed, const YamlNode& node, const Manifest& manifest) {
  for (size_t i = 0; i < manifest.parameters.size(); ++i) {
    const Parameter& parameter = manifest.parameters[i];
    if (!manifest.reference && parameter.IsCompared() && !fixed.expected.contains(i)) {
      return node.ErrorHere("without a `reference`, the case has to `expect` `{}`", parameter.name);
    }
    const bool is_drawn = parameter.IsFilled() && parameter.values.empty() && parameter.fills.empty();
    if (!fixed.expected.empty() && is_drawn && !fixed.given.contains(i)) {
      return node.ErrorHere("a case with `expect` has to be `given` `{}`", parameter.name);
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Sizes> ReadSizes(const YamlNode& node, const Manifest& manifest) {
  std::vector<std::string_view> names(manifest.size_names.begin(), manifest.size_names.end());
  for (const DerivedSize& derived : manifest.derived) names.push_back(derived.name);
  KG_RETURN_IF_ERROR(node.ExpectKeys(names));
  Sizes sizes = LowestSizes(manifest);
  for (size_t i = 0; i < sizes.size(); ++i) {
    if (node.Get(names[i]) == nullptr && manifest.size_ranges[i].last_index() == 0) continue;
    KG_ASSIGN_OR_RETURN(const YamlNode* size, node.Require(names[i]));
    KG_ASSIGN_OR_RETURN(sizes[i], ReadSize(*size));
  }
  for (const auto& [name, value] : manifest.derived) {
    const YamlNode* stated = node.Get(name);
    if (stated == nullptr) continue;
    KG_ASSIGN_OR_RETURN(const int64_t size, ReadSize(*stated));
    KG_ASSIGN_OR_RETURN(const int64_t computed, value->Evaluate(sizes));
    if (size != computed)
      return stated->ErrorHere("`{}` is derived, and is {} at these sizes", name, computed);
  }
  if (const absl::Status allowed = CheckWhere(manifest, sizes); !allowed.ok())
    return node.ErrorHere("these sizes are not allowed: {}", Problem::From(allowed, manifest.name).message);
  return sizes;
}

absl::StatusOr<FixedCase> ReadFixedCase(const YamlNode& node, const FetchFile& fetch, Manifest& manifest) {
  KG_RETURN_IF_ERROR(node.ExpectKeys({"sizes", "given", "expect"}));
  FixedCase fixed{.sizes = LowestSizes(manifest)};
  if (node.Get("sizes") != nullptr || fixed.sizes != HighestSizes(manifest)) {
    KG_ASSIGN_OR_RETURN(const YamlNode* sizes, node.Require("sizes"));
    KG_ASSIGN_OR_RETURN(fixed.sizes, ReadSizes(*sizes, manifest));
  }
  KG_ASSIGN_OR_RETURN(const std::vector<size_t> lengths, LengthsAt(manifest, fixed.sizes));
  KG_ASSIGN_OR_RETURN(fixed.given, ReadSection(node.Get("given"), lengths, fetch, manifest));
  KG_ASSIGN_OR_RETURN(fixed.expected, ReadSection(node.Get("expect"), lengths, fetch, manifest));
  KG_RETURN_IF_ERROR(CheckComplete(fixed, node, manifest));
  return fixed;
}

Array Expand(const FixedCase::Values& values, size_t length) {
  if (values.listed.length() == length) return values.listed;
  Array array(values.listed.type(), length);
  array.SetAll(values.rest);
  for (const auto& [index, value] : values.scattered) array.Set(index, value);
  return array;
}

}  // namespace kernelgraph::kernels
