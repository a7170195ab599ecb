// Symbols as RDF documents state them, in the `sym:` vocabulary.
//
// This declares `k::rope` with parity, timing, reference, safety and provenance, and its reference:
//
//   @prefix ont: <https://ont.paiml.dev/v1alpha1/> .
//   @prefix sym: <https://ont.paiml.dev/v1alpha1/sym/> .
//   @base <https://ont.paiml.dev/v1alpha1/> .
//   <symbol/k::rope> a ont:Symbol ; sym:module "k" ; sym:name "rope" ; sym:resolved true ;
//       sym:attribute "kernel" ; sym:unsafeFree true ; sym:boundsChecked true ;
//       sym:implements <contract/rope-v1> ; sym:equation "rope" .
//   <symbol/k::rope_cpu> a ont:Symbol ; sym:module "k" ; sym:name "rope_cpu" ; sym:resolved true ;
//       sym:implements <contract/rope-v1> ; sym:equation "rope" .
#pragma once

#include <absl/container/flat_hash_set.h>
#include <absl/status/status.h>

#include <vector>

#include "base/problem.h"
#include "graph/store.h"
#include "ontology/declarations/kernel.h"
#include "ontology/formats/document.h"

namespace kernelgraph::ontology {

class RdfSymbols {
 public:
  // Adds all of a Turtle or N-Triples document, or nothing. Derived facts are dropped with a warning.
  absl::Status Read(const Document& document, std::vector<Problem>& warnings);
  // After the last document, and before any of the calls below.
  const graph::Snapshot& Commit();

  // Every subject with the attribute "kernel", resolved or not, with the default checks.
  std::vector<Kernel> Kernels() const;
  // Every other resolved symbol that implements some contract.
  std::vector<Kernel> References() const;
  // Adds what the documents say of the kernel's node.
  void Describe(Kernel& kernel) const;

  // An error if the documents have one of the IRIs in the other class. Either may be empty.
  absl::Status CheckClasses(const std::string& symbol, const std::string& contract) const;

 private:
  graph::TermId Iri(std::string_view iri) const { return graph_.terms().Find(graph::Term::Iri(iri)); }
  std::vector<std::string> ValuesOf(graph::TermId subject, std::string_view property) const;
  bool IsKernel(graph::TermId subject) const;
  Kernel KernelAt(graph::TermId subject) const;

  graph::Transaction transaction_;
  graph::Snapshot graph_;
  // No subject is in both.
  absl::flat_hash_set<graph::TermId> symbols_;
  absl::flat_hash_set<graph::TermId> contracts_;
  size_t documents_ = 0;
};

}  // namespace kernelgraph::ontology
