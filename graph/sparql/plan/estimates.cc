#include "graph/sparql/plan/estimates.h"

#include <algorithm>

#include "graph/sparql/variables.h"

namespace kernelgraph::graph::sparql {
namespace {

// Keeps products of estimates finite.
constexpr double kMostRows = 1e30;

Estimate Uniform(double rows, std::span<const Variable> variables) {
  Estimate estimate{rows};
  for (const Variable variable : variables) estimate.distinct[variable] = std::max(rows, 1.0);
  return estimate;
}

double LinksOf(const Path& path, const Relations& graph, const Terms& terms) {
  double links = 0;
  if (path.kind == Path::Kind::kLink || path.kind == Path::Kind::kAnyLinkBut) {
    for (const Source& source : SourcesOf(path.link, graph, terms)) {
      links += static_cast<double>(source.run->by_subject.size());
    }
  } else {
    for (const Path& part : path.parts) links += LinksOf(part, graph, terms);
  }
  return links;
}

}  // namespace

double RowsOfJoin(const Estimate& left, const Estimate& right) {
  double rows = left.rows * right.rows;
  for (const auto& [variable, count] : right.distinct) {
    if (const auto own = left.distinct.find(variable); own != left.distinct.end()) {
      rows /= std::max(own->second, count);
    }
  }
  return rows;
}

void Estimate::Join(const Estimate& other) {
  rows = std::min(RowsOfJoin(*this, other), kMostRows);
  for (const auto& [variable, count] : other.distinct) {
    double& own = distinct.try_emplace(variable, count).first->second;
    own = std::min(own, count);
  }
}

void Estimate::Add(const Estimate& other) {
  rows += other.rows;
  for (const auto& [variable, count] : other.distinct)
    distinct[variable] = std::max(distinct[variable], count);
}

void Estimate::Scale(double factor) {
  rows = std::min(rows * factor, kMostRows);
  for (auto& [variable, count] : distinct) count = std::clamp(count, 1.0, std::max(rows, 1.0));
}

void Estimate::Group(std::span<const Variable> keys) {
  double groups = 1;
  for (const Variable key : keys)
    groups = std::min(groups * (distinct.contains(key) ? distinct[key] : rows), rows);
  rows = groups;
  Scale(1);
}

void Estimate::Slice(uint64_t offset, std::optional<uint64_t> limit) {
  rows = std::clamp(rows - static_cast<double>(offset), 0.0, limit ? static_cast<double>(*limit) : kMostRows);
  Scale(1);
}

Estimate Estimator::Of(const TriplePattern& triple) const {
  const TermId subject = terms.IdOf(triple.subject);
  const TermId object = terms.IdOf(triple.object);
  const std::vector<Source> sources = SourcesOf(triple.predicate, graph, terms);
  size_t rows = 0;
  size_t subjects = 0;
  size_t objects = 0;
  for (const auto& [predicate, run] : sources) {
    if (subject && object) {
      rows += run->by_subject.Contains({subject, object}) ? 1 : 0;
    } else if (subject || object) {
      rows += (subject ? run->by_subject.ValuesOf(subject) : run->by_object.ValuesOf(object)).size();
    } else {
      rows += run->by_subject.size();
    }
    subjects = std::max(subjects, run->by_subject.distinct_keys());
    objects = std::max(objects, run->by_object.distinct_keys());
  }
  Estimate estimate{static_cast<double>(rows)};
  for (const auto& [node, count] : {std::pair(triple.subject, subjects), std::pair(triple.object, objects),
                                    std::pair(triple.predicate, sources.size())}) {
    if (node.is_variable()) estimate.distinct[node.index] = static_cast<double>(count);
  }
  estimate.Scale(1);
  return estimate;
}

Estimate Estimator::Of(const PathPattern& path) const {
  const double links = LinksOf(path.path, graph, terms);
  std::vector<Variable> ends;
  for (const Node end : {path.subject, path.object}) {
    if (end.is_variable()) ends.push_back(end.index);
  }
  // A guess: from one node, a path leads about this far.
  constexpr double kReach = 100;
  if (ends.size() < 2) return Uniform(ends.empty() ? 1 : 1 + std::min(links, kReach), ends);
  const double nodes = MayBeEmpty(path.path) ? LinksOf({Path::Kind::kAnyLinkBut}, graph, terms) / 4 : 0;
  Estimate estimate = Uniform(nodes + links / 2, ends);
  estimate.rows += links;
  return estimate;
}

Estimate Estimator::Of(const InGraph& inner) const {
  const auto& graphs = dataset.named_graphs();
  const auto sample = inner.name.is_variable() ? graphs.begin() : graphs.find(terms.IdOf(inner.name));
  if (sample == graphs.end()) return {0};
  Estimate estimate = Estimator{dataset, terms, *sample->second}.Of(inner.group);
  if (inner.name.is_variable())
    estimate.Join(Uniform(static_cast<double>(graphs.size()), {&inner.name.index, 1}));
  return estimate;
}

Estimate Estimator::Of(const Group& group) const {
  Estimate estimate;
  for (const Element& element : group.elements) estimate.Join(Of(element));
  // A guess: each filter keeps half.
  estimate.Scale(1.0 / static_cast<double>(1 + group.filters.size()));
  return estimate;
}

Estimate Estimator::Of(const Select& select) const {
  Estimate estimate = Of(select.where);
  if (select.grouped) estimate.Group(select.keys);
  estimate.Slice(select.offset, select.limit);
  Estimate projected = Uniform(estimate.rows, select.projection);
  for (auto& [variable, count] : projected.distinct) {
    if (estimate.distinct.contains(variable)) count = estimate.distinct[variable];
  }
  return projected;
}

Estimate Estimator::Of(const Element& element) const {
  return std::visit(Overloaded{
                        [](const Values& values) {
                          return Uniform(static_cast<double>(values.rows.size()), values.variables);
                        },
                        [&](const Union& alternatives) {
                          Estimate sum{0};
                          for (const Group& branch : alternatives.branches) sum.Add(Of(branch));
                          return sum;
                        },
                        [&](const Subquery& subquery) { return Of(*subquery.select); },
                        [](const Optional&) { return Estimate(); },
                        [](const Minus&) { return Estimate(); },
                        [](const Bind&) { return Estimate(); },
                        [&](const auto& pattern) { return Of(pattern); },
                    },
                    element.pattern);
}

Estimate EstimateOf(const Inline& table) { return Uniform(static_cast<double>(table.rows), table.variables); }

}  // namespace kernelgraph::graph::sparql
