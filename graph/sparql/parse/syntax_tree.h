// The first step of parsing: from text to a tree that follows the grammar.
#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <string_view>
#include <vector>

namespace kernelgraph::graph::sparql {

enum class Tag : uint8_t {
  // The query and its clauses
  kBase,
  kPrefix,
  kUpdate,
  kSelect,
  kAsk,
  kConstruct,
  kDescribe,
  kDistinct,
  kStar,
  kAs,
  kTemplate,
  kFrom,
  kFromNamed,
  kGroupBy,
  kHaving,
  kOrderBy,
  kDescending,
  kLimit,
  kOffset,
  // Patterns
  kGroup,
  kTriples,
  kProperty,
  kOptional,
  kMinus,
  kUnion,
  kGraph,
  kService,
  kFilter,
  kBind,
  kValues,
  kRow,
  kUndefined,
  // Paths
  kAlternative,
  kSequence,
  kInverse,
  kRepeated,
  kNegated,
  // Expressions
  kOr,
  kAnd,
  kBinary,  // operands, with an operator between each two
  kUnary,
  kOperator,
  kIn,
  kNotIn,
  kExists,
  kNotExists,
  kCall,
  kName,
  kSeparator,
  // Terms
  kVariable,
  kIri,
  kPrefixedName,
  kA,
  kLiteral,
  kString,
  kLanguage,
  kInteger,
  kDecimal,
  kDouble,
  kBoolean,
  kBlankLabel,
  kBlankNode,
  kCollection,
};

struct SyntaxNode {
  Tag tag = Tag::kGroup;
  std::string_view text;
  std::vector<SyntaxNode> children;

  // The first child of that kind, or null.
  const SyntaxNode* Find(Tag wanted) const {
    for (const SyntaxNode& child : children) {
      if (child.tag == wanted) return &child;
    }
    return nullptr;
  }
};

// The declarations and then the query, which point into `text`. An error says what was expected at
// the furthest place that any rule reached.
absl::StatusOr<std::vector<SyntaxNode>> ReadSyntax(std::string_view file, std::string_view text);

}  // namespace kernelgraph::graph::sparql
