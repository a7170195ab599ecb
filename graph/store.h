// The RDF store: a dictionary, a default graph and named graphs.
//
// A Snapshot never changes, so any number of threads may read it without a lock. A Transaction makes
// the next one, which shares all that was not touched. Several transactions may start from one
// snapshot; ids that they add mean nothing to each other.
//
//   Transaction transaction(before);
//   transaction.Add({transaction.Intern(Term::Iri("urn:a")), ...});
//   const Snapshot after = std::move(transaction).Commit();
//
// Triples are split by predicate, and each predicate has two pairs of sorted columns of ids: by subject and
// by object (relation.h). Sord is the oracle of this store's property test. It is not the served index
// because it is not safe to read from two threads, and keeps numbers as text.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/functional/function_ref.h>

#include <map>
#include <vector>

#include "graph/dictionary.h"
#include "graph/relation.h"

namespace kernelgraph::graph {

// An immutable set of triples, split by predicate. A pattern that leaves the predicate open visits
// every relation, which suits data with dozens of predicates and not with many thousands.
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

class Snapshot {
 public:
  const Dictionary& terms() const { return terms_; }

  // By name, the default graph under the empty id. A graph without triples is not listed.
  const std::map<TermId, Graph>& graphs() const { return graphs_; }

  // Empty if there is no such graph.
  const Graph& graph(TermId name = {}) const;

 private:
  friend class Transaction;

  Dictionary terms_;
  std::map<TermId, Graph> graphs_;
};

// For one thread. Whatever the order of the calls, removals take effect before additions.
class Transaction {
 public:
  explicit Transaction(Snapshot base = {});

  TermId Intern(const Term& term) { return terms_.Intern(term); }
  TermId Intern(double value) { return terms_.Intern(value); }

  void Add(Triple triple, TermId graph = {});
  void Add(const Statement& statement, TermId graph = {});
  void Remove(Triple triple, TermId graph = {});

  Snapshot Commit() &&;

 private:
  struct Change {
    std::vector<Pair> removed;
    std::vector<Pair> added;
  };

  Snapshot next_;
  DictionaryBuilder terms_;
  absl::flat_hash_map<std::pair<TermId, TermId>, Change> changes_;  // by graph and predicate
};

}  // namespace kernelgraph::graph
