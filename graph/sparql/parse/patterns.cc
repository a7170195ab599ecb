#include "base/status.h"
#include "base/strings.h"
#include "graph/sparql/parse/reading.h"
#include "graph/sparql/variables.h"

namespace kernelgraph::graph::sparql {
namespace {

Bind ReadBind(Reading& reading, const SyntaxNode& syntax, const Group& before) {
  Expression expression = ReadExpression(reading, syntax.children[0]);
  const SyntaxNode& name = syntax.children[1];
  const Variable variable = reading.VariableOf(name);
  if (UsageOf(before).possible[variable]) {
    reading.Fail(name, fmt::format("BIND cannot set {}: it is already in use in this group", name.text));
  }
  return {variable, std::move(expression)};
}

Element ReadElement(Reading& reading, const SyntaxNode& syntax, const Group& before) {
  reading.CountPart(syntax);
  switch (syntax.tag) {
    case Tag::kOptional:
      return {Optional{ReadGroup(reading, syntax.children[0])}};
    case Tag::kMinus:
      return {Minus{ReadGroup(reading, syntax.children[0])}};
    case Tag::kUnion: {
      Union alternatives;
      for (const SyntaxNode& branch : syntax.children) {
        if (!alternatives.branches.empty()) reading.CountPart(branch);
        alternatives.branches.push_back(ReadGroup(reading, branch));
      }
      return {std::move(alternatives)};
    }
    case Tag::kGraph: {
      const Node name = reading.NodeOf(syntax.children[0]);
      reading.query().graph_names.push_back(name);
      return {InGraph{name, ReadGroup(reading, syntax.children[1])}};
    }
    case Tag::kBind:
      return {ReadBind(reading, syntax, before)};
    case Tag::kValues:
      return {ReadValues(reading, syntax)};
    case Tag::kSelect:
      return {Subquery{std::make_shared<const Select>(ReadSubquery(reading, syntax))}};
    default:
      reading.Fail(syntax, "SERVICE is not supported: a query reads this store and opens no connection");
      return {};
  }
}

}  // namespace

Values ReadValues(Reading& reading, const SyntaxNode& syntax) {
  Values values;
  VariableSet listed;
  for (const SyntaxNode& name : syntax.children[0].children) {
    values.variables.push_back(reading.VariableOf(name));
    if (listed[values.variables.back()]) reading.Fail(name, fmt::format("VALUES lists {} twice", name.text));
    listed.set(values.variables.back());
  }
  for (const SyntaxNode& row : std::span(syntax.children).subspan(1)) {
    if (row.children.size() != values.variables.size()) {
      reading.Fail(row, fmt::format("expected {} in this row, but found {}",
                                    Counted(values.variables.size(), "value"), row.children.size()));
      continue;
    }
    std::vector<Node>& nodes = values.rows.emplace_back();
    for (const SyntaxNode& value : row.children) {
      nodes.push_back(value.tag == Tag::kUndefined ? Node() : reading.NodeOf(value));
    }
  }
  return values;
}

Group ReadGroup(Reading& reading, const SyntaxNode& syntax) {
  Group group;
  size_t basic_pattern = reading.NewBasicPattern();
  for (const SyntaxNode& part : syntax.children) {
    if (!reading.status().ok()) break;
    if (part.tag == Tag::kTriples) {
      ReadTriples(reading, part, basic_pattern, group);
    } else if (part.tag == Tag::kFilter) {
      group.filters.push_back(ReadExpression(reading, part.children[0]));
    } else {
      group.elements.push_back(ReadElement(reading, part, group));
      basic_pattern = reading.NewBasicPattern();
    }
  }
  return group;
}

}  // namespace kernelgraph::graph::sparql
