// An immutable set of triples, split by predicate. A pattern that leaves the predicate open visits
// every relation, which suits data with dozens of predicates and not with many thousands.
#pragma once

#include <absl/functional/function_ref.h>

#include <map>
#include <vector>

#include "graph/relation.h"

namespace kernelgraph::graph {

class Graph {
 public:
  // By predicate; none is empty.
  const std::map<TermId, Relation>& relations() const { return relations_; }
  size_t size() const;

  // Visits each triple that fits `pattern`, in which an empty id fits anything.
  void Match(Triple pattern, absl::FunctionRef<void(Triple)> visit) const;
  bool HasMatch(Triple pattern) const;

  // Here an empty id fits nothing, so the result of a failed Dictionary::Find() may be passed.
  bool Contains(Triple triple) const;
  std::vector<TermId> Objects(TermId subject, TermId predicate) const;
  std::vector<TermId> Subjects(TermId predicate, TermId object) const;

 private:
  friend class Transaction;

  std::vector<TermId> ValuesOf(TermId predicate, Columns Run::*order, TermId key) const;

  std::map<TermId, Relation> relations_;
};

}  // namespace kernelgraph::graph
