#include "graph/shacl/features.h"

#include <fmt/core.h>

#include <array>

#include "base/strings.h"
#include "graph/shacl/components.h"
#include "graph/shacl/path.h"

namespace kernelgraph::graph::shacl {
namespace {

constexpr auto kUnsupportedTerms = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"target", "custom targets"},
    {"rule", "rules"},
    {"expression", "node expressions"},
    {"values", "node expressions"},
    {"entailment", "entailment regimes"},
    {"parameter", "constraint components and functions of one's own"},
    {"validator", "constraint components of one's own"},
    {"nodeValidator", "constraint components of one's own"},
    {"propertyValidator", "constraint components of one's own"},
    {"returnType", "functions of one's own"},
    {"resultAnnotation", "result annotations"},
    {"js", "JavaScript constraints"},
});

// Beside targets and the components' main parameters.
constexpr auto kOtherTerms = std::to_array<std::string_view>(
    {"path", "severity", "message", "deactivated", "flags", "ignoredProperties", "qualifiedValueShape",
     "qualifiedValueShapesDisjoint", "select", "prefixes", "declare", "name", "description", "order", "group",
     "defaultValue"});

// With those of paths, these may stand on what is no shape. The last is of a draft, and in the data of a W3C
// test.
constexpr auto kTermsBesideShapes = std::to_array<std::string_view>(
    {"prefix", "namespace", "shapesGraph", "suggestedShapesGraph", "conforms", "result", "focusNode", "value",
     "detail", "resultPath", "resultMessage", "resultSeverity", "sourceShape", "sourceConstraint",
     "sourceConstraintComponent", "nodeShape"});

bool MayStandBesideShapes(std::string_view local) {
  return std::ranges::count(kTermsBesideShapes, local) > 0 ||
         std::ranges::any_of(kPathOperators, [&](const auto& entry) { return entry.first == local; });
}

void RefuseIfUnknown(ShapesGraph& graph, Triple statement) {
  static const std::vector<std::string_view> kKnown = [] {
    std::vector<std::string_view> known(kOtherTerms.begin(), kOtherTerms.end());
    known.insert(known.end(), kTargetPredicates.begin(), kTargetPredicates.end());
    for (const Component& component : AllComponents()) known.push_back(component.parameter);
    return known;
  }();
  const std::string iri = graph.terms().ValueOf(statement.predicate);
  if (!iri.starts_with(kSh)) return;
  const std::string local = iri.substr(kSh.size());
  if (std::ranges::find(kKnown, local) == kKnown.end())
    graph.Refuse(statement, fmt::format("sh:{} is not supported here; did you mean sh:{}?", local,
                                        Nearest(local, kKnown)));
}

// A shape that is misspelt throughout is not even found to be one.
void RefuseStrayTerms(ShapesGraph& graph) {
  for (const auto& [predicate, relation] : graph.shapes().relations()) {
    const std::string iri = graph.terms().ValueOf(predicate);
    if (!iri.starts_with(kSh)) {
      if (iri.find("w3.org/ns/shacl") != std::string::npos && iri.find("/shacl-") == std::string::npos)
        graph.Refuse({.predicate = predicate},
                     fmt::format("<{}> is not of SHACL, whose namespace is <{}>", iri, kSh));
    } else if (!MayStandBesideShapes(iri.substr(kSh.size()))) {
      graph.shapes().Match({.predicate = predicate},
                           [&](Triple statement) { RefuseIfUnknown(graph, statement); });
    }
  }
}

}  // namespace

void RefuseUnsupportedFeatures(ShapesGraph& graph) {
  for (const auto& [local, feature] : kUnsupportedTerms) {
    for (const Triple statement : graph.All({}, local))
      graph.Refuse(statement, fmt::format("sh:{} is not supported: this version has no {}", local, feature));
  }
  RefuseStrayTerms(graph);
  const TermId imports = graph.Iri(kOwlImports);
  if (!imports) return;
  graph.shapes().Match({.predicate = imports}, [&](Triple statement) {
    if (statement.object != graph.Iri(kSh) && !graph.shapes().HasMatch({.subject = statement.object})) {
      graph.Refuse(statement, fmt::format("owl:imports is not supported; give {} as one more file of shapes",
                                          graph.Spell(statement.object)));
    }
  });
}

void RefuseUnknownTerms(ShapesGraph& graph, TermId node) {
  graph.shapes().Match({.subject = node}, [&](Triple statement) { RefuseIfUnknown(graph, statement); });
}

}  // namespace kernelgraph::graph::shacl
