// How many rows a pattern has. Of a triple pattern that is counted in the index; from there on,
// values are taken to be spread evenly and independently.
#pragma once

#include <map>

#include "graph/sparql/plan/plan.h"

namespace kernelgraph::graph::sparql {

struct Estimate {
  double rows = 1;
  std::map<Variable, double> distinct;  // how many values each variable takes

  void Join(const Estimate& other);
  // As a union does.
  void Add(const Estimate& other);
  // No variable then has more values than there are rows.
  void Scale(double factor);
  // Applies GROUP BY, OFFSET or LIMIT.
  void Group(std::span<const Variable> keys);
  void Slice(uint64_t offset, std::optional<uint64_t> limit);
};

double RowsOfJoin(const Estimate& left, const Estimate& right);

struct Estimator {
  const Dataset& dataset;
  const Terms& terms;
  const Relations& graph;

  Estimate Of(const Element& element) const;
  Estimate Of(const TriplePattern& triple) const;
  Estimate Of(const PathPattern& path) const;
  Estimate Of(const InGraph& inner) const;
  Estimate Of(const Group& group) const;
  Estimate Of(const Select& select) const;
};

Estimate EstimateOf(const Inline& table);

}  // namespace kernelgraph::graph::sparql
