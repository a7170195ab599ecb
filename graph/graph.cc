#include "graph/graph.h"

#include "base/string_map.h"

namespace kernelgraph::graph {
namespace {

void MatchRun(const Run& run, Triple pattern, absl::FunctionRef<void(Triple)> visit) {
  const auto [subject, predicate, object] = pattern;
  if (subject && object) {
    if (run.by_subject.Contains({subject, object})) visit(pattern);
  } else if (subject) {
    for (const TermId found : run.by_subject.ValuesOf(subject)) visit({subject, predicate, found});
  } else if (object) {
    for (const TermId found : run.by_object.ValuesOf(object)) visit({found, predicate, object});
  } else {
    const Columns& all = run.by_subject;
    for (size_t i = 0; i < all.size(); ++i) visit({all.keys()[i], predicate, all.values()[i]});
  }
}

}  // namespace

size_t Graph::size() const {
  size_t size = 0;
  for (const auto& [predicate, relation] : relations_) size += relation.size();
  return size;
}

void Graph::Match(Triple pattern, absl::FunctionRef<void(Triple)> visit) const {
  const auto [first, last] = pattern.predicate ? relations_.equal_range(pattern.predicate)
                                               : std::pair(relations_.begin(), relations_.end());
  for (auto entry = first; entry != last; ++entry) {
    for (const auto& run : entry->second.runs()) {
      MatchRun(*run, {pattern.subject, entry->first, pattern.object}, visit);
    }
  }
}

bool Graph::HasMatch(Triple pattern) const {
  bool found = false;
  Match(pattern, [&](Triple /*triple*/) { found = true; });
  return found;
}

bool Graph::Contains(Triple triple) const {
  const Relation* relation = FindOrNull(relations_, triple.predicate);
  return relation != nullptr && relation->Contains({triple.subject, triple.object});
}

std::vector<TermId> Graph::Objects(TermId subject, TermId predicate) const {
  return ValuesOf(predicate, &Run::by_subject, subject);
}

std::vector<TermId> Graph::Subjects(TermId predicate, TermId object) const {
  return ValuesOf(predicate, &Run::by_object, object);
}

std::vector<TermId> Graph::ValuesOf(TermId predicate, Columns Run::*order, TermId key) const {
  std::vector<TermId> values;
  if (const Relation* relation = FindOrNull(relations_, predicate)) {
    for (const auto& run : relation->runs()) {
      const std::span<const TermId> found = ((*run).*order).ValuesOf(key);
      values.insert(values.end(), found.begin(), found.end());
    }
  }
  return values;
}

}  // namespace kernelgraph::graph
