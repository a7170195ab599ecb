#include <fmt/core.h>

#include <array>
#include <map>

#include "base/strings.h"
#include "graph/shacl/components.h"
#include "graph/sparql/values/operators.h"

namespace kernelgraph::graph::shacl {
namespace {

Constraint Count(const Parameter& parameter, sparql::Op comparison, std::string_view words) {
  const size_t limit = parameter.graph.CountOf(parameter);
  return {fmt::format("has to have {} {}", words, Counted(limit, "value")), [=](Visit& visit) {
            if (!Satisfies(comparison, visit.values().size() <=> limit)) visit.Violate();
          }};
}

Constraint HasValue(const Parameter& parameter) {
  return {"has to have the value " + parameter.Spelled(), [wanted = parameter.object](Visit& visit) {
            if (!std::ranges::binary_search(visit.values(), wanted)) visit.Violate();
          }};
}

Constraint UniqueLang(const Parameter& parameter) {
  if (!parameter.graph.IsTrue(parameter)) return {};
  return {"has to have one value at most in each language", [&terms = parameter.graph.terms()](Visit& visit) {
            std::map<std::string, size_t> uses;
            std::string scratch;
            for (const TermId value : visit.values()) {
              const std::string language(terms.View(value, scratch).language);
              if (!language.empty() && ++uses[language] == 2) visit.Violate();
            }
          }};
}

// `test(visit, others)` gets the focus node's values of the parameter's predicate.
template <typename Test>
Constraint AgainstProperty(const Parameter& parameter, std::string_view words, Test test) {
  const PropertyPath other = PropertyPath::Link(parameter.graph, parameter.graph.IriOf(parameter));
  parameter.compiler.NoteIri(parameter.graph.terms().ValueOf(parameter.object));
  return {fmt::format("{} {}", words, parameter.Spelled()),
          [=](Visit& visit) { test(visit, other.From(visit.focus(), visit.validation().budget)); }};
}

void ViolateEach(Visit& visit, const Nodes& nodes) {
  for (const TermId node : nodes) visit.Violate(node);
}

Constraint Equals(const Parameter& parameter) {
  return AgainstProperty(parameter, "has to have the same values as", [](Visit& visit, const Nodes& others) {
    Nodes unmatched;
    std::ranges::set_symmetric_difference(visit.values(), others, std::back_inserter(unmatched));
    ViolateEach(visit, unmatched);
  });
}

Constraint Disjoint(const Parameter& parameter) {
  return AgainstProperty(parameter, "may not be a value of", [](Visit& visit, const Nodes& others) {
    Nodes shared;
    std::ranges::set_intersection(visit.values(), others, std::back_inserter(shared));
    ViolateEach(visit, shared);
  });
}

Constraint Ordered(const Parameter& parameter, sparql::Op comparison, std::string_view words) {
  return AgainstProperty(
      parameter, words, [comparison, &terms = parameter.graph.terms()](Visit& visit, const Nodes& others) {
        for (const TermId value : visit.values()) {
          if (!visit.validation().budget.Spend(others.size())) return;
          const sparql::Value left = sparql::Value::Of(terms, value);
          for (const TermId other : others) {
            if (!Compare(comparison, left, sparql::Value::Of(terms, other)).value_or(false))
              visit.Violate(value);
          }
        }
      });
}

Constraint Closed(const Parameter& parameter) {
  ShapesGraph& graph = parameter.graph;
  if (!graph.IsTrue(parameter)) return {};
  std::map<TermId, PropertyPath> forbidden;
  for (const auto& [predicate, relation] : graph.data().relations())
    forbidden.emplace(predicate, PropertyPath::Link(graph, predicate));
  for (const Triple property : graph.All(parameter.subject, "property"))
    forbidden.erase(graph.One(property.object, "path").object);
  for (const Triple ignored : graph.All(parameter.subject, "ignoredProperties")) {
    for (const Triple member : graph.MembersOf(ignored)) forbidden.erase(graph.IriOf(member));
  }
  const auto test_one = [forbidden](Visit& visit, TermId node) {
    for (const auto& [predicate, link] : forbidden) {
      for (const TermId value : link.From(node, visit.validation().budget)) {
        Result* result = visit.Violate(value);
        if (result == nullptr) return;
        result->path = predicate;
        result->path_text.clear();
      }
    }
  };
  return {"is not allowed by a closed shape", [test_one](Visit& visit) {
            for (const TermId node : visit.values()) test_one(visit, node);
          }};
}

constexpr bool kOnlyWithPath = true;

constexpr auto kSetComponents = std::to_array<Component>({
    {"minCount", "MinCount",
     [](const Parameter& limit) { return Count(limit, sparql::Op::kGreaterOrEqual, "at least"); },
     kOnlyWithPath},
    {"maxCount", "MaxCount",
     [](const Parameter& limit) { return Count(limit, sparql::Op::kLessOrEqual, "at most"); }, kOnlyWithPath},
    {"hasValue", "HasValue", HasValue},
    {"uniqueLang", "UniqueLang", UniqueLang, kOnlyWithPath},
    {"equals", "Equals", Equals},
    {"disjoint", "Disjoint", Disjoint},
    {"lessThan", "LessThan",
     [](const Parameter& other) { return Ordered(other, sparql::Op::kLess, "has to be below"); },
     kOnlyWithPath},
    {"lessThanOrEquals", "LessThanOrEquals",
     [](const Parameter& other) { return Ordered(other, sparql::Op::kLessOrEqual, "has to be at most"); },
     kOnlyWithPath},
    {"closed", "Closed", Closed},
});

}  // namespace

std::span<const Component> SetComponents() { return kSetComponents; }

}  // namespace kernelgraph::graph::shacl
