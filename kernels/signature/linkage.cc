#include "kernels/signature/linkage.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <span>
#include <vector>

#include "base/string_map.h"
#include "kernels/signature/tokens.h"

namespace kernelgraph::kernels {
namespace {

// The tokens up to a `{`, `}` or `;`.
using Statement = std::span<const std::string>;

bool IsOneOf(std::string_view token, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, token) > 0;
}

// Empty outside the statement.
std::string_view TokenAt(Statement statement, size_t at) {
  return at < statement.size() ? std::string_view(statement[at]) : std::string_view();
}

// A name in capitals is a macro's, such as TEST.
bool MayNameFunction(const std::string& token) {
  return IsIdentifier(token) && std::ranges::any_of(token, absl::ascii_islower);
}

// The place of the name of the function that it declares, or its size.
size_t FunctionOf(Statement head) {
  int template_depth = 0;
  for (size_t i = 1; i < head.size(); ++i) {
    if (head[i] == "<") ++template_depth;
    if (head[i] == ">") --template_depth;
    if (template_depth > 0) continue;
    // An operator is called without its name, so it goes by its class.
    if (head[i] == "operator" && i >= 3 && head[i - 1] == ":") return i - 3;
    if (head[i] == "=") break;
    if (head[i] == "(" && MayNameFunction(head[i - 1])) return i - 1;
  }
  return head.size();
}

// The same of a class, an alias or a variable.
size_t OtherNameOf(Statement head) {
  size_t name = head.size();
  int template_depth = 0;
  for (size_t i = 0; i < head.size(); ++i) {
    if (head[i] == "<") ++template_depth;
    if (head[i] == ">") --template_depth;
    if (template_depth > 0) continue;
    const bool starts_bases = head[i] == ":" && TokenAt(head, i - 1) != ":" && TokenAt(head, i + 1) != ":";
    if (starts_bases || IsOneOf(head[i], {"=", "[", "final"})) break;
    if (head[i] == "(" && TokenAt(head, i + 1) != "*")
      return TokenAt(head, i - 1) == ")" ? name : head.size();
    if (IsIdentifier(head[i])) name = i;
  }
  return name;
}

bool IsCalledAt(Statement statement, size_t at) { return IsOneOf(TokenAt(statement, at + 1), {"(", "<"}); }

// As a parameter, a local variable or a field, which may well have the name of some function.
bool IsVariableAt(Statement statement, size_t at) {
  const std::string_view before = TokenAt(statement, at - 1);
  if (before == "." || (before == ">" && TokenAt(statement, at - 2) == "-"))
    return !IsCalledAt(statement, at);
  if (!IsOneOf(TokenAt(statement, at + 1), {"", "=", ",", ")", "[", ":", ">"}) ||
      TokenAt(statement, at + 2) == ":")
    return false;
  size_t type = at - 1;
  while (IsOneOf(TokenAt(statement, type), {"*", "&"})) --type;
  const std::string_view word = TokenAt(statement, type);
  return word == ">" ||
         (IsIdentifier(word) && !IsOneOf(word, {"return", "new", "struct", "class", "public"}));
}

class LinkageReader {
 public:
  Linkage Read(std::string_view source) && {
    const Tokens tokens = Tokenize(source);
    for (const std::vector<std::string>& macro : tokens.macros) {
      if (!macro.empty()) NoteUses(macro[0], macro, 0);
    }
    const std::vector<std::string> code = WithoutAttributes(tokens.code);
    for (size_t i = 0, start = 0; i <= code.size(); ++i) {
      const std::string_view end = TokenAt(code, i);
      if (!IsOneOf(end, {"{", "}", ";", ""})) continue;
      ReadStatement(Statement(code).subspan(start, i - start), end);
      start = i + 1;
    }
    for (const auto& [name, words] : words_) linkage_.definitions[name] = UsesOf(words);
    return std::move(linkage_);
  }

 private:
  struct Scope {
    enum class Kind : uint8_t { kNamespace, kClass, kBody };

    Kind kind = Kind::kNamespace;
    std::string name;  // of the innermost namespace that has one
    bool is_unnamed = false;
  };

  // Of one definition. Each pair is a plain name and the qualified one.
  struct Words {
    std::set<std::pair<std::string, std::string>> called;
    std::set<std::pair<std::string, std::string>> mentioned;
    StringSet variables;
  };

