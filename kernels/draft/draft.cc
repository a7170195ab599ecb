#include "kernels/draft/draft.h"

#include <algorithm>
#include <set>

#include "base/status.h"
#include "base/strings.h"
#include "base/text.h"
#include "base/yaml.h"
#include "kernels/draft/reference_draft.h"
#include "kernels/manifest/manifest.h"
#include "kernels/signature/definitions.h"
#include "kernels/signature/tokens.h"

namespace kernelgraph::kernels {
namespace {

// More integers than this are mostly strides and offsets, which follow from a few sizes.
constexpr size_t kMostDraftedSizes = 6;
constexpr size_t kMostListedInstances = 8;

bool IsInteger(const SourceParameter& parameter) {
  const std::optional<ElementType> element = parameter.type.element();
  return parameter.is_known && !parameter.type.is_pointer() && element && *element < ElementType::kBool;
}

// A pack's parameters share a name, and an unused one may have none.
std::vector<SourceParameter> WithOwnNames(std::vector<SourceParameter> parameters) {
  std::set<std::string> names;
  for (SourceParameter& parameter : parameters) {
    if (!IsIdentifier(parameter.name)) parameter.name = "unnamed";
    if (names.contains(parameter.name)) parameter.name += fmt::format("_{}", names.size() + 1);
    names.insert(parameter.name);
  }
  return parameters;
}

std::string EntryLines(const SourceKernel& kernel, const std::string& name) {
  if (kernel.entries.empty())
    return fmt::format("# An instance of the template, as in \"{}<float, 4>\".\nentry: TODO\n", kernel.name);
  std::string text =
      kernel.entries[0] == name ? "" : fmt::format("entry: {}\n", YamlScalar(kernel.entries[0]));
  if (kernel.entries.size() == 1) return text;
  text += fmt::format("# The source uses {}, which `variants` can add:\n",
                      Counted(kernel.entries.size() - 1, "other instance"));
  for (size_t i = 1; i < std::min(kernel.entries.size(), 1 + kMostListedInstances); ++i)
    text += fmt::format("#   {}\n", kernel.entries[i]);
  return text;
}

std::string FieldLine(const SourceRecord::Field& field, bool is_by_value) {
  std::string line = fmt::format("    - {{name: {}, type: {}", YamlScalar(field.name), field.type);
  if (field.count > 0) line += fmt::format(", count: {}", field.count);
  if (field.is_pointer) return line + ", fill: TODO}  # a pointer, which can only be `zero`\n";
  const ParameterType type{field.type};
  if (!is_by_value || type.is_record()) return line + "}\n";
  return line + (field.count == 0 && type.element() ? ", value: TODO}\n" : ", fill: TODO}\n");
}

std::string RecordLines(const SourceKernel& kernel) {
  std::set<std::string> by_value;
  for (const SourceParameter& parameter : kernel.parameters) {
    if (!parameter.type.is_pointer()) by_value.insert(parameter.type.base);
  }
  std::string text;
  std::vector<std::string> packed;
  // From the outer to the inner ones.
  for (size_t i = kernel.records.size(); i-- > 0;) {
    const SourceRecord& record = kernel.records[i];
    if (record.is_packed) packed.push_back(YamlScalar(record.name));
    const bool is_by_value = by_value.contains(record.name);
    std::string lines = fmt::format("  {}:\n", YamlScalar(record.name));
    for (const SourceRecord::Field& field : record.fields) {
      lines += FieldLine(field, is_by_value);
      if (is_by_value) by_value.insert(field.type);
    }
    text.insert(0, lines);
  }
  if (!text.empty()) text.insert(0, "records:\n");
  return packed.empty() ? text : text + fmt::format("packed: [{}]\n", Join(packed, ", "));
}

std::string KeysOfPointer(const SourceParameter& parameter, std::string_view source) {
  const ParameterType& type = parameter.type;
  std::string keys = type.is_void() || type.base == "char" ? ", holds: TODO" : "";
  keys += type.pointer_depth == 2 ? ", count: TODO, length: TODO" : ", length: TODO";
  if (type.is_local) return keys;
  if (parameter.alignment_bytes > 0) keys += fmt::format(", align: {}", parameter.alignment_bytes);
  return !type.is_const && ReadsElementsOf(parameter.name, source) ? keys + ", fill: any" : keys;
}

std::string ParameterLine(const SourceParameter& parameter, bool is_size, std::string_view source) {
  const ParameterType& type = parameter.type;
  const std::string name = YamlScalar(parameter.name);
  if (!parameter.is_known)
    return fmt::format("  - {{name: {}, type: TODO}}  # {}\n", name, Printable(FirstLine(type.ToString())));
  std::string keys;
  if (type.is_pointer()) {
    keys = KeysOfPointer(parameter, source);
  } else if (const std::optional<VectorType> vector = type.vector()) {
    keys = fmt::format(", value: [{}]", Join(std::vector<std::string>(vector->lanes, "TODO"), ", "));
  } else if (!is_size && !type.is_record()) {
    keys = ", value: TODO";
  }
  return fmt::format("  - {{name: {}, type: {}{}}}\n", name, type.ToString(), keys);
}

std::string ManifestText(const DraftRequest& request, const std::string& reference) {
  const SourceKernel& kernel = request.kernel;
  const std::string_view language = SpecOf(request.backend).source_key;
  std::string text =
      fmt::format("schema: {}\nkernel: {}\n{}: {}\n{}", kManifestSchema, YamlScalar(request.name), language,
                  YamlScalar(kernel.unit.filename().string()), EntryLines(kernel, request.name));
  if (!request.options.empty()) text += fmt::format("options:\n  {}:\n", language);
  for (const std::string& option : request.options) text += fmt::format("    - {}\n", YamlScalar(option));
  text += fmt::format("reference: {}\n", reference);

  const std::vector<SourceParameter> parameters = WithOwnNames(kernel.parameters);
  std::vector<std::string> sizes;
  for (const SourceParameter& parameter : parameters) {
    if (IsInteger(parameter)) sizes.push_back(YamlScalar(parameter.name) + ": TODO");
  }
  if (sizes.size() > kMostDraftedSizes) sizes.clear();
  text += "# The sizes that the kernel has to handle, as in {n: 1..4096}.\n";
  text += fmt::format("sizes: {{{}}}\n{}", Join(sizes, ", "), RecordLines(kernel));
  text +=
      "# A `length` is in elements, as in `rows * cols`. A scalar takes a `value`, or a `fill` such as\n"
      "# \"uniform(0, 1)\". A pointer that is not const needs a `fill` if the kernel reads it.\n";
  text += parameters.empty() ? "params: [{name: output, type: TODO}]\n" : "params:\n";
  for (const SourceParameter& parameter : parameters)
    text += ParameterLine(parameter, !sizes.empty() && IsInteger(parameter), request.text);
  return text + "# Work items in all, and in one group.\nlaunch: {items: TODO, group: TODO}\n";
}

}  // namespace

absl::StatusOr<Draft> DraftProbe(const DraftRequest& request, const FetchFile& fetch) {
  Draft draft{.manifest_name = request.name + std::string(kManifestSuffix),
              .reference_name = request.name + "_reference.c"};
  draft.manifest = ManifestText(request, draft.reference_name);
  const auto with_reference = [&](const std::string& path) -> absl::StatusOr<std::string> {
    return path == draft.reference_name ? "" : fetch(path);
  };
  KG_ASSIGN_OR_RETURN(const Manifest manifest,
                      ReadManifest((request.kernel.unit.parent_path() / draft.manifest_name).string(),
                                   draft.manifest, with_reference));
  draft.reference = DraftReference(manifest);
  return draft;
}

}  // namespace kernelgraph::kernels
