// A parsed query: plain data, independent of any graph. It is the algebra of the specification's
// section 18, with each group left as the list that it was written as.
//
// Blank nodes in patterns, the joints of a path, aggregates, EXISTS and sort keys have all become
// variables without a name. A subquery's variables are its own unless it projects them.
#pragma once

#include <bitset>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "graph/term.h"

namespace kernelgraph::graph::sparql {

inline constexpr size_t kMaxVariables = 1024;

using Variable = uint32_t;  // an index into Query::variables
using VariableSet = std::bitset<kMaxVariables>;

struct OwnedTerm {
  TermKind kind = TermKind::kIri;
  std::string value;
  std::string datatype;
  std::string language;

  // In the store's form: without xsd:string, and with the language in lower case.
  static OwnedTerm From(const Term& term);
  Term view() const { return {kind, value, datatype, language}; }
};

// As in a query, on one line and without a tab. A number or a boolean is bare where that reads back as the
// same term, and an IRI is shortened by one of `prefixes` where that needs no escape.
void AppendSpelling(const Term& term, std::span<const Prefix> prefixes, std::string& out);

// A variable, a term of Query::constants, or neither (UNDEF).
struct Node {
  enum class Kind : uint8_t { kNone, kVariable, kConstant };

  Kind kind = Kind::kNone;
  uint32_t index = 0;

  static Node Of(Variable variable) { return {Kind::kVariable, variable}; }
  bool is_variable() const { return kind == Kind::kVariable; }
  bool is_constant() const { return kind == Kind::kConstant; }
  bool operator==(const Node&) const = default;
};

enum class Op : uint8_t {
  kNode,
  kCall,
  kExists,
  kOr,   // of any number of arguments
  kAnd,  // likewise
  kNot,
  kIn,
  kBound,
  kIf,
  kCoalesce,
  kEqual,
  kNotEqual,
  kLess,
  kLessOrEqual,
  kGreater,
  kGreaterOrEqual,
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
};

inline bool IsComparison(Op op) { return op >= Op::kEqual && op <= Op::kGreaterOrEqual; }
inline bool IsArithmetic(Op op) { return op >= Op::kAdd; }
// As in a query: "<=", "COALESCE".
std::string_view SpellingOf(Op op);

struct Function;
struct Group;
struct Select;

struct Expression {
  Op op = Op::kNode;
  Node node;  // of kNode; of kExists, the variable that is given its outcome beforehand
  std::vector<Expression> arguments;
  const Function* function = nullptr;    // of kCall
  std::shared_ptr<const Group> pattern;  // of kExists
  bool repeatable = true;                // of kCall and kExists: false if it is or has a call such as RAND()

  bool is_variable() const { return op == Op::kNode && node.is_variable(); }
};

struct Path {
  enum class Kind : uint8_t {
    kLink,
    kAnyLinkBut,  // its parts are the links that are left out
    kInverse,
    kSequence,
    kAlternative,
    kZeroOrOne,
    kZeroOrMore,
    kOneOrMore,
  };

  Kind kind = Kind::kLink;
  Node link;
  std::vector<Path> parts;
};

// Whether it can lead from a node to itself without a step.
bool MayBeEmpty(const Path& path);

struct TriplePattern {
  Node subject;
  Node predicate;
  Node object;
};

// Gives each pair of ends once. An outermost `/`, `|` or `^` has been turned into other patterns.
struct PathPattern {
  Node subject;
  Path path;
  Node object;
};

struct Bind {
  Variable variable = 0;
  Expression expression;
};

struct Values {
  std::vector<Variable> variables;
  std::vector<std::vector<Node>> rows;
};

struct Element;

struct Group {
  std::vector<Element> elements;
  std::vector<Expression> filters;
};

struct Optional {
  Group group;
};

struct Minus {
  Group group;
};

// With one branch, a nested group.
struct Union {
  std::vector<Group> branches;
};

struct InGraph {
  Node name;
  Group group;
};

struct Subquery {
  std::shared_ptr<const Select> select;
};

struct Element {
  std::variant<TriplePattern, PathPattern, Values, Union, InGraph, Subquery, Optional, Minus, Bind> pattern;

  template <typename Pattern>
  const Pattern* As() const {
    return std::get_if<Pattern>(&pattern);
  }
};

struct Aggregate {
  enum class Kind : uint8_t { kCountRows, kCount, kSum, kAverage, kMin, kMax, kSample, kConcat };

  Kind kind = Kind::kCountRows;
  Variable result = 0;
  std::vector<Variable> arguments;  // one, but for COUNT(*), which has all that are in scope
  bool distinct = false;
  std::string separator = " ";
};

struct SortKey {
  Variable variable = 0;
  bool descending = false;
};

// The fields stand in the order in which they apply.
struct Select {
  Group where;
  std::vector<Bind> before_grouping;
  bool grouped = false;
  std::vector<Variable> keys;
  std::vector<Aggregate> aggregates;
  std::vector<Expression> having;
  std::optional<Values> values;
  std::vector<Bind> binds;
  std::vector<SortKey> order;
  std::vector<Variable> projection;
  bool distinct = false;
  uint64_t offset = 0;
  std::optional<uint64_t> limit;
};

enum class Form : uint8_t { kSelect, kAsk, kConstruct, kDescribe };

inline bool GivesTriples(Form form) { return form == Form::kConstruct || form == Form::kDescribe; }

// FROM and FROM NAMED, as IRIs of the store's graphs. In `from`, an empty one is its default graph.
struct DatasetClause {
  std::vector<std::string> from;
  std::vector<std::string> from_named;

  bool empty() const { return from.empty() && from_named.empty(); }
};

struct Query {
  Form form = Form::kSelect;
  Select select;
  std::vector<TriplePattern> construct;  // blank nodes here are constants, renamed for each solution
  std::vector<Node> describe;
  DatasetClause dataset;
  std::vector<Node> graph_names;       // what follows each GRAPH
  bool matches_outside_graph = false;  // some triple pattern stands outside every GRAPH
  std::string base_iri;
  std::vector<std::string> variables;      // their names without `?`; empty for those that we made
  std::map<std::string, size_t> mentions;  // how often the text has each of those names
  std::vector<OwnedTerm> constants;
  // `file:line:column: cause` if it is valid SPARQL that cannot be run: it calls an unknown function.
  std::string unsupported;
  // Likewise, for what is valid but cannot be what was meant.
  std::vector<std::string> warnings;

  // Whether its answer may depend on the store's default graph.
  bool ReadsDefaultGraph() const;
};

}  // namespace kernelgraph::graph::sparql
