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

// The place of the name in what stands before a `{`, or `end` if that opens no function.
size_t FunctionOfHead(const std::vector<std::string>& code, size_t start, size_t end) {
  int template_depth = 0;
  for (size_t i = start + 1; i < end; ++i) {
    if (code[i] == "<") ++template_depth;
    if (code[i] == ">") --template_depth;
    if (template_depth > 0) continue;
    if (code[i] == "=") break;
    if (code[i] == "(" && MayNameFunction(code[i - 1])) return i - 1;
  }
  return end;
}

class LinkageReader {
 public:
  Linkage Read(std::string_view source) && {
    const Tokens tokens = Tokenize(source);
    for (const std::vector<std::string>& macro : tokens.macros) {
      for (size_t i = 0; i < macro.size(); ++i) NoteIfCall(macro, i);
    }
    const std::vector<std::string> code = WithoutAttributes(tokens.code);
    for (size_t i = 0, start = 0; i < code.size(); ++i) {
      if (code[i] != "{" && code[i] != "}" && code[i] != ";" && i + 1 < code.size()) continue;
      const size_t defined = code[i] == "{" && !scopes_.back().is_body ? FunctionOfHead(code, start, i) : i;
      for (size_t at = start; at < i; ++at) {
        if (at != defined) NoteIfCall(code, at);
      }
      if (code[i] == "{") Enter(code, start, defined, i);
      if (code[i] == "}" && scopes_.size() > 1) scopes_.pop_back();
      start = i + 1;
    }
    for (const auto& [name, qualified] : calls_) {
      if (!local_.contains(qualified)) linkage_.called.insert(defined_.contains(name) ? qualified : name);
    }
    return std::move(linkage_);
  }

 private:
  struct Scope {
    std::string name;  // of the innermost namespace that has one
    bool is_unnamed = false;
    bool is_body = false;  // of a function, class or list
  };

  std::string Qualified(const std::vector<std::string>& code, size_t at) const {
    const bool says = at >= 3 && code[at - 1] == ":" && code[at - 2] == ":" && IsIdentifier(code[at - 3]);
    return (says ? code[at - 3] : scopes_.back().name) + "::" + code[at];
  }

  void NoteIfCall(const std::vector<std::string>& code, size_t at) {
    if (at + 1 < code.size() && (code[at + 1] == "(" || code[at + 1] == "<") && MayNameFunction(code[at]))
      calls_.emplace(code[at], Qualified(code, at));
  }

  void Enter(const std::vector<std::string>& code, size_t start, size_t defined, size_t brace) {
    const auto head = std::span(code).subspan(start, brace - start);
    const auto has = [&](std::string_view word) { return std::ranges::count(head, word) > 0; };
    Scope scope = scopes_.back();
    if (has("namespace")) {
      scope.is_unnamed |= head.back() == "namespace";
      if (head.back() != "namespace") scope.name = head.back();
    } else if (!has("extern") || !head.back().starts_with('"')) {
      scope.is_body = true;
    }
    if (defined != brace) {
      defined_.insert(code[defined]);
      (scope.is_unnamed || has("static") ? local_ : linkage_.exported)
          .insert({code[defined], Qualified(code, defined)});
    }
    scopes_.push_back(std::move(scope));
  }

  std::vector<Scope> scopes_ = {Scope()};
  std::set<std::pair<std::string, std::string>> calls_;  // by the plain name and the qualified one
  std::set<std::string> defined_;
  std::set<std::string> local_;
  Linkage linkage_;
};

}  // namespace

Linkage LinkageOf(std::string_view source) { return LinkageReader().Read(source); }

}  // namespace kernelgraph::kernels
