#include "kernels/signature/word_lines.h"

#include <re2/re2.h>

#include <algorithm>

#include "kernels/signature/linkage.h"

namespace kernelgraph::kernels {

std::set<size_t> LinesWith(const std::string& word_pattern, std::string_view source) {
  const RE2 pattern(word_pattern, RE2::Latin1);
  const Linkage linkage = LinkageOf(source);
  std::set<std::string> stand_ins;
  const auto fits = [&](const std::string& word) {
    return stand_ins.contains(word) || RE2::FullMatch(word, pattern);
  };
  for (size_t known = SIZE_MAX; known != stand_ins.size();) {
    known = stand_ins.size();
    for (const auto& [name, uses] : linkage.definitions) {
      if (std::ranges::any_of(uses.foreign, fits) || std::ranges::any_of(uses.own, fits))
        stand_ins.insert(name);
    }
  }
  // A name after `void` is being defined.
  static const RE2 piece(R"((?s)(//[^\n]*|/\*.*?\*/|void\s+\w+|\w+|.))", RE2::Latin1);
  std::set<size_t> lines;
  size_t line = 1;
  std::string word;
  for (re2::StringPiece rest(source.data(), source.size()); RE2::Consume(&rest, piece, &word);) {
    if (fits(word)) lines.insert(line);
    line += std::ranges::count(word, '\n');
  }
  return lines;
}

}  // namespace kernelgraph::kernels
