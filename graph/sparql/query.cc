#include "graph/sparql/query.h"

#include <algorithm>
#include <array>

#include "base/strings.h"

namespace kernelgraph::graph::sparql {

OwnedTerm OwnedTerm::From(const Term& term) {
  return {term.kind, std::string(term.value), std::string(term.datatype == kXsdString ? "" : term.datatype),
          AsciiLower(term.language)};
}

std::string_view SpellingOf(Op op) {
  constexpr auto kSpellings =
      std::to_array<std::string_view>({"",  "",   "EXISTS", "||", "&&", "!",  "IN", "BOUND", "IF", "COALESCE",
                                       "=", "!=", "<",      "<=", ">",  ">=", "+",  "-",     "*",  "/"});
  static_assert(kSpellings.size() == static_cast<size_t>(Op::kDivide) + 1);
  return kSpellings[static_cast<size_t>(op)];
}

bool MayBeEmpty(const Path& path) {
  switch (path.kind) {
    case Path::Kind::kLink:
    case Path::Kind::kAnyLinkBut:
      return false;
    case Path::Kind::kZeroOrOne:
    case Path::Kind::kZeroOrMore:
      return true;
    case Path::Kind::kSequence:
      return std::ranges::all_of(path.parts, MayBeEmpty);
    default:
      return std::ranges::any_of(path.parts, MayBeEmpty);
  }
}

}  // namespace kernelgraph::graph::sparql
