#include "ontology/formats/apr/rust_source.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <vector>

#include "base/strings.h"
#include "base/text.h"

namespace kernelgraph::ontology {
namespace {

using Tokens = std::vector<std::string_view>;

// Gives words and single marks, and leaves out comments, strings and characters.
class RustLexer {
 public:
  explicit RustLexer(std::string_view source) : rest_(source) {}

  // Absent if the source ends inside a comment or string.
  std::optional<Tokens> Run() && {
    while (!rest_.empty()) {
      if (!Step()) return std::nullopt;
    }
    return std::move(tokens_);
  }

 private:
  static bool InWord(char byte) { return absl::ascii_isalnum(byte) || byte == '_'; }

  std::string_view Take(size_t size) {
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  bool Step() {
    if (rest_.starts_with("/*")) return SkipBlockComment();
    if (rest_.starts_with('"')) return SkipQuoted('"');
    if (rest_.starts_with('\'') && AtCharacter()) return SkipQuoted('\'');
    if (rest_.starts_with("//")) {
      Take(rest_.find_first_of("\r\n"));
    } else if (absl::ascii_isspace(rest_.front())) {
      Take(1);
    } else if (!InWord(rest_.front())) {
      tokens_.push_back(Take(1));
    } else {
      const std::string_view word = Take(std::ranges::find_if_not(rest_, InWord) - rest_.begin());
      const size_t hashes = rest_.find_first_not_of('#');
      const bool raw =
          (word == "r" || word == "br" || word == "cr") && hashes < rest_.size() && rest_[hashes] == '"';
      if (raw) return SkipRawString(hashes);
      tokens_.push_back(word);
    }
    return true;
  }

  // Tells 'a' from the lifetime 'a.
  bool AtCharacter() const {
    size_t end = 2;
    while (end < rest_.size() && !StartsCharacter(rest_[end])) ++end;
    return end < rest_.size() && (rest_[1] == '\\' || rest_[end] == '\'');
  }

  bool SkipQuoted(char quote) {
    Take(1);
    while (!rest_.empty() && rest_.front() != quote) Take(rest_.front() == '\\' ? 2 : 1);
    return !Take(1).empty();
  }

  bool SkipRawString(size_t hashes) {
    const size_t end = rest_.find('"' + std::string(hashes, '#'), hashes + 1);
    if (end == std::string_view::npos) return false;
    Take(end + 1 + hashes);
    return true;
  }

  bool SkipBlockComment() {
    int depth = 0;
    do {
      const int change = rest_.starts_with("/*") ? 1 : rest_.starts_with("*/") ? -1 : 0;
      depth += change;
      Take(change == 0 ? 1 : 2);
    } while (depth > 0 && !rest_.empty());
    return depth == 0;
  }

  std::string_view rest_;
  Tokens tokens_;
};

// The tokens of every `mod NAME { ... }`, braces and all; absent if one is never closed.
std::optional<Tokens> ModuleBodies(const Tokens& tokens, std::string_view name) {
  Tokens bodies;
  int depth = 0;
  for (size_t i = 0; i < tokens.size(); ++i) {
    const bool opens = i >= 2 && tokens[i - 2] == "mod" && tokens[i - 1] == name && tokens[i] == "{";
    if (depth == 0 && !opens) continue;
    bodies.push_back(tokens[i]);
    depth += tokens[i] == "{" ? 1 : tokens[i] == "}" ? -1 : 0;
  }
  return depth == 0 ? std::optional(bodies) : std::nullopt;
}

// Appends the rules of the source's macros that the code uses, and of those that these do.
void AddUsedMacros(const Tokens& source, Tokens& code) {
  std::multimap<std::string_view, Tokens> macros;
  for (size_t i = 3; i < source.size(); ++i) {
    if (source[i - 3] != "macro_rules" || source[i - 2] != "!") continue;
    Tokens& rules = macros.emplace(source[i - 1], Tokens())->second;
    for (int depth = 0; i < source.size(); ++i) {
      const std::string_view token = rules.emplace_back(source[i]);
      if (IsOneOf(token, {"{", "(", "["})) ++depth;
      if (IsOneOf(token, {"}", ")", "]"})) --depth;
      if (depth <= 0) break;
    }
  }
  for (size_t i = 1; i < code.size(); ++i) {
    if (code[i] != "!") continue;
    while (const auto macro = macros.extract(code[i - 1]))
      std::ranges::copy(macro.mapped(), std::back_inserter(code));
  }
}

bool DefinesAny(const Tokens& tokens, const std::set<std::string>& functions) {
  return std::ranges::adjacent_find(tokens, [&](std::string_view keyword, std::string_view name) {
           return keyword == "fn" && functions.contains(std::string(name));
         }) != tokens.end();
}

bool ContinuesElsewhere(const Tokens& tokens) {
  for (size_t i = 0; i + 2 < tokens.size(); ++i) {
    if ((tokens[i] == "mod" && tokens[i + 2] == ";") || (tokens[i] == "include" && tokens[i + 1] == "!"))
      return true;
  }
  return false;
}

}  // namespace

RustSafety ScanRustModule(std::string_view source, std::string_view module,
                          const std::set<std::string>& functions) {
  const std::string_view name = module.substr(module.rfind(':') + 1);
  const std::optional<Tokens> tokens = RustLexer(source).Run();
  const std::optional<Tokens> bodies = tokens ? ModuleBodies(*tokens, name) : std::nullopt;
  if (!bodies) return {.hint = "ends inside a comment, string or module"};
  if (bodies->empty() && !DefinesAny(*tokens, functions)) {
    return {.hint = fmt::format("has neither `mod {} {{ }}` nor the kernel's functions", name)};
  }
  Tokens code = bodies->empty() ? *tokens : *bodies;
  AddUsedMacros(*tokens, code);
  const bool unsafe = std::ranges::find(code, "unsafe") != code.end();
  const bool unchecked =
      std::ranges::any_of(code, [](std::string_view word) { return word.starts_with("get_unchecked"); });
  if (!ContinuesElsewhere(code)) return {!unsafe, !unchecked};
  // What was found is known; that nothing was found proves nothing.
  RustSafety safety{.hint = "leaves part of the module to another file"};
  if (unsafe) safety.unsafe_free = false;
  if (unchecked) safety.bounds_checked = false;
  return safety;
}

}  // namespace kernelgraph::ontology
