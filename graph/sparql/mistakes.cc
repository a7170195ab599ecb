#include "graph/sparql/mistakes.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include "base/strings.h"
#include "graph/sparql/variables.h"

namespace kernelgraph::graph::sparql {
namespace {

// Of the whole query, however deep they stand.
struct Parts {
  explicit Parts(const Query& query) { Add(query.select); }

  void Add(const Select& select) {
    Add(select.where);
    for (const Bind& bind : select.before_grouping) Add(bind);
    for (const Bind& bind : select.binds) Add(bind);
    for (const Expression& condition : select.having) Add(condition);
    for (const Aggregate& aggregate : select.aggregates) assigned.set(aggregate.result);
    if (select.values) Add(*select.values);
  }
  void Add(const Group& group) {
    for (const Expression& filter : group.filters) Add(filter);
    for (const Element& element : group.elements)
      std::visit([this](const auto& pattern) { this->Add(pattern); }, element.pattern);
  }
  void Add(const Expression& whole) {
    ForEachPart(whole, [&](const Expression& part) {
      if (part.op == Op::kEqual || part.op == Op::kNotEqual || part.op == Op::kIn)
        comparisons.push_back(&part);
      if (part.pattern != nullptr) Add(*part.pattern);
    });
  }
  void Add(const TriplePattern& triple) {
    triples.push_back(&triple);
    for (const Node node : {triple.subject, triple.predicate, triple.object}) Add(node);
  }
  void Add(const PathPattern& path) {
    Add(path.subject);
    Add(path.object);
  }
  void Add(const Values& table) {
    tables.push_back(&table);
    matched |= SetOf(table.variables);
  }
  void Add(const Union& choice) {
    for (const Group& branch : choice.branches) Add(branch);
  }
  void Add(const InGraph& graph) {
    Add(graph.name);
    Add(graph.group);
  }
  void Add(const Bind& bind) {
    assigned.set(bind.variable);
    Add(bind.expression);
  }
  void Add(const Subquery& subquery) { Add(*subquery.select); }
  void Add(const Optional& optional) { Add(optional.group); }
  void Add(const Minus& minus) { Add(minus.group); }
  void Add(Node node) {
    if (node.is_variable()) matched.set(node.index);
  }

  VariableSet matched;
  VariableSet assigned;
  std::vector<const TriplePattern*> triples;
  std::vector<const Values*> tables;
  std::vector<const Expression*> comparisons;
};

// Short names and numbered or lettered ones differ by a letter on purpose.
bool MayBeSlipFor(const std::string& name, const std::string& other) {
  constexpr size_t kShortest = 4;
  constexpr size_t kLongest = 64;
  const auto is_word = [&](const std::string& text) {
    return text.size() >= kShortest && text.size() <= kLongest && absl::ascii_islower(text.back());
  };
  if (name == other || !is_word(name) || !is_word(other) ||
      absl::ascii_tolower(name[0]) != absl::ascii_tolower(other[0]) || name + "s" == other ||
      other + "s" == name)
    return false;
  const size_t distance = EditDistance(name, other);
  return distance == 1 || (distance == 2 && std::ranges::is_permutation(name, other));
}

}  // namespace

std::vector<std::string> WarningsOfVariables(const Query& query) {
  constexpr size_t kMostWarnings = 10;
  const Parts parts(query);
  std::set<std::string> bound;
  for (const Variable variable : ListOf(parts.matched | parts.assigned))
    bound.insert(query.variables[variable]);
  std::set<std::string> assigned;
  for (const Variable variable : ListOf(parts.assigned)) assigned.insert(query.variables[variable]);
  std::vector<std::string> warnings;
  for (const auto& mention : query.mentions) {
    const std::string& name = mention.first;
    const bool is_bound = bound.contains(name);
    if (warnings.size() == kMostWarnings || (is_bound && (mention.second > 1 || assigned.contains(name))))
      continue;
    const auto meant = std::ranges::find_if(bound, [&](const std::string& other) {
      return MayBeSlipFor(name, other) && (!is_bound || query.mentions.at(other) > 1);
    });
    const std::string hint = meant == bound.end() ? "" : fmt::format("; did you mean ?{}?", *meant);
    if (!is_bound) warnings.push_back(fmt::format("nothing gives ?{} a value{}", name, hint));
    if (is_bound && !hint.empty()) warnings.push_back(fmt::format("?{} stands only once{}", name, hint));
  }
  return warnings;
}

std::set<std::string> StringsAskedOf(const Query& query, std::string_view predicate) {
  const Parts parts(query);
  std::set<std::string> strings;
  const auto note = [&](Node node) {
    if (node.is_constant() && query.constants[node.index].kind == TermKind::kLiteral)
      strings.insert(query.constants[node.index].value);
  };
  VariableSet objects;
  for (const TriplePattern* triple : parts.triples) {
    if (!triple->predicate.is_constant() || query.constants[triple->predicate.index].value != predicate)
      continue;
    note(triple->object);
    if (triple->object.is_variable()) objects.set(triple->object.index);
  }
  for (const Values* table : parts.tables) {
    for (size_t column = 0; column < table->variables.size(); ++column) {
      if (!objects[table->variables[column]]) continue;
      for (const std::vector<Node>& row : table->rows) note(row[column]);
    }
  }
  const auto is_object = [&](const Expression& side) {
    return side.is_variable() && objects[side.node.index];
  };
  for (const Expression* comparison : parts.comparisons) {
    if (std::ranges::none_of(comparison->arguments, is_object)) continue;
    for (const Expression& side : comparison->arguments) note(side.op == Op::kNode ? side.node : Node());
  }
  return strings;
}

}  // namespace kernelgraph::graph::sparql
