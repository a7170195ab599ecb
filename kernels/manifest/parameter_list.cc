#include "kernels/manifest/parameter_list.h"

#include <algorithm>

#include "base/status.h"
#include "base/strings.h"
#include "kernels/manifest/python.h"

namespace kernelgraph::kernels {
namespace {

constexpr size_t kMaxEntries = 128;
constexpr size_t kMaxParameters = 1024;

absl::Status CheckAlias(const YamlNode& node, const Parameter& output, const Manifest& manifest) {
  const auto input = std::ranges::find(manifest.parameters, output.may_alias, &Parameter::entry);
  if (input == manifest.parameters.end() || input->role != Role::kInput || input->storage.buffers)
    return node.ErrorHere("{} is no `const` pointer to one buffer", Quoted(output.may_alias));
  if (!input->views.empty())
    return node.ErrorHere("`{}` has `layouts`, so it cannot be an output too", input->entry);
  if (input->item_bytes() == output.item_bytes()) return absl::OkStatus();
  return node.ErrorHere("`{}` and `{}` cannot be one buffer, since their elements have {} and {}",
                        output.entry, input->entry, output.item_bytes(),
                        Counted(input->item_bytes(), "byte"));
}

// Only a generator or fixed cases, which are all that runs without a reference, could give it one.
absl::Status CheckHasValue(const YamlNode& node, const Parameter& parameter, const Manifest& manifest) {
  if (!manifest.reference || !manifest.generator_command.empty() || !manifest.todos.empty() ||
      parameter.role != Role::kScalar || !parameter.values.empty() || !parameter.fills.empty())
    return absl::OkStatus();
  return node.ErrorHere("the scalar `{}` needs a size of that name, a `value` or a `fill`", parameter.name);
}

// Of a parameter that names or needs others.
absl::Status CheckAmongOthers(const YamlNode& node, const Parameter& parameter, const Manifest& manifest) {
  if (parameter.role == Role::kReferenceOnly && !manifest.reference)
    return node.ErrorHere("`reference_only` needs a `reference`");
  if (!parameter.may_alias.empty())
    KG_RETURN_IF_ERROR(CheckAlias(*node.Get("may_alias"), parameter, manifest));
  const YamlNode* ranks = node.Get("ranks");
  if (ranks == nullptr) return absl::OkStatus();
  const auto ranked = std::ranges::find(manifest.parameters, parameter.ranks, &Parameter::name);
  if (ranked == manifest.parameters.end() || ranked->name == parameter.name)
    return ranks->ErrorHere("there is no other parameter {}", Quoted(parameter.ranks));
  if ((ranked->role != Role::kInput && !ranked->IsFromReference()) || ranked->is_nullable)
    return ranks->ErrorHere("`{}` has to be an input or an output that is never null", ranked->name);
  if (ranked->shape.empty())
    return ranks->ErrorHere("`{}` needs a `shape`, which tells its last axis", ranked->name);
  return absl::OkStatus();
}

}  // namespace

absl::Status ReadParameters(const YamlNode& root, const LinkedContract& contract, Manifest& manifest) {
  Tolerance shared;
  if (const YamlNode* tolerance = root.Get("tolerance")) {
    KG_ASSIGN_OR_RETURN(shared, ReadTolerance(*tolerance));
  }
  KG_ASSIGN_OR_RETURN(const Types types, Types::Read(root));
  KG_ASSIGN_OR_RETURN(const YamlNode* list, root.Require("params"));
  KG_RETURN_IF_ERROR(list->ExpectList());
  if (list->children().size() > kMaxEntries) return list->ErrorHere("more than {} parameters", kMaxEntries);
  std::vector<Parameter>& all = manifest.parameters;
  std::vector<const YamlNode*> nodes;
  for (const YamlNode& node : list->children()) {
    KG_ASSIGN_OR_RETURN(const std::vector<Parameter> own,
                        ReadEntryOfParams(node, manifest.names_of_sizes(), types, contract.Over(shared)));
    if (manifest.IndexOf(own[0].entry) < all.size())
      return node.ErrorHere("two parameters are called `{}`", own[0].entry);
    for (const Parameter& parameter : own) KG_RETURN_IF_ERROR(CheckHasValue(node, parameter, manifest));
    all.insert(all.end(), own.begin(), own.end());
    nodes.resize(all.size(), &node);
    if (all.size() > kMaxParameters)
      return node.ErrorHere("more than {} parameters and fields", kMaxParameters);
  }
  for (size_t i = 0; i < all.size(); ++i) KG_RETURN_IF_ERROR(CheckAmongOthers(*nodes[i], all[i], manifest));
  KG_RETURN_IF_ERROR(CompletePythonParameters(root, manifest));
  for (Parameter& gradient : std::span(all).subspan(nodes.size())) {
    if (gradient.role == Role::kOutput) gradient.tolerance = contract.Over(shared);
  }
  if (manifest.todos.empty() && std::ranges::none_of(all, &Parameter::IsCompared))
    return list->ErrorHere("no parameter is an output, so there would be nothing to compare");
  return absl::OkStatus();
}

}  // namespace kernelgraph::kernels
