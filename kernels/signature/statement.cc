#include "kernels/signature/statement.h"

#include <absl/strings/ascii.h>

#include <algorithm>

#include "base/strings.h"
#include "kernels/signature/tokens.h"

namespace kernelgraph::kernels {

Statement::Statement(std::span<const std::string> tokens) : tokens_(tokens) {
  const Statement& self = *this;
  for (int round = 0, angle = 0, at = 0; at < std::ssize(tokens); ++at) {
    const std::string_view token = self[at];
    if (round == 0 && angle == 0) outer_.push_back(at);
    round = std::max(round + static_cast<int>(token == "(") - static_cast<int>(token == ")"), 0);
    if (round > 0) continue;
    if (token == "<" && IsIdentifier(self[at - 1]) && self[at - 1] != "operator" && self[at + 1] != "<")
      ++angle;
    if (token == ">" && angle > 0) --angle;
  }
}

bool Statement::Has(std::string_view token) const {
  return std::ranges::any_of(outer_, [&](size_t at) { return tokens_[at] == token; });
}

bool Statement::StartsList(size_t at) const {
  const Statement& self = *this;
  return self[at] == ":" && self[at - 1] != ":" && self[at + 1] != ":";
}

size_t Statement::NameBefore(size_t place) const {
  const auto next = std::ranges::lower_bound(outer_, place);
  if (next == outer_.begin()) return size();
  return tokens_[*(next - 1)] == "<" ? *(next - 1) - 1 : *(next - 1);
}

std::vector<size_t> Statement::Functions() const {
  const Statement& self = *this;
  std::vector<size_t> names;
  for (const size_t at : outer_) {
    // An operator is called without its name, so it goes by its class.
    if (self[at] == "operator")
      return self[at - 1] == ":" && NameBefore(at - 2) < size() ? std::vector{NameBefore(at - 2)} : names;
    if (StartsList(at) || self[at] == "=") break;
    if (self[at] != "(" || self[at + 1] == "*") continue;
    const size_t name = NameBefore(at);
    if (!IsIdentifier(self[name]) || IsOneOf(self[name], {"decltype", "noexcept", "requires", "throw",
                                                          "static_assert", "_Pragma", "__declspec", "catch"}))
      continue;
    // A name in capitals with no type before it is a macro's, such as TEST.
    const bool has_type = IsIdentifier(self[name - 1]) || IsOneOf(self[name - 1], {"*", "&", ">", ":"});
    if (has_type || std::ranges::any_of(self[name], absl::ascii_islower)) names.push_back(name);
  }
  return names;
}

size_t Statement::OtherName() const {
  const Statement& self = *this;
  size_t name = size();
  for (const size_t at : outer_) {
    if (StartsList(at) || IsOneOf(self[at], {"=", "[", "final"})) break;
    if (self[at] == "(" && self[at + 1] == "*") {
      const size_t pointer = self[at + 2] == "const" ? at + 3 : at + 2;
      return IsIdentifier(self[pointer]) ? pointer : size();
    }
    if (self[at] == "(") name = size();
    if (IsIdentifier(self[at])) name = at;
  }
  return name;
}

bool Statement::IsCall(size_t at) const { return IsOneOf((*this)[at + 1], {"(", "<"}); }

bool Statement::IsMember(size_t at) const {
  const Statement& self = *this;
  return self[at - 1] == "." || (self[at - 1] == ">" && self[at - 2] == "-");
}

bool Statement::IsVariable(size_t at) const {
  const Statement& self = *this;
  if (!IsOneOf(self[at + 1], {"", "=", ",", ")", "[", ":", ">"}) || self[at + 2] == ":") return false;
  size_t type = at - 1;
  while (IsOneOf(self[type], {"*", "&"})) --type;
  return self[type] == ">" ||
         (IsIdentifier(self[type]) && !IsOneOf(self[type], {"return", "new", "struct", "class", "public"}));
}

}  // namespace kernelgraph::kernels
