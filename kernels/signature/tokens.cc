#include "kernels/signature/tokens.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "base/strings.h"

namespace kernelgraph::kernels {
namespace {

constexpr auto kAttributeWords = std::to_array<std::string_view>(
    {"__attribute__", "__launch_bounds__", "__cluster_dims__", "__maxnreg__", "__align__", "alignas"});

// Space, line splices and comments.
constexpr std::string_view kGap = R"([ \t\r\f\v]|\\\r?\n|//(?:\\\r?\n|[^\n])*|/\*.*?(?:\*/|$))";
// Compilers allow `$` and letters beyond ASCII in a name.
constexpr std::string_view kLongToken =
    R"(\d(?:'?[\w.])*|[\w$\x80-\xff]+|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')";

// No pattern here has a group, with which RE2 would be some fifty times slower.
std::string_view Consume(re2::StringPiece& rest, const RE2& pattern) {
  const char* const start = rest.data();
  RE2::Consume(&rest, pattern);
  return {start, rest.data()};
}

// Empty at the end.
std::string_view NextToken(re2::StringPiece& rest) {
  // Threads that share a pattern take turns at its lock.
  thread_local const RE2 gaps(fmt::format("(?s)(?:{})*", kGap), RE2::Latin1);
  thread_local const RE2 token(fmt::format("(?s){}|.", kLongToken), RE2::Latin1);
  Consume(rest, gaps);
  return Consume(rest, token);
}

// What follows its `#`.
std::vector<std::string> ReadDirective(re2::StringPiece& rest) {
  std::vector<std::string> words;
  for (std::string_view token = NextToken(rest); !token.empty() && token != "\n"; token = NextToken(rest))
    words.emplace_back(token);
  return words;
}

// Gives each one's offset and words.
std::vector<std::pair<size_t, std::vector<std::string>>> FindDirectives(std::string_view source) {
  static const RE2 code(fmt::format("(?s)(?:{}|{}|[^#])*", kGap, kLongToken), RE2::Latin1);
  std::vector<std::pair<size_t, std::vector<std::string>>> directives;
  re2::StringPiece rest(source.data(), source.size());
  for (Consume(rest, code); !rest.empty(); Consume(rest, code)) {
    const size_t offset = source.size() - rest.size();
    rest.remove_prefix(1);
    directives.emplace_back(offset, ReadDirective(rest));
  }
  return directives;
}

}  // namespace

Tokens Tokenize(std::string_view source) {
  // These would otherwise be taken for letters.
  static const RE2 wide_space(R"([\x{85}\p{Z}\p{Cf}])");
  std::string text(source);
  if (!std::ranges::all_of(text, absl::ascii_isascii)) RE2::GlobalReplace(&text, wide_space, " ");
  Tokens tokens;
  re2::StringPiece rest(text);
  for (std::string_view token = NextToken(rest); !token.empty(); token = NextToken(rest)) {
    if (token == "#") {
      const std::vector<std::string> words = ReadDirective(rest);
      if (words.empty()) continue;
      if (words[0] == "define") tokens.macros.emplace_back(words.begin() + 1, words.end());
      if (words[0].starts_with("if") || words[0].starts_with("el") || words[0] == "endif")
        tokens.conditions.emplace_back(tokens.code.size(), words);
    } else if (token != "\n") {
      tokens.code.emplace_back(token);
    }
  }
  return tokens;
}

std::vector<std::vector<std::string>> DirectivesIn(std::string_view source) {
  std::vector<std::vector<std::string>> directives;
  for (auto& [offset, words] : FindDirectives(source)) directives.push_back(std::move(words));
  return directives;
}

std::vector<Include> IncludesIn(std::string_view source) {
  static const RE2 include(R"(include(["<])([^">]+))", RE2::Latin1);
  // Whether such a file is there decides which program is compiled.
  static const RE2 query(R"(__has_include\((["<])([^">]+))", RE2::Latin1);
  std::vector<Include> includes;
  const auto directives = FindDirectives(source);
  const auto line_at = [&](size_t at) {
    return at < directives.size() ? Join(directives[at].second, " ") : "";
  };
  const bool has_guard =
      line_at(0).starts_with("ifndef ") && line_at(1) == "define " + directives[0].second.back();
  int depth = has_guard ? -1 : 0;
  for (const auto& [offset, words] : directives) {
    const std::string line = Join(words, "");
    if (line.starts_with("if")) ++depth;
    if (line.starts_with("endif")) depth = std::max(depth - 1, 0);
    re2::StringPiece directive(line);
    std::string bracket;
    std::string path;
    if (RE2::Consume(&directive, include, &bracket, &path))
      includes.push_back({path, bracket == "\"", offset, depth > 0});
    while (RE2::FindAndConsume(&directive, query, &bracket, &path))
      includes.push_back({path, bracket == "\"", offset, /*is_conditional=*/true});
  }
  return includes;
}

std::vector<std::string> WithoutAttributes(const std::vector<std::string>& code) {
  std::vector<std::string> kept;
  for (size_t i = 0; i < code.size(); ++i) {
    const std::string_view next = i + 1 < code.size() ? code[i + 1] : std::string_view();
    if (next == "(" && std::ranges::count(kAttributeWords, code[i]) > 0) {
      i = ClosingBracket(code, i + 1);
    } else if (next == "[" && code[i] == "[") {
      i = ClosingBracket(code, i);
    } else {
      kept.push_back(code[i]);
    }
  }
  return kept;
}

size_t ClosingBracket(const std::vector<std::string>& code, size_t open) {
  int depth = 0;
  for (size_t i = open; i < code.size(); ++i) {
    if (code[i] == "(" || code[i] == "[") ++depth;
    if ((code[i] == ")" || code[i] == "]") && --depth == 0) return i;
  }
  return code.size();
}

bool IsIdentifier(std::string_view text) {
  return !text.empty() && !absl::ascii_isdigit(text[0]) &&
         std::ranges::all_of(text, [](char c) { return absl::ascii_isalnum(c) || c == '_'; });
}

}  // namespace kernelgraph::kernels
