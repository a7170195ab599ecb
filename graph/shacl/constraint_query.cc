#include "graph/shacl/constraint_query.h"

#include <absl/strings/str_replace.h>

#include <map>

#include "base/status.h"
#include "graph/sparql/parser.h"
#include "graph/sparql/variables.h"

namespace kernelgraph::graph::shacl {
namespace {

std::map<std::string, std::string> DeclaredPrefixes(ShapesGraph& graph, TermId constraint) {
  std::vector<TermId> holders;
  for (const Triple statement : graph.All(constraint, "prefixes")) holders.push_back(statement.object);
  std::map<std::string, std::string> prefixes;
  for (size_t next = 0; next < holders.size(); ++next) {
    for (const TermId imported : graph.shapes().Objects(holders[next], graph.Iri(kOwlImports))) {
      if (std::ranges::count(holders, imported) == 0) holders.push_back(imported);
    }
    for (const Triple declaration : graph.All(holders[next], "declare")) {
      const Triple name = graph.One(declaration.object, "prefix");
      const Triple iri = graph.One(declaration.object, "namespace");
      if (!name.object || !iri.object) {
        graph.Expected(declaration, "an sh:prefix and an sh:namespace");
      } else if (const auto entry = prefixes.emplace(graph.TextOf(name), graph.TextOf(iri)).first;
                 entry->second != graph.TextOf(iri)) {
        graph.Refuse(iri, fmt::format("the prefix {}: has two namespaces", entry->first));
      }
    }
  }
  return prefixes;
}

// Finds what a constraint's query may not have, and variables that nothing binds.
class QueryInspector {
 public:
  explicit QueryInspector(const sparql::Query& query) : query_(query) {}

  // Empty if there is none.
  std::string FindForbidden() && {
    if (query_.form != sparql::Form::kSelect) return "any form but SELECT";
    if (!query_.dataset.empty()) return "FROM";
    for (const std::string& name : query_.variables) {
      if (name == "shapesGraph" || name == "currentShape") return "$" + name;
    }
    Inspect(query_.select);
    if (!forbidden_.empty()) return forbidden_;
    // A filter on one would let nothing through, and so find no violation.
    for (const sparql::Variable variable : sparql::ListOf(used_ & ~bound_)) {
      const std::string& name = query_.variables[variable];
      if (!name.empty() && !IsThis(variable)) return fmt::format("?{}, which nothing binds,", name);
    }
    return "";
  }

 private:
  bool IsThis(sparql::Variable variable) const { return query_.variables[variable] == "this"; }

  void Inspect(const sparql::Select& select) {
    if (select.values) forbidden_ = "VALUES";
    for (const sparql::Aggregate& aggregate : select.aggregates) bound_.set(aggregate.result);
    Inspect(select.where);
    for (const auto* binds : {&select.before_grouping, &select.binds}) {
      for (const sparql::Bind& bind : *binds) Inspect(bind);
    }
    for (const sparql::Expression& condition : select.having) Inspect(condition);
  }

  void Inspect(const sparql::Group& group) {
    for (const sparql::Element& element : group.elements)
      std::visit([this](const auto& pattern) { this->Inspect(pattern); }, element.pattern);
    for (const sparql::Expression& filter : group.filters) Inspect(filter);
  }

  void Inspect(const sparql::Expression& expression) {
    sparql::ForEachPart(expression, [&](const sparql::Expression& part) {
      if (part.node.is_variable()) used_.set(part.node.index);
      if (part.pattern != nullptr) Inspect(*part.pattern);
    });
  }

  void Inspect(const sparql::Bind& bind) {
    if (IsThis(bind.variable)) forbidden_ = "AS $this";
    bound_.set(bind.variable);
    Inspect(bind.expression);
  }

  void Inspect(const sparql::Subquery& subquery) {
    if (std::ranges::none_of(subquery.select->projection,
                             [&](sparql::Variable variable) { return IsThis(variable); }))
      forbidden_ = "a subquery that does not select $this";
    Inspect(*subquery.select);
  }

  void Inspect(const sparql::Union& alternatives) {
    for (const sparql::Group& branch : alternatives.branches) Inspect(branch);
  }

  void Inspect(const sparql::TriplePattern& triple) {
    NoteBound({triple.subject, triple.predicate, triple.object});
  }
  void Inspect(const sparql::PathPattern& pattern) { NoteBound({pattern.subject, pattern.object}); }
  void Inspect(const sparql::Optional& optional) { Inspect(optional.group); }
  void Inspect(const sparql::InGraph& /*graph*/) { forbidden_ = "GRAPH"; }
  void Inspect(const sparql::Values& /*values*/) { forbidden_ = "VALUES"; }
  void Inspect(const sparql::Minus& /*minus*/) { forbidden_ = "MINUS"; }

  void NoteBound(std::initializer_list<sparql::Node> nodes) {
    for (const sparql::Node node : nodes) {
      if (node.is_variable()) bound_.set(node.index);
    }
  }

  const sparql::Query& query_;
  sparql::VariableSet bound_;
  sparql::VariableSet used_;
  std::string forbidden_;
};

}  // namespace

std::shared_ptr<const sparql::Query> ReadConstraintQuery(const Parameter& parameter) {
  ShapesGraph& graph = parameter.graph;
  const Triple select = graph.One(parameter.object, "select");
  if (!select.object) {
    graph.Expected(parameter, "a constraint with an sh:select");
    return nullptr;
  }
  std::string text = graph.TextOf(select);
  if (parameter.shape.path) {
    absl::StrReplaceAll({{"$PATH", "(" + parameter.shape.path->Spell(graph, /*for_query=*/true) + ")"}},
                        &text);
  } else if (text.find("$PATH") != std::string::npos) {
    graph.Refuse(select, "$PATH needs a shape with an sh:path");
  }

  const std::map<std::string, std::string> declared = DeclaredPrefixes(graph, parameter.object);
  std::vector<Prefix> prefixes;
  prefixes.reserve(declared.size() + graph.prefixes().size());
  for (const auto& [name, iri] : declared) prefixes.push_back({name, iri});
  std::ranges::copy_if(graph.prefixes(), std::back_inserter(prefixes),
                       [&](const Prefix& prefix) { return !declared.contains(std::string(prefix.name)); });
  absl::StatusOr<sparql::Query> query = sparql::ParseQuery(text, {.file = "sh:select", .prefixes = prefixes});
  if (!query.ok()) {
    graph.Refuse(select, MessageOf(query.status()));
  } else if (!query->unsupported.empty()) {
    graph.Refuse(select, query->unsupported);
  } else if (!query->warnings.empty()) {
    graph.Refuse(select, query->warnings.front());
  } else if (const std::string forbidden = QueryInspector(*query).FindForbidden(); !forbidden.empty()) {
    graph.Refuse(select, fmt::format("{} is not supported in the query of a constraint", forbidden));
  }
  if (graph.fault()) return nullptr;
  for (const sparql::OwnedTerm& constant : query->constants) {
    if (constant.kind == TermKind::kIri) parameter.compiler.NoteIri(constant.value);
  }
  return std::make_shared<sparql::Query>(*std::move(query));
}

}  // namespace kernelgraph::graph::shacl
