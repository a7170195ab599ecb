#include "cli/run/secrets.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "base/strings.h"
#include "ontology/formats/results/reader.h"

namespace kernelgraph::cli {
namespace {

// A shorter value, such as `1` or `true`, is no secret and stands in many words by chance.
constexpr size_t kShortestSecret = 6;
constexpr size_t kLongSecret = 16;

bool FitsAny(const std::string& name, std::initializer_list<const char*> patterns) {
  const std::string lower = AsciiLower(name);
  return std::ranges::any_of(patterns, [&](const char* pattern) { return MatchesGlob(pattern, lower); });
}

// pytest shortens a long value to its two ends, with dots between them.
std::string WithoutEndsOf(const std::string& secret, std::string text) {
  constexpr std::string_view kDots = "...";
  for (size_t length = kShortestSecret; length < secret.size(); ++length) {
    const std::string head = secret.substr(0, length);
    if (text.find(head) == std::string::npos) break;
    absl::StrReplaceAll({{head + std::string(kDots), "***..."}}, &text);
  }
  if (text.find(secret.substr(secret.size() - kShortestSecret)) == std::string::npos) return text;
  for (size_t length = secret.size() - 1; length >= kShortestSecret; --length)
    absl::StrReplaceAll({{std::string(kDots) + secret.substr(secret.size() - length), "...***"}}, &text);
  return text;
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
  std::ranges::sort(secrets_, std::greater(), [](const Secret& secret) { return secret.text.size(); });
}

void Secrets::Consider(const std::string& name, const std::string& value) {
  static const RE2 credentials(R"(://([^\s/:]*)(:[^\s/]*)?@)", RE2::Latin1);
  std::string user;
  std::string password;
  for (re2::StringPiece rest(value); RE2::FindAndConsume(&rest, credentials, &user, &password);) {
    if (!password.empty()) Add(password.substr(1), /*is_well_named=*/true);
    // A token may stand in the user's place.
    if (user.size() >= kLongSecret) Add(user, /*is_well_named=*/false);
  }
  const bool is_well_named =
      FitsAny(name, {"*token", "*secret*", "*passw*", "*_pat", "*api?key", "*access?key"});
  if (!is_well_named && !FitsAny(name, {"*token_*", "*_pass", "*key", "*credential*", "*auth", "*_database"}))
    return;
  // A key of several lines is printed with all kinds of breaks between them.
  for (const std::string_view line : Lines(value)) Add(std::string(line), is_well_named);
}

void Secrets::Add(const std::string& text, bool is_well_named) {
  if (text.size() < kShortestSecret) return;
  // As it is, and as XML's text, XML's attributes and JSON spell it.
  const std::string in_xml = absl::StrReplaceAll(text, {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}});
  const std::set<std::string> spellings = {text, in_xml, absl::StrReplaceAll(in_xml, {{"\"", "&quot;"}}),
                                           absl::StrReplaceAll(text, {{"\\", "\\\\"}, {"\"", "\\\""}})};
  const bool looks_random = std::ranges::any_of(text, absl::ascii_isdigit);
  for (const std::string& spelling : spellings)
    secrets_.push_back({spelling, (is_well_named || looks_random) && text.size() >= kLongSecret});
}

std::string Secrets::Masked(std::string text) const {
  for (const Secret& secret : secrets_) absl::StrReplaceAll({{secret.text, "***"}}, &text);
  return text;
}

std::vector<std::string> Secrets::Masked(std::vector<std::string> words) const {
  for (std::string& word : words) word = Masked(std::move(word));
  return words;
}

std::string Secrets::MaskedResults(std::string bytes) const {
  for (const auto& [text, is_certain] : secrets_) {
    std::string masked = WithoutEndsOf(text, absl::StrReplaceAll(bytes, {{text, "***"}}));
    if (masked == bytes) continue;
    const absl::StatusOr<ontology::ResultFile> before = ontology::ReadResults("", bytes);
    const absl::StatusOr<ontology::ResultFile> after = ontology::ReadResults("", masked);
    if (before.ok() ? after.ok() && SayTheSame(*before, *after, !is_certain) : !after.ok())
      bytes = std::move(masked);
  }
  return bytes;
}

}  // namespace kernelgraph::cli
