#include "kernels/manifest/todo.h"

#include <fmt/core.h>

#include <map>

#include "base/strings.h"

namespace kernelgraph::kernels {
namespace {

using StandIns = std::map<const YamlNode*, std::string>;

// `key` is the nearest above the node, and `section` the manifest's own.
std::string StandInFor(std::string_view section, std::string_view key) {
  if (section == "sizes" || section == "derived" || section == "variants") return "1";
  if (section == "entry") return "unsettled";
  if (section == "where") return "1 > 0";
  if (key == "type" || key == "holds") return "uint8_t";
  return key == "fill" ? "any" : "1";
}

void Collect(const YamlNode& node, std::string_view section, std::string_view key, std::string_view owner,
             StandIns& stand_ins, std::vector<Problem>& todos) {
  if (!node.key().empty()) key = node.key();
  if (const YamlNode* name = node.Get("name")) owner = name->text();
  if (Trim(node.text()) == kTodo && (key != "name" || owner.empty())) {
    stand_ins[&node] = StandInFor(section, key);
    const std::string_view whole = owner.empty() ? section : owner;
    todos.push_back(node.ProblemHere(
        fmt::format("TODO: `{}`{}", key, owner.empty() && key == section ? "" : " of " + Quoted(whole))));
  }
  for (const YamlNode& child : node.children()) Collect(child, section, key, owner, stand_ins, todos);
}

}  // namespace

YamlNode WithStandIns(const YamlNode& root, std::vector<Problem>& todos) {
  StandIns stand_ins;
  for (const char* section :
       {"entry", "variants", "sizes", "derived", "where", "records", "params", "launch"}) {
    if (const YamlNode* node = root.Get(section)) Collect(*node, section, "", "", stand_ins, todos);
  }
  return root.Rewritten([&](const YamlNode& node) {
    const auto found = stand_ins.find(&node);
    return found == stand_ins.end() ? node.text() : found->second;
  });
}

bool IsOfSignature(const Problem& todo) {
  return todo.message.starts_with("TODO: `entry`") || todo.message.starts_with("TODO: `type`");
}

}  // namespace kernelgraph::kernels
