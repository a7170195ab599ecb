#include "cli/run/secrets.h"

#include <absl/strings/str_replace.h>

#include <algorithm>
#include <array>

#include "base/strings.h"
#include "ontology/formats/results/reader.h"

namespace kernelgraph::cli {
namespace {

// A shorter value, such as `1` or `true`, is no secret and stands in many words by chance.
constexpr size_t kShortestSecret = 6;
// One this long is in a test's name only because the test was given it.
constexpr size_t kLongSecret = 16;

bool SuggestsSecret(std::string_view name) {
  static constexpr std::array kPatterns = {"*token", "*token_*",     "*secret*", "*passw*",   "*_pass",
                                           "*key",   "*credential*", "*auth",    "*_database"};
  const std::string lower = AsciiLower(name);
  return std::ranges::any_of(kPatterns, [&](const char* pattern) { return MatchesGlob(pattern, lower); });
}

std::string_view PasswordOfUrl(std::string_view url) {
  const size_t scheme = url.find("://");
  if (scheme == std::string_view::npos) return {};
  url.remove_prefix(scheme + 3);
  const size_t at = url.substr(0, url.find('/')).rfind('@');
  const size_t colon = url.find(':');
  return at == std::string_view::npos || colon > at ? std::string_view()
                                                    : url.substr(colon + 1, at - colon - 1);
}

bool SayTheSame(const ontology::ResultFile& one, const ontology::ResultFile& other, bool compares_names) {
  return one.commit == other.commit &&
         std::ranges::equal(one.results, other.results, [&](const auto& a, const auto& b) {
           return a.status == b.status && a.time_us == b.time_us && a.device == b.device &&
                  (!compares_names || (a.name == b.name && a.family == b.family));
         });
}

}  // namespace

Secrets::Secrets(const std::vector<std::string>& command,
                 const std::map<std::string, std::string>& variables) {
  for (const auto& [name, value] : variables) Consider(name, value);
  std::string before;
  for (const std::string& word : Words(Join(command, " "))) {
    const size_t equals = word.find('=');
    if (equals != std::string::npos) Consider(word.substr(0, equals), word.substr(equals + 1));
    Consider(before.starts_with("--") && !word.starts_with('-') ? before : "", word);
    before = equals == std::string::npos ? word : "";
  }
  std::erase_if(values_, [](const std::string& value) { return value.size() < kShortestSecret; });
  std::ranges::sort(values_, std::greater(), &std::string::size);
}

void Secrets::Consider(const std::string& name, const std::string& value) {
  std::vector<std::string> parts = {std::string(PasswordOfUrl(value))};
  // A key of several lines is printed with all kinds of breaks between them.
  if (SuggestsSecret(name)) {
    for (const std::string_view line : Lines(value)) parts.emplace_back(line);
  }
  for (const std::string& part : parts) {
    // As it is, and as XML's text, XML's attributes and JSON spell it.
    values_.insert(
        values_.end(),
        {part, absl::StrReplaceAll(part, {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}}),
         absl::StrReplaceAll(part, {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}}),
         absl::StrReplaceAll(part, {{"\\", "\\\\"}, {"\"", "\\\""}})});
  }
  values_.erase(std::ranges::unique(values_).begin(), values_.end());
}

std::string Secrets::Masked(std::string text) const {
  for (const std::string& value : values_) absl::StrReplaceAll({{value, "***"}}, &text);
  return text;
}

std::vector<std::string> Secrets::Masked(std::vector<std::string> words) const {
  for (std::string& word : words) word = Masked(std::move(word));
  return words;
}

std::string Secrets::MaskedResults(std::string bytes) const {
  for (const std::string& value : values_) {
    if (bytes.find(value) == std::string::npos) continue;
    std::string masked = absl::StrReplaceAll(bytes, {{value, "***"}});
    const absl::StatusOr<ontology::ResultFile> before = ontology::ReadResults("", bytes);
    const absl::StatusOr<ontology::ResultFile> after = ontology::ReadResults("", masked);
    if (before.ok() ? after.ok() && SayTheSame(*before, *after, value.size() < kLongSecret) : !after.ok())
      bytes = std::move(masked);
  }
  return bytes;
}

}  // namespace kernelgraph::cli
