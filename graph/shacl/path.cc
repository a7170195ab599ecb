#include "graph/shacl/path.h"

#include <absl/container/flat_hash_set.h>
#include <fmt/core.h>

#include <array>

#include "base/string_map.h"
#include "base/strings.h"

namespace kernelgraph::graph::shacl {

PropertyPath PropertyPath::Read(ShapesGraph& graph, Triple statement) {
  size_t parts = 0;
  return ReadPart(graph, statement, 0, parts);
}

PropertyPath PropertyPath::Link(const ShapesGraph& graph, TermId predicate) {
  PropertyPath path;
  path.predicate_ = predicate;
  path.relation_ = FindOrNull(graph.data().relations(), predicate);
  return path;
}

PropertyPath PropertyPath::ReadPart(ShapesGraph& graph, Triple statement, size_t depth, size_t& parts) {
  // Parts may be shared, so a few statements could make a path of any size.
  constexpr size_t kMaxParts = 1000;
  constexpr std::array<std::pair<std::string_view, Kind>, 5> kOperators = {
      {{"alternativePath", Kind::kAlternative},
       {"inversePath", Kind::kInverse},
       {"zeroOrMorePath", Kind::kZeroOrMore},
       {"oneOrMorePath", Kind::kOneOrMore},
       {"zeroOrOnePath", Kind::kZeroOrOne}}};
  const TermId node = statement.object;
  if (depth > kMaxShapeDepth || ++parts > kMaxParts)
    graph.Refuse(statement, fmt::format("a path holds itself, or has over {} levels or {} parts",
                                        kMaxShapeDepth, kMaxParts));
  if (graph.fault()) return {};
  if (node.kind() == TermKind::kIri && node != graph.Rdf("nil")) return Link(graph, node);

  PropertyPath path;
  std::vector<Triple> operands;
  if (!graph.shapes().Objects(node, graph.Rdf("first")).empty()) {
    path.kind_ = Kind::kSequence;
    operands = graph.MembersOf(statement);
  } else {
    for (const auto& [local, kind] : kOperators) {
      for (const Triple operand : graph.All(node, local)) {
        path.kind_ = kind;
        operands.push_back(operand);
      }
    }
    if (operands.size() != 1) operands.clear();
    if (!operands.empty() && path.kind_ == Kind::kAlternative) operands = graph.MembersOf(operands.front());
  }
  if (operands.empty()) graph.Expected(statement, "a path");
  for (const Triple operand : operands) path.parts_.push_back(ReadPart(graph, operand, depth + 1, parts));
  return path;
}

Nodes PropertyPath::From(TermId node, sparql::Budget& budget) const {
  return Follow({&node, 1}, false, budget);
}

Nodes PropertyPath::Follow(std::span<const TermId> from, bool backwards, sparql::Budget& budget) const {
  Nodes reached;
  if (!budget.Spend(from.size())) return reached;
  switch (kind_) {
    case Kind::kLink:
      return FollowLink(from, backwards);
    case Kind::kInverse:
      return parts_.front().Follow(from, !backwards, budget);
    case Kind::kSequence:
      reached.assign(from.begin(), from.end());
      for (size_t step = 0; step < parts_.size(); ++step)
        reached = parts_[backwards ? parts_.size() - 1 - step : step].Follow(reached, backwards, budget);
      return reached;
    case Kind::kAlternative:
    case Kind::kZeroOrOne:
      for (const PropertyPath& part : parts_)
        std::ranges::copy(part.Follow(from, backwards, budget), std::back_inserter(reached));
      break;
    case Kind::kZeroOrMore:
    case Kind::kOneOrMore:
      reached = parts_.front().FollowRepeatedly(from, backwards, budget);
      break;
  }
  if (kind_ == Kind::kZeroOrOne || kind_ == Kind::kZeroOrMore)
    reached.insert(reached.end(), from.begin(), from.end());
  KeepDistinct(reached);
  return reached;
}

Nodes PropertyPath::FollowLink(std::span<const TermId> from, bool backwards) const {
  Nodes reached;
  if (relation_ == nullptr) return reached;
  for (const auto& run : relation_->runs()) {
    for (const TermId node : from) {
      const std::span<const TermId> found = (backwards ? run->by_object : run->by_subject).ValuesOf(node);
      reached.insert(reached.end(), found.begin(), found.end());
    }
  }
  if (from.size() > 1 || relation_->runs().size() > 1) KeepDistinct(reached);
  return reached;
}

Nodes PropertyPath::FollowRepeatedly(std::span<const TermId> from, bool backwards,
                                     sparql::Budget& budget) const {
  absl::flat_hash_set<TermId> seen;
  for (Nodes frontier(from.begin(), from.end()); !frontier.empty();) {
    const Nodes next = Follow(frontier, backwards, budget);
    frontier.clear();
    for (const TermId node : next) {
      if (seen.insert(node).second) frontier.push_back(node);
    }
  }
  return {seen.begin(), seen.end()};
}

std::string PropertyPath::Spell(const ShapesGraph& graph, bool for_query) const {
  if (kind_ == Kind::kLink)
    return for_query ? fmt::format("<{}>", graph.terms().ValueOf(predicate_)) : graph.Spell(predicate_);
  std::vector<std::string> parts;
  for (const PropertyPath& part : parts_) {
    const std::string text = part.Spell(graph, for_query);
    parts.push_back(part.kind_ == Kind::kLink ? text : "(" + text + ")");
  }
  switch (kind_) {
    case Kind::kInverse:
      return "^" + parts.front();
    case Kind::kZeroOrMore:
      return parts.front() + "*";
    case Kind::kOneOrMore:
      return parts.front() + "+";
    case Kind::kZeroOrOne:
      return parts.front() + "?";
    default:
      return Join(parts, kind_ == Kind::kSequence ? "/" : "|");
  }
}

void PropertyPath::AddPredicates(const Dictionary& terms, std::set<std::string>& iris) const {
  if (predicate_) iris.insert(terms.ValueOf(predicate_));
  for (const PropertyPath& part : parts_) part.AddPredicates(terms, iris);
}

}  // namespace kernelgraph::graph::shacl
