#include "graph/sparql/parse/reading.h"

#include <utf8proc.h>

#include <charconv>

#include "base/problem.h"
#include "base/status.h"
#include "base/strings.h"
#include "base/text.h"
#include "graph/iri.h"

namespace kernelgraph::graph::sparql {

void Reading::Declare(const SyntaxNode& declaration) {
  std::string iri = IriOf(declaration.children.back());
  if (declaration.tag == Tag::kBase) {
    query_.base_iri = std::move(iri);
  } else {
    const SyntaxNode& name = declaration.children.front();
    prefixes_[Unescaped(name, name.text.substr(0, name.text.size() - 1))] = std::move(iri);
  }
}

std::string Reading::Unescaped(const SyntaxNode& place, std::string_view text) {
  std::string plain;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] != '\\') {
      plain += text[at];
    } else if (const char escape = text[++at]; escape == 'u' || escape == 'U') {
      const std::string_view digits = text.substr(at + 1, escape == 'u' ? 4 : 8);
      at += digits.size();
      utf8proc_int32_t code = -1;
      std::from_chars(digits.data(), digits.data() + digits.size(), code, 16);
      if (!utf8proc_codepoint_valid(code)) Fail(place, fmt::format("\\{}{} is no character", escape, digits));
      AppendCharacter(code, plain);
    } else {
      const size_t control = std::string_view("tbnrf").find(escape);
      plain += control == std::string_view::npos ? escape : std::string_view("\t\b\n\r\f")[control];
    }
  }
  return plain;
}

std::string Reading::IriOf(const SyntaxNode& iri) {
  if (iri.tag == Tag::kA || !status_.ok()) return std::string(kRdfType);
  std::string text;
  if (iri.tag == Tag::kIri) {
    text = Unescaped(iri, iri.text.substr(1, iri.text.size() - 2));
    if (!query_.base_iri.empty()) text = ResolveIri(query_.base_iri, text);
    if (!HasScheme(text)) Fail(iri, fmt::format("{} is a relative IRI, and there is no BASE", Quoted(text)));
  } else {
    const size_t colon = iri.text.find(':');
    const std::string name = Unescaped(iri, iri.text.substr(0, colon));
    if (!prefixes_.contains(name))
      Fail(iri, fmt::format("the prefix {} is not declared", Quoted(name + ":")));
    text = prefixes_[name] + Unescaped(iri, iri.text.substr(colon + 1));
    if (!HasSoundParts(text))
      Fail(iri, fmt::format("with its prefix this is {}, which is no IRI", Quoted(text)));
  }
  if (!IsWritableIri(text)) Fail(iri, "an escape gives a character that no IRI may hold");
  // A long prefix, used many times, would make a small query a large one.
  constexpr size_t kMostBytes = 32 * kMaxQueryBytes;
  constant_bytes_ += text.size();
  if (constant_bytes_ > kMostBytes)
    Fail(iri, fmt::format("the IRIs take more than {} MiB", kMostBytes >> 20));
  return text;
}

std::string Reading::StringOf(const SyntaxNode& string) {
  const std::string_view text = string.text;
  const size_t quotes = text.size() >= 6 && text[1] == text[0] ? 3 : 1;
  return Unescaped(string, text.substr(quotes, text.size() - 2 * quotes));
}

Node Reading::Constant(const Term& term) {
  query_.constants.push_back(OwnedTerm::From(term));
  return {Node::Kind::kConstant, static_cast<uint32_t>(query_.constants.size() - 1)};
}

Node Reading::NodeOf(const SyntaxNode& term) {
  switch (term.tag) {
    case Tag::kVariable:
      return Node::Of(VariableOf(term));
    case Tag::kInteger:
      return Constant(Term::Literal(term.text, kXsdInteger));
    case Tag::kDecimal:
      return Constant(Term::Literal(term.text, kXsdDecimal));
    case Tag::kDouble:
      return Constant(Term::Literal(term.text, kXsdDouble));
    case Tag::kBoolean:
      return Constant(Term::Boolean(term.text.starts_with('t') || term.text.starts_with('T')));
    case Tag::kLiteral: {
      const std::string text = StringOf(term.children.front());
      const SyntaxNode& last = term.children.back();
      if (last.tag == Tag::kLanguage) return Constant({TermKind::kLiteral, text, {}, last.text.substr(1)});
      return Constant(Term::Literal(text, last.tag == Tag::kString ? "" : IriOf(last)));
    }
    default:
      return Constant(Term::Iri(IriOf(term)));
  }
}

Variable Reading::VariableOf(const SyntaxNode& variable) {
  const auto [entry, is_new] = names_.try_emplace(Unescaped(variable, variable.text.substr(1)));
  if (is_new) {
    entry->second = NewVariable(variable);
    query_.variables[entry->second] = entry->first;
  }
  ++query_.mentions[entry->first];
  return entry->second;
}

Variable Reading::NewVariable(const SyntaxNode& place) {
  if (query_.variables.size() == kMaxVariables) {
    Fail(place, fmt::format("the query has more than {} variables, counting blank nodes, aggregates and the "
                            "steps of paths",
                            kMaxVariables));
    return 0;
  }
  query_.variables.emplace_back();
  return static_cast<Variable>(query_.variables.size() - 1);
}

Variable Reading::BlankVariable(const SyntaxNode& label, size_t basic_pattern) {
  const auto [entry, is_new] = blank_labels_.try_emplace(label.text);
  if (is_new) entry->second = {NewVariable(label), basic_pattern};
  if (entry->second.second != basic_pattern) {
    Fail(label, fmt::format("the blank node {} is already used in another pattern", Quoted(label.text)));
  }
  return entry->second.first;
}

void Reading::CountPart(const SyntaxNode& place) {
  if (++parts_ == kMaxQueryParts + 1) {
    Fail(place, fmt::format("the query has more than {} patterns and clauses", kMaxQueryParts));
  }
}

absl::Status Reading::ErrorAt(const SyntaxNode& place, std::string_view message) const {
  return InputError(file_, PositionAt(text_, place.text.data() - text_.data()), message);
}

void Reading::Fail(const SyntaxNode& place, std::string_view message) {
  if (status_.ok()) status_ = ErrorAt(place, message);
}

void Reading::Warn(const SyntaxNode& place, std::string_view message) {
  constexpr size_t kMostWarnings = 10;
  if (query_.warnings.size() < kMostWarnings) query_.warnings.push_back(MessageOf(ErrorAt(place, message)));
}

void Reading::NoteUnsupported(const SyntaxNode& place, std::string_view message) {
  if (query_.unsupported.empty()) query_.unsupported = MessageOf(ErrorAt(place, message));
}

}  // namespace kernelgraph::graph::sparql
