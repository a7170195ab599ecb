#include "kernels/signature/linkage.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <span>
#include <vector>

#include "kernels/signature/tokens.h"

namespace kernelgraph::kernels {
namespace {

// A name in capitals is a macro's, such as TEST.
bool MayNameFunction(const std::string& token) {
  return IsIdentifier(token) && std::ranges::any_of(token, absl::ascii_islower);
}

// Of what stands before a `{`; empty if that opens no function.
std::string FunctionOfHead(std::span<const std::string> head) {
  int template_depth = 0;
  for (size_t i = 1; i < head.size(); ++i) {
    if (head[i] == "<") ++template_depth;
    if (head[i] == ">") --template_depth;
    if (template_depth > 0) continue;
    if (head[i] == "=") break;
    if (head[i] == "(" && MayNameFunction(head[i - 1])) return head[i - 1];
  }
  return "";
}

}  // namespace

Linkage LinkageOf(std::string_view source) {
  const Tokens tokens = Tokenize(source);
  const std::vector<std::string> code = WithoutAttributes(tokens.code);
  Linkage linkage;
  const auto add_calls = [&](const std::vector<std::string>& words) {
    for (size_t i = 1; i < words.size(); ++i) {
      if ((words[i] == "(" || words[i] == "<") && MayNameFunction(words[i - 1]))
        linkage.called.insert(words[i - 1]);
    }
  };
  add_calls(code);
  std::ranges::for_each(tokens.macros, add_calls);

  enum class Scope { kShared, kUnnamed, kBody };
  std::vector<Scope> scopes = {Scope::kShared};
  size_t start = 0;
  for (size_t i = 0; i < code.size(); ++i) {
    if (code[i] == "}" && scopes.size() > 1) scopes.pop_back();
    if (code[i] == "{") {
      const auto head = std::span(code).subspan(start, i - start);
      const auto has = [&](std::string_view word) { return std::ranges::count(head, word) > 0; };
      const Scope outer = scopes.back();
      if (outer != Scope::kBody && (has("namespace") || (has("extern") && head.back().starts_with('"')))) {
        scopes.push_back(head.back() == "namespace" ? Scope::kUnnamed : outer);
      } else {
        scopes.push_back(Scope::kBody);
        const std::string name = outer == Scope::kBody ? "" : FunctionOfHead(head);
        linkage.called.erase(name);
        if (!name.empty() && outer == Scope::kShared && !has("static")) linkage.exported.insert(name);
      }
    }
    if (code[i] == "{" || code[i] == "}" || code[i] == ";") start = i + 1;
  }
  return linkage;
}

}  // namespace kernelgraph::kernels
