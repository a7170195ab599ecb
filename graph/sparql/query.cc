#include "graph/sparql/query.h"

#include <algorithm>
#include <array>

#include "base/strings.h"
#include "graph/iri.h"
#include "graph/sparql/parse/lexemes.h"

namespace kernelgraph::graph::sparql {
namespace {

template <typename Lexeme>
bool IsWhole(std::string_view text) {
  tao::pegtl::memory_input<tao::pegtl::tracking_mode::lazy, tao::pegtl::eol::lf, const char*> in(
      text.data(), text.size(), "");
  return tao::pegtl::parse<tao::pegtl::seq<Lexeme, tao::pegtl::eof>>(in);
}

bool MayBeBare(const Term& term) {
  if (term.datatype.empty()) return false;
  if (term.datatype == kXsdDouble) return IsWhole<lexeme::Double>(term.value);
  if (term.datatype == kXsdInteger) return IsWhole<lexeme::Integer>(term.value);
  if (term.datatype == kXsdDecimal) return IsWhole<lexeme::Decimal>(term.value);
  return term == Term::Boolean(true) || term == Term::Boolean(false);
}

void AppendIri(std::string_view iri, std::span<const Prefix> prefixes, std::string& out) {
  if (const std::string name = prefixes.empty() ? "" : PrefixedName(iri, prefixes);
      IsWhole<lexeme::PrefixedName>(name)) {
    out += name;
  } else {
    out.append("<").append(iri).append(">");
  }
}

void AppendQuoted(std::string_view text, std::string& out) {
  const auto needs_escape = [](char c) {
    return c == '\\' || (c <= '"' && (c == '"' || c == '\t' || c == '\n' || c == '\r'));
  };
  out += '"';
  for (const auto* special = std::ranges::find_if(text, needs_escape); special != text.end();
       special = std::ranges::find_if(text, needs_escape)) {
    out.append(text.begin(), special) += '\\';
    out += std::string_view("tnr\"\\")[std::string_view("\t\n\r\"\\").find(*special)];
    text = {special + 1, text.end()};
  }
  out.append(text) += '"';
}

}  // namespace

void AppendSpelling(const Term& term, std::span<const Prefix> prefixes, std::string& out) {
  if (term.kind == TermKind::kIri) {
    AppendIri(term.value, prefixes, out);
  } else if (term.kind == TermKind::kBlank) {
    out.append("_:").append(term.value);
  } else if (MayBeBare(term)) {
    out += term.value;
  } else {
    AppendQuoted(term.value, out);
    if (!term.language.empty()) out.append("@").append(term.language);
    if (!term.datatype.empty()) AppendIri(term.datatype, prefixes, out.append("^^"));
  }
}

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

bool Query::ReadsDefaultGraph() const {
  return (matches_outside_graph || form == Form::kDescribe) &&
         (dataset.empty() || std::ranges::count(dataset.from, "") > 0);
}

}  // namespace kernelgraph::graph::sparql
