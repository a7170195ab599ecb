#include "base/quoting.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <utility>

namespace kernelgraph {

std::string ShellWord(const std::string& text) {
  const auto is_plain = [](char letter) {
    return absl::ascii_isalnum(letter) || std::string_view("_-./:@").find(letter) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return text;
  return "'" + absl::StrReplaceAll(text, {{"'", "'\\''"}}) + "'";
}

std::vector<std::string> ShellWords(std::string_view line) {
  std::vector<std::string> words;
  bool is_in_word = false;
  char quote = 0;
  for (size_t i = 0; i < line.size(); ++i) {
    const char letter = line[i];
    const bool was_in_word = std::exchange(is_in_word, quote != 0 || !absl::ascii_isspace(letter));
    if (!is_in_word) continue;
    if (!was_in_word) words.emplace_back();
    if (letter == quote) {
      quote = 0;
    } else if (quote == 0 && (letter == '"' || letter == '\'')) {
      quote = letter;
    } else {
      const bool escapes = letter == '\\' && i + 1 < line.size() &&
                           (quote == 0 || (quote == '"' && line.find_first_of("\"\\$`", i + 1) == i + 1));
      words.back() += escapes ? line[++i] : letter;
    }
  }
  return words;
}

std::string CsvField(std::string_view text) {
  const size_t start = text.find_first_not_of(' ');
  const bool is_formula = start != std::string_view::npos && text.find_first_of("=+-@\t\r", start) == start;
  std::string field = is_formula ? "'" : "";
  if (text.find_first_of(",\"\r\n") == std::string_view::npos) return field.append(text);
  for (const char c : text) field.append(c == '"' ? 2 : 1, c);
  return '"' + field + '"';
}

}  // namespace kernelgraph
