#include "kernels/signature/linkage.h"

#include <algorithm>
#include <vector>

#include "base/string_map.h"
#include "base/strings.h"
#include "kernels/signature/statement.h"
#include "kernels/signature/tokens.h"

namespace kernelgraph::kernels {
namespace {

class LinkageReader {
 public:
  Linkage Read(std::string_view source) && {
    const Tokens tokens = Tokenize(source);
    for (const std::vector<std::string>& macro : tokens.macros) {
      if (!macro.empty()) NoteUses(macro[0], Statement(macro), {0});
    }
    auto condition = tokens.conditions.begin();
    std::vector<std::string> statement;
    for (size_t at = 0; at <= tokens.code.size(); ++at) {
      for (; condition != tokens.conditions.end() && condition->first <= at; ++condition)
        Pass(condition->second[0]);
      const std::string_view token = at < tokens.code.size() ? tokens.code[at] : std::string_view(";");
      if (IsOneOf(token, {"{", "}", ";"})) {
        ReadStatement(Statement(WithoutAttributes(std::exchange(statement, {}))), token);
      } else {
        statement.emplace_back(token);
      }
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
    size_t outer = 0;
  };

  struct Word {
    std::string name;
    std::string qualified;  // plain if it may be of any class or namespace
    bool says_where = false;
    bool is_call = false;

    auto operator<=>(const Word&) const = default;
  };

  // Of one definition.
  struct Words {
    std::set<Word> used;
    StringSet variables;
  };

  // Each branch of an #if may open a brace, where only one closes them.
  void Pass(const std::string& directive) {
    if (directive.starts_with("if")) return scopes_at_if_.push_back(scope_);
    if (scopes_at_if_.empty()) return;
    if (directive == "endif") return scopes_at_if_.pop_back();
    scope_ = scopes_at_if_.back();
  }

  Word WordAt(const Statement& statement, size_t at) const {
    const std::string name(statement[at]);
    const bool has_colons = statement[at - 1] == ":" && statement[at - 2] == ":";
    Word word{name, name, has_colons || statement.IsMember(at), statement.IsCall(at)};
    if (!word.says_where) word.qualified = scopes_[scope_].name + "::" + name;
    if (has_colons && IsIdentifier(statement[at - 3]))
      word.qualified = std::string(statement[at - 3]) + "::" + name;
    return word;
  }

  void NoteUses(const std::string& definition, const Statement& statement,
                const std::vector<size_t>& declared) {
    Words& words = words_[definition];
    for (size_t at = 0; at < statement.size(); ++at) {
      if (!IsIdentifier(statement[at]) || std::ranges::binary_search(declared, at) ||
          (statement.IsMember(at) && !statement.IsCall(at)))
        continue;
      if (statement.IsVariable(at)) {
        words.variables.emplace(statement[at]);
      } else {
        words.used.insert(WordAt(statement, at));
      }
    }
  }

  void ReadStatement(const Statement& statement, std::string_view end) {
    using enum Scope::Kind;
    Scope inner = scopes_[scope_];
    inner.outer = scope_;
    const std::string_view last = statement[statement.size() - 1];
    if (end == "{" && statement.Has("namespace")) {
      inner.is_unnamed |= last == "namespace";
      if (last != "namespace") inner.name = last;
    } else if (end != "{" || !statement.Has("extern") || !last.starts_with('"')) {
      std::vector<size_t> declared = inner.kind == kBody ? std::vector<size_t>() : statement.Functions();
      const bool is_class = inner.kind != kBody && (statement.Has("struct") || statement.Has("class")) &&
                            !statement.Has("(") && !statement.Has("=");
      if (inner.kind == kNamespace) Define(statement, end, declared);
      NoteUses(current_, statement, declared);
      inner.kind = is_class ? kClass : kBody;
    }
    if (end == "}") scope_ = scopes_[scope_].outer;
    if (end != "{") return;
    scope_ = scopes_.size();
    scopes_.push_back(std::move(inner));
  }

  // Makes what a statement outside any class or function defines the current definition. If `names` has no
  // function's, it gets the place of the other name.
  void Define(const Statement& head, std::string_view end, std::vector<size_t>& names) {
    // It goes on with the last, as after the braces of `x{0}` in a constructor.
    if (head.size() == 0 || IsOneOf(head[0], {",", ")", "catch"})) return;
    current_.clear();
    const bool is_local = scopes_[scope_].is_unnamed || head.Has("static");
    const bool instantiates = head[0] == "template" && head[1] != "<";
    if (!names.empty()) {
      // What is static has to be defined here, and may be a variable with arguments.
      if (end == "{" || instantiates || head.Has("static")) DefineFunctions(head, names, is_local);
      return;
    }
    const size_t at = head.OtherName();
    if (at == head.size()) return;
    names = {at};
    const bool is_type = !head.Has("=") && (head.Has("struct") || head.Has("class") || head.Has("enum"));
    if (end != "{" && !head.Has("=") &&
        (head.Has("extern") || head.Has("using") || (is_type && head.size() == 2)))
      return;
    current_ = head[at];
    // In C++ a constant is its file's own, and only C has tables that are not.
    const bool is_constant =
        (head.Has("const") || head.Has("constexpr")) && !head.Has("extern") && end != "{" && !head.Has("*");
    if (!is_local && !is_type && !is_constant && !head.Has("using") && !head.Has("typedef"))
      linkage_.exported_data.insert(current_);
  }

  void DefineFunctions(const Statement& head, const std::vector<size_t>& names, bool is_local) {
    current_ = head[names.back()];
    for (const size_t at : names) {
      const Word word = WordAt(head, at);
      functions_.insert(word.name);
      if (word.name != current_) words_[word.name].used.insert(WordAt(head, names.back()));
      if (is_local) {
        linkage_.local.insert(word.qualified);
      } else {
        linkage_.exported.insert({word.name, word.qualified});
      }
    }
  }

  Linkage::Uses UsesOf(const Words& words) const {
    Linkage::Uses uses;
    for (const auto& [name, qualified, says_where, is_call] : words.used) {
      if (!is_call && !says_where && words.variables.contains(name)) continue;
      const bool is_own = words_.contains(name);
      if (is_own) uses.own.insert(name);
      // A function may have overloads in other files.
      if (says_where || functions_.contains(name)) {
        uses.foreign.insert(qualified);
      } else if (!is_own || is_call) {
        uses.foreign.insert(name);
      }
    }
    return uses;
  }

  std::vector<Scope> scopes_ = {Scope()};
  size_t scope_ = 0;  // the one that is being read
  std::vector<size_t> scopes_at_if_;
  std::string current_;  // the definition that is being read
  std::map<std::string, Words> words_;
  StringSet functions_;
  Linkage linkage_;
};

}  // namespace

Linkage LinkageOf(std::string_view source) { return LinkageReader().Read(source); }

}  // namespace kernelgraph::kernels
