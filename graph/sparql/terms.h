// The terms of one run of a query: the store's, and under further ids those that the query brings or
// computes. As in the store, two terms are the same exactly when their ids are.
#pragma once

#include <deque>
#include <unordered_map>
#include <vector>

#include "graph/dictionary.h"
#include "graph/sparql/query.h"
#include "graph/sparql/values/value.h"

namespace kernelgraph::graph::sparql {

class Terms {
 public:
  Terms(Dictionary stored, const Query& query);
  Terms(const Terms&) = delete;
  Terms& operator=(const Terms&) = delete;

  // None for a variable and for UNDEF.
  TermId IdOf(Node node) const { return node.is_constant() ? constants_[node.index] : TermId(); }
  TermId Boolean(bool truth) const { return truth ? true_ : false_; }

  // The term's language is in lower case, and its datatype is not xsd:string.
  TermId Intern(const Term& term);
  // None for an error.
  TermId Intern(const Value& value);

  // These live as long as this object, and `scratch`.
  Term View(TermId id, std::string& scratch) const;
  Value ValueOf(TermId id) const;

  // About how much memory the added terms take.
  uint64_t added_bytes() const { return added_bytes_; }

 private:
  struct Hash {
    size_t operator()(const Term& term) const;
  };

  bool IsAdded(TermId id) const { return id && !id.is_number() && id.index() >= first_added_; }

  Dictionary stored_;
  uint64_t first_added_;
  std::deque<OwnedTerm> added_;
  std::unordered_map<Term, TermId, Hash> added_ids_;
  uint64_t added_bytes_ = 0;
  std::vector<TermId> constants_;
  TermId true_;
  TermId false_;
};

std::weak_ordering CompareValuesOf(TermId left, TermId right, const Terms& terms);

// SortOrder(), without reading a term where the ids tell.
inline std::weak_ordering CompareIds(TermId left, TermId right, const Terms& terms) {
  if (left == right) return std::weak_ordering::equivalent;
  const bool doubles = left.is_double() && right.is_double() && left.real() != right.real();
  if (doubles || (left.is_integer() && right.is_integer())) return left <=> right;
  return CompareValuesOf(left, right, terms);
}

}  // namespace kernelgraph::graph::sparql
