#include "kernels/signature/tokens.h"

#include <absl/strings/ascii.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "base/strings.h"

namespace kernelgraph::kernels {
namespace {

constexpr auto kAttributeWords = std::to_array<std::string_view>(
    {"__attribute__", "__launch_bounds__", "__cluster_dims__", "__maxnreg__", "__align__", "alignas"});

// Consumes a comment, a line splice, or one token.
bool NextToken(re2::StringPiece& rest, std::string& token) {
  static const RE2 pattern(R"((?s)(?:[ \t\r\f\v]|\\\r?\n|//(?:\\\r?\n|[^\n])*|/\*.*?(?:\*/|$))*)"
                           R"((\d(?:'?[\w.])*|\w+|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|.|$))",
                           RE2::Latin1);
  return RE2::Consume(&rest, pattern, &token) && !token.empty();
}

void ReadDirective(re2::StringPiece& rest, size_t offset, Tokens& tokens) {
  std::vector<std::string> words;
  for (std::string token; NextToken(rest, token) && token != "\n";) words.push_back(token);
  if (!words.empty() && words[0] == "define") tokens.macros.emplace_back(words.begin() + 1, words.end());
  std::vector<Include>& includes = tokens.includes;
  const std::string line = Join(words, "");
  static const RE2 pattern(R"(include(["<])([^">]+))", RE2::Latin1);
  re2::StringPiece directive(line);
  std::string bracket;
  std::string path;
  if (RE2::Consume(&directive, pattern, &bracket, &path)) includes.push_back({path, bracket == "\"", offset});
  // Whether such a file is there decides which program is compiled.
  static const RE2 query(R"(__has_include\((["<])([^">]+))", RE2::Latin1);
  while (RE2::FindAndConsume(&directive, query, &bracket, &path))
    includes.push_back({path, bracket == "\"", offset});
}

}  // namespace

Tokens Tokenize(std::string_view source) {
  Tokens tokens;
  re2::StringPiece rest(source.data(), source.size());
  for (std::string token; NextToken(rest, token);) {
    if (token == "#") {
      ReadDirective(rest, source.size() - rest.size() - 1, tokens);
    } else if (token != "\n") {
      tokens.code.push_back(token);
    }
  }
  return tokens;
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
