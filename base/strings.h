// Small operations on UTF-8 strings. Returned views point into the argument.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kernelgraph {

// Without the white space at either end; that includes no-break and zero-width spaces.
std::string_view Trim(std::string_view text);

std::string AsciiLower(std::string_view text);

// Keeps empty pieces, so there is always at least one.
std::vector<std::string_view> Split(std::string_view text, char separator);

// What stands between spaces.
std::vector<std::string> Words(std::string_view text);

template <typename Range>
std::string Join(const Range& pieces, std::string_view separator) {
  std::string joined;
  std::string_view before;
  for (const auto& piece : pieces) {
    joined.append(before).append(piece);
    before = separator;
  }
  return joined;
}

// "a, b, c and 4 more", with at most `limit` names spelled out.
std::string ListOf(std::span<const std::string> names, size_t limit = 5);

// "1 kernel", "1,200 kernels".
std::string Counted(uint64_t count, std::string_view noun);

// At most so many bytes, of whole characters, and then "..." if there were more.
std::string Shortened(std::string_view text, size_t bytes);

// In double quotes for a message, and cut short if long.
std::string Quoted(std::string_view text);

// With %XX for each byte but those that RFC 3986 leaves unreserved.
std::string PercentEncoded(std::string_view text, std::string_view also_plain = "");

// Whether all of `text` fits a shell pattern of `*`, `?` and `[...]`.
bool MatchesGlob(const std::string& pattern, const std::string& text);

// The candidate that the fewest edits turn into `name`; empty if there are none.
std::string_view Nearest(std::string_view name, std::span<const std::string_view> candidates);
// How many bytes have to be added, dropped or replaced.
size_t EditDistance(std::string_view a, std::string_view b);

std::string_view FirstLine(std::string_view text);

// Keeps empty lines, and so a text that ends with a line break has an empty one last.
std::vector<std::string_view> Lines(std::string_view text);

inline bool IsOneOf(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

}  // namespace kernelgraph
