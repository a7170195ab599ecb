// RDF terms: as text, and as the ids that the store keeps.
#pragma once

#include <algorithm>
#include <bit>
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

// A term in 64 bits. Two terms of one dictionary are the same exactly when their ids are.
//
// Numbers in canonical form stand in the id itself, in the order of their values, so arithmetic
// needs no look-up and a numeric range is a range of a sorted column. A double keeps every bit:
// the doubles are shifted to the top of the id space, which gathers the 2^53 - 2 patterns of NaN at
// the bottom. All other terms live there, as a tag and 50 bits.
class TermId {
 public:
  // No term: a wildcard in a pattern, and the name of the default graph.
  constexpr TermId() = default;

  static constexpr TermId InDictionary(TermKind kind, uint64_t index) {
    return TermId((static_cast<uint64_t>(kind) + 1) << kPayloadBits | index);
  }

  static constexpr bool FitsInteger(int64_t value) { return value >= -kIntegerBias && value < kIntegerBias; }
  static constexpr TermId Integer(int64_t value) {
    return TermId(kIntegerTag << kPayloadBits | static_cast<uint64_t>(value + kIntegerBias));
  }

  // Not for NaN, which has no place in the order and goes into the dictionary.
  static constexpr TermId Double(double value) {
    const auto bits = std::bit_cast<uint64_t>(value);
    return TermId((bits ^ (-(bits >> 63) | kSignBit)) + kDoubleShift);
  }

  constexpr explicit operator bool() const { return bits_ != 0; }
  constexpr bool is_integer() const { return tag() == kIntegerTag; }
  constexpr bool is_double() const { return tag() > kIntegerTag; }
  // Whether it stands in the id, and so is in no dictionary.
  constexpr bool is_number() const { return tag() >= kIntegerTag; }
  constexpr TermKind kind() const {
    return is_number() ? TermKind::kLiteral : static_cast<TermKind>(tag() - 1);
  }

  constexpr uint64_t index() const { return bits_ & ((uint64_t{1} << kPayloadBits) - 1); }
  constexpr int64_t integer() const { return static_cast<int64_t>(index()) - kIntegerBias; }
  constexpr double real() const {
    const uint64_t key = bits_ - kDoubleShift;
    return std::bit_cast<double>(key ^ (((key >> 63) - 1) | kSignBit));
  }

  constexpr auto operator<=>(const TermId&) const = default;

  template <typename Hasher>
  friend Hasher AbslHashValue(Hasher hasher, TermId id) {
    return Hasher::combine(static_cast<Hasher&&>(hasher), id.bits_);
  }

 private:
  static constexpr int kPayloadBits = 50;
  static constexpr uint64_t kIntegerTag = 4;
  static constexpr int64_t kIntegerBias = int64_t{1} << (kPayloadBits - 1);
  static constexpr uint64_t kSignBit = uint64_t{1} << 63;
  static constexpr uint64_t kDoubleShift = (uint64_t{1} << 52) - 1;

  constexpr explicit TermId(uint64_t bits) : bits_(bits) {}
  constexpr uint64_t tag() const { return bits_ >> kPayloadBits; }

  uint64_t bits_ = 0;
};

struct Triple {
  TermId subject;
  TermId predicate;
  TermId object;

  auto operator<=>(const Triple&) const = default;
};

// For ids, or tuples of them.
template <typename Values>
void SortDistinct(Values& values) {
  // They often are in order already: new subjects get rising ids, and a column is sorted.
  if (!std::is_sorted(values.begin(), values.end())) std::sort(values.begin(), values.end());
  values.erase(std::unique(values.begin(), values.end()), values.end());
}

}  // namespace kernelgraph::graph