  std::string Qualified(Statement statement, size_t at) const {
    const bool says = TokenAt(statement, at - 1) == ":" && TokenAt(statement, at - 2) == ":" &&
                      IsIdentifier(TokenAt(statement, at - 3));
    return (says ? statement[at - 3] : scopes_.back().name) + "::" + statement[at];
  }

  void NoteUses(const std::string& definition, Statement statement, size_t declared) {
    Words& words = words_[definition];
    for (size_t at = 0; at < statement.size(); ++at) {
      if (at == declared || !IsIdentifier(statement[at])) continue;
      if (IsVariableAt(statement, at)) {
        words.variables.insert(statement[at]);
      } else {
        (IsCalledAt(statement, at) ? words.called : words.mentioned)
            .emplace(statement[at], Qualified(statement, at));
      }
    }
  }

  void ReadStatement(Statement statement, std::string_view end) {
    using enum Scope::Kind;
    const auto has = [&](std::string_view word) { return std::ranges::count(statement, word) > 0; };
    Scope inner = scopes_.back();
    if (end == "{" && has("namespace")) {
      inner.is_unnamed |= statement.back() == "namespace";
      if (statement.back() != "namespace") inner.name = statement.back();
    } else if (end != "{" || !has("extern") || !statement.back().starts_with('"')) {
      const size_t function = inner.kind == kBody ? statement.size() : FunctionOf(statement);
      const size_t declared = inner.kind == kNamespace ? Declare(statement, function, end) : function;
      NoteUses(current_, statement, declared);
      const bool is_class = function == statement.size() && (has("struct") || has("class")) && !has("=");
      inner.kind = is_class ? kClass : kBody;
    }
    if (end == "{") scopes_.push_back(std::move(inner));
    if (end == "}" && scopes_.size() > 1) scopes_.pop_back();
  }

  // Makes what a statement outside any class or function defines the current definition, and gives its place.
  size_t Declare(Statement head, size_t function, std::string_view end) {
    // It goes on with the last, as after the braces of `x{0}` in a constructor.
    if (head.empty() || IsOneOf(head[0], {",", ")"})) return head.size();
    const auto has = [&](std::string_view word) { return std::ranges::count(head, word) > 0; };
    const bool is_function = function < head.size();
    const size_t at = is_function ? function : OtherNameOf(head);
    const bool is_type = !is_function && !has("=") && (has("struct") || has("class") || has("enum"));
    const bool only_declares = end != "{" && (is_function || (!has("=") && (has("extern") || has("using"))) ||
                                              (is_type && head.size() == 2));
    current_ = at == head.size() || only_declares ? "" : head[at];
    if (current_.empty()) return at;
    if (is_function) functions_.insert(current_);
    if (scopes_.back().is_unnamed || has("static") || (!is_function && has("constexpr"))) {
      local_.insert(Qualified(head, at));
    } else if (is_function) {
      linkage_.exported.insert({current_, Qualified(head, at)});
    } else if (!has("using") && !has("typedef") && !is_type) {
      linkage_.exported_data.insert(current_);
    }
    return at;
  }

  Linkage::Uses UsesOf(const Words& words) const {
    Linkage::Uses uses;
    const auto add = [&](const std::string& name, const std::string& qualified, bool is_call) {
      const bool is_own = words_.contains(name);
      if (is_own) uses.own.insert(name);
      if (local_.contains(qualified)) return;
      // A function may have overloads in other files.
      if (functions_.contains(name)) {
        uses.foreign.insert(qualified);
      } else if (!is_own || is_call) {
        uses.foreign.insert(name);
      }
    };
    for (const auto& [name, qualified] : words.called) add(name, qualified, /*is_call=*/true);
    for (const auto& [name, qualified] : words.mentioned) {
      if (!words.variables.contains(name)) add(name, qualified, /*is_call=*/false);
    }
    return uses;
  }

  std::vector<Scope> scopes_ = {Scope()};
  std::string current_;  // the definition that is being read
  std::map<std::string, Words> words_;
  StringSet functions_;
  StringSet local_;  // by their qualified names
  Linkage linkage_;
};

}  // namespace

Linkage LinkageOf(std::string_view source) { return LinkageReader().Read(source); }

}  // namespace kernelgraph::kernels
