// Validating a graph against shapes. Thread-safe; it looks at nothing but its arguments.
//
// The report also names the shapes that check less than they seem to, which leave the gate unproven:
// - A shape or one of its targets selects nothing, or a node that the graph lacks.
// - A shape or a part of it has no constraint, or cannot fail since parts are deactivated.
// - A shape or its query is deactivated, unless its own severity is sh:Warning or sh:Info.
// - With the same exception, no focus node has the path whose values a shape checks. That does not hold
//   inside sh:or, sh:xone or sh:not, or with `sh:minCount 0` or `sh:maxCount 0`, which say that it may be
//   absent.
// - A path, sh:class or query has a term of kernelgraph's namespaces that is neither in the vocabulary nor in
//   the graph.
#pragma once

#include <absl/status/statusor.h>

#include <string>
#include <vector>

#include "graph/shacl/shapes.h"
#include "graph/sparql/budget.h"

namespace kernelgraph::graph::shacl {

inline constexpr size_t kMaxResults = 100'000;

// An sh:ValidationResult. An empty id is an absent property.
struct Result {
  TermId focus_node;
  TermId path;  // an IRI, or the head of a path in the shapes graph
  TermId value;
  TermId source_shape;
  TermId source_constraint;
  TermId component;
  TermId severity;
  std::vector<TermId> messages;

  // Beyond the standard: the shape and the node that a target started from, a shape's path in SPARQL's
  // syntax, and what the constraint asks for, such as "has to be at most 64".
  TermId target_shape;
  TermId target_node;
  std::string path_text;
  std::string expectation;
};

// A shape that has targets, or that nothing refers to. Deactivated ones are left out.
struct Coverage {
  TermId shape;
  std::vector<TermId> focus_nodes;  // sorted
  // Why it could not have failed, in whole or in part: "targets nothing". Otherwise empty.
  std::string idleness;
};

// A shape that checks less than it seems to, though it may lie inside one that can fail.
struct IdlePart {
  TermId shape;
  TermId severity;  // none for sh:Violation
  std::string why;  // "is deactivated"
};

struct ValidationReport {
  // The data as its default graph and with its ids, the shapes as a named one, and the terms of the results.
  Snapshot snapshot;
  TermId shapes_graph;

  std::vector<Result> results;
  std::vector<Coverage> coverage;
  // The predicates, classes and constants of queries that the data does not know.
  std::vector<std::string> absent_iris;
  std::vector<IdlePart> idle_parts;

  bool conforms() const { return results.empty(); }
  // The sh:ValidationReport.
  Snapshot ToGraph() const;
};

// Validates the default graph of `data`. There is no report of a validation that passes one of the limits or
// kMaxResults, or in which a query binds ?failure or meets a regular expression that is not valid.
absl::StatusOr<ValidationReport> Validate(const Shapes& shapes, const Snapshot& data,
                                          sparql::Limits limits = {});

}  // namespace kernelgraph::graph::shacl
