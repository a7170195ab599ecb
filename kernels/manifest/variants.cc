#include "kernels/manifest/variants.h"

#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "base/status.h"
#include "kernels/manifest/implementation.h"
#include "kernels/signature/tokens.h"

namespace kernelgraph::kernels {
namespace {

constexpr size_t kMaxVariants = 64;

absl::Status TooManyVariants(const YamlNode& node) {
  return node.ErrorHere("more than {} variants", kMaxVariants);
}

absl::StatusOr<std::vector<Bindings>> Combinations(const YamlNode& map, const YamlNode& root) {
  KG_RETURN_IF_ERROR(map.ExpectMap());
  if (map.children().empty())
    return map.ErrorHere("expected a name and its values, as in {T: [half, float]}");
  std::vector<Bindings> all(1);
  for (const YamlNode& variable : map.children()) {
    if (!IsIdentifier(variable.key())) return variable.ErrorHere("a variant's name has to be a C identifier");
    const auto has_it = [&](const char* key) {
      return root.Get(key) != nullptr && root.Get(key)->Get(variable.key()) != nullptr;
    };
    if (has_it("sizes") || has_it("derived"))
      return variable.ErrorHere("`{}` is the name of a size too", variable.key());
    KG_ASSIGN_OR_RETURN(const std::vector<std::string> values, variable.AsTexts());
    if (values.empty()) return variable.ErrorHere("`{}` has no values", variable.key());
    if (all.size() * values.size() > kMaxVariants) return TooManyVariants(variable);
    std::vector<Bindings> wider;
    for (const Bindings& bindings : all) {
      for (const std::string& value : values)
        wider.emplace_back(bindings).emplace_back(variable.key(), value);
    }
    all = std::move(wider);
  }
  return all;
}

// Names, paths and free text are left as they are.
void CollectOpenTexts(const YamlNode& node, bool is_open, std::set<const YamlNode*>& texts) {
  constexpr auto kOpenKeys = std::to_array<std::string_view>(
      {"entry", "call", "params", "records", "derived", "where", "launch", "options"});
  if (is_open && node.Is(YamlNode::Type::kScalar) && node.key() != "name") texts.insert(&node);
  for (const YamlNode& child : node.children()) {
    if (is_open || std::ranges::count(kOpenKeys, child.key()) > 0) {
      CollectOpenTexts(child, true, texts);
    } else if (child.key() == "timing" || child.key() == "baseline") {
      CollectOpenTexts(child, false, texts);
    }
  }
}

bool Mentions(const YamlNode* node, const std::string& name) {
  if (node == nullptr) return false;
  std::set<const YamlNode*> texts;
  CollectOpenTexts(*node, true, texts);
  return std::ranges::any_of(texts, [&](const YamlNode* text) {
    return Substituted(text->text(), {{name, ""}}) != text->text();
  });
}

// Whether the name stands in what `key` says for this back end.
bool MentionsFor(std::string_view backend, const YamlNode& root, std::string_view key,
                 const std::string& name) {
  const YamlNode* setting = root.Get(key);
  if (setting != nullptr && IsPerBackend(*setting)) setting = setting->Get(backend);
  return Mentions(setting, name);
}

// A back end on which the name changes nothing would prove one kernel, and report several.
std::optional<std::string> BackendWithout(const YamlNode& root, const std::string& name) {
  if (Mentions(root.Get("params"), name) || Mentions(root.Get("records"), name)) return std::nullopt;
  if (root.Get("python") != nullptr && !Mentions(root.Get("derived"), name)) return "Python";
  for (const std::string& backend : BackendWords(&BackendSpec::source_key)) {
    const auto has_it = [&](const char* key) { return MentionsFor(backend, root, key, name); };
    if (root.Get(backend) != nullptr &&
        std::ranges::none_of(std::array{"entry", "launch", "options"}, has_it))
      return backend;
  }
  const YamlNode* library = root.Get("library");
  const YamlNode* call = root.Get("call");
  if (library == nullptr || call == nullptr) return std::nullopt;
  if (!Mentions(call, name)) return "the library";
  // A single file tells its back end only once it is read, so each call has to have the name.
  for (const YamlNode& each : (library->Is(YamlNode::Type::kMap) ? library : call)->children()) {
    if (!MentionsFor(each.key(), root, "call", name)) return std::string(each.key());
  }
  return std::nullopt;
}

}  // namespace

absl::StatusOr<std::vector<Bindings>> ReadVariants(const YamlNode& root) {
  const YamlNode* node = root.Get("variants");
  if (node == nullptr) return std::vector<Bindings>(1);
  std::vector<Bindings> all;
  for (const YamlNode& item : node->AsItems()) {
    KG_ASSIGN_OR_RETURN(const std::vector<Bindings> some, Combinations(item, root));
    for (const Bindings& bindings : some) {
      if (std::ranges::count(all, bindings) == 0) all.push_back(bindings);
    }
    if (all.size() > kMaxVariants) return TooManyVariants(item);
  }
  if (all.empty()) return node->ErrorHere("the list of variants is empty");
  return all;
}

std::string Substituted(std::string_view text, const Bindings& bindings) {
  static const RE2 piece_pattern(R"((?s)(\$\{(\w+)\}|(\w+)|.))", RE2::Latin1);
  std::string result;
  re2::StringPiece rest(text.data(), text.size());
  for (std::string piece, braced, word; RE2::Consume(&rest, piece_pattern, &piece, &braced, &word);) {
    const auto bound = std::ranges::find(bindings, braced + word, &Bindings::value_type::first);
    result += bound != bindings.end() ? bound->second : piece;
  }
  return result;
}

absl::StatusOr<YamlNode> ManifestOfVariant(const YamlNode& root, const Bindings& bindings) {
  if (bindings.empty()) return root;
  std::set<const YamlNode*> texts;
  CollectOpenTexts(root, false, texts);
  for (const auto& binding : bindings) {
    const std::optional<std::string> backend = BackendWithout(root, binding.first);
    if (!backend) continue;
    return root.Get("variants")
        ->ErrorHere(
            "`{0}` stands in no `entry`, `call`, `params`, `launch` or `options` for {1}; within "
            "a word, write ${{{0}}}; a back end without variants needs its own manifest",
            binding.first, *backend);
  }
  return root.Rewritten([&](const YamlNode& node) {
    return texts.contains(&node) ? Substituted(node.text(), bindings) : node.text();
  });
}

}  // namespace kernelgraph::kernels
