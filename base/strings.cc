#include "base/strings.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "base/numbers.h"
#include "base/text.h"

namespace kernelgraph {
namespace {

constexpr std::array<std::string_view, 9> kSpaces = {" ",  "\t",     "\n",     "\r",    "\f",
                                                     "\v", "\u00A0", "\u200B", "\uFEFF"};

}  // namespace

std::string_view Trim(std::string_view text) {
  const auto is_plain = [](char byte) { return absl::ascii_isgraph(byte); };
  if (text.empty() || (is_plain(text.front()) && is_plain(text.back()))) return text;
  for (size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view space : kSpaces) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

std::string AsciiLower(std::string_view text) { return absl::AsciiStrToLower({text.data(), text.size()}); }

std::vector<std::string_view> Split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (size_t end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    pieces.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  pieces.push_back(text);
  return pieces;
}

std::vector<std::string> Words(std::string_view text) {
  std::vector<std::string> words;
  for (const std::string_view word : Split(text, ' ')) {
    if (!word.empty()) words.emplace_back(word);
  }
  return words;
}

std::string ListOf(std::span<const std::string> names, size_t limit) {
  if (names.size() <= limit) return Join(names, ", ");
  return fmt::format("{} and {} more", Join(names.first(limit), ", "), WithThousands(names.size() - limit));
}

std::string Counted(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", WithThousands(count), noun, count == 1 ? "" : "s");
}

std::string Shortened(std::string_view text, size_t bytes) {
  if (text.size() <= bytes) return std::string(text);
  while (bytes > 0 && !StartsCharacter(text[bytes])) --bytes;
  return fmt::format("{}...", text.substr(0, bytes));
}

std::string Quoted(std::string_view text) { return fmt::format("\"{}\"", Shortened(text, 80)); }

std::string PercentEncoded(std::string_view text, std::string_view also_plain) {
  constexpr std::string_view kHexDigits = "0123456789ABCDEF";
  std::string encoded;
  encoded.reserve(text.size());
  for (const char c : text) {
    if (absl::ascii_isalnum(c) || c == '-' || c == '.' || c == '_' || c == '~' ||
        also_plain.find(c) != std::string_view::npos) {
      encoded += c;
    } else {
      encoded.append({'%', kHexDigits[(c >> 4) & 0xF], kHexDigits[c & 0xF]});
    }
  }
  return encoded;
}

bool MatchesGlob(const std::string& pattern, const std::string& text) {
  return pattern == text || fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

size_t EditDistance(std::string_view a, std::string_view b) {
  // The cost is quadratic, and a suggestion gains nothing from the tail of a huge name.
  constexpr size_t kCompared = 128;
  a = a.substr(0, kCompared);
  b = b.substr(0, kCompared);
  std::array<size_t, kCompared + 1> costs{};
  std::iota(costs.begin(), costs.end(), 0);
  for (const char letter : a) {
    size_t diagonal = costs[0]++;
    for (size_t i = 0; i < b.size(); ++i) {
      const size_t replaced = diagonal + (letter == b[i] ? 0 : 1);
      diagonal = costs[i + 1];
      costs[i + 1] = std::min({replaced, costs[i] + 1, diagonal + 1});
    }
  }
  return costs[b.size()];
}

std::string_view Nearest(std::string_view name, std::span<const std::string_view> candidates) {
  std::string_view nearest;
  size_t least = SIZE_MAX;
  for (const std::string_view candidate : candidates) {
    const size_t distance = EditDistance(name, candidate);
    if (distance < least) {
      least = distance;
      nearest = candidate;
    }
  }
  return nearest;
}

std::string_view FirstLine(std::string_view text) { return text.substr(0, text.find_first_of("\r\n")); }

std::vector<std::string_view> Lines(std::string_view text) {
  std::vector<std::string_view> lines;
  while (true) {
    text.remove_prefix(lines.emplace_back(FirstLine(text)).size());
    if (text.empty()) return lines;
    text.remove_prefix(text.starts_with("\r\n") ? 2 : 1);
  }
}

}  // namespace kernelgraph
