// RDF terms as text. See term_id.h for the form that the store keeps.
#pragma once

#include <cstdint>
#include <string_view>

namespace kernelgraph::graph {

inline constexpr std::string_view kRdfNamespace = "http://www.w3.org/1999/02/22-rdf-syntax-ns#";
inline constexpr std::string_view kXsdNamespace = "http://www.w3.org/2001/XMLSchema#";

inline constexpr std::string_view kRdfType = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type";
inline constexpr std::string_view kRdfsSubClassOf = "http://www.w3.org/2000/01/rdf-schema#subClassOf";
inline constexpr std::string_view kXsdBoolean = "http://www.w3.org/2001/XMLSchema#boolean";
inline constexpr std::string_view kXsdDecimal = "http://www.w3.org/2001/XMLSchema#decimal";
inline constexpr std::string_view kXsdDouble = "http://www.w3.org/2001/XMLSchema#double";
inline constexpr std::string_view kXsdInteger = "http://www.w3.org/2001/XMLSchema#integer";
inline constexpr std::string_view kXsdString = "http://www.w3.org/2001/XMLSchema#string";

enum class TermKind : uint8_t { kIri, kBlank, kLiteral };

// Owns nothing: whoever hands one out says how long it lives.
struct Term {
  TermKind kind = TermKind::kIri;
  std::string_view value;     // the IRI, the blank node's label or the lexical form
  std::string_view datatype;  // empty for a plain string and with a language
  std::string_view language;

  static constexpr Term Iri(std::string_view iri) { return {TermKind::kIri, iri}; }
  static constexpr Term Blank(std::string_view label) { return {TermKind::kBlank, label}; }
  static constexpr Term Literal(std::string_view text, std::string_view type = {}) {
    return {TermKind::kLiteral, text, type};
  }
  static constexpr Term Boolean(bool truth) { return Literal(truth ? "true" : "false", kXsdBoolean); }

  bool operator==(const Term&) const = default;
};

struct Statement {
  Term subject;
  Term predicate;
  Term object;
};

struct Prefix {
  std::string_view name;
  std::string_view iri;
};

}  // namespace kernelgraph::graph
