#include "graph/sparql/parser.h"

#include "base/problem.h"
#include "base/status.h"
#include "base/text.h"
#include "graph/sparql/parse/reading.h"

namespace kernelgraph::graph::sparql {
namespace {

void ReadTemplate(Reading& reading, const SyntaxNode& syntax) {
  Group group;
  for (const SyntaxNode& triples : syntax.children) ReadTriples(reading, triples, std::nullopt, group);
  for (const Element& element : group.elements) {
    if (const auto* triple = element.As<TriplePattern>()) reading.query().construct.push_back(*triple);
  }
}

void ReadForm(Reading& reading, const SyntaxNode& syntax) {
  Query& query = reading.query();
  query.select = ReadSelect(reading, syntax);
  for (const SyntaxNode& part : syntax.children) {
    if (part.tag == Tag::kFrom) query.dataset.from.push_back(reading.IriOf(part.children[0]));
    if (part.tag == Tag::kFromNamed) query.dataset.from_named.push_back(reading.IriOf(part.children[0]));
    if (syntax.tag == Tag::kDescribe &&
        (part.tag == Tag::kVariable || part.tag == Tag::kIri || part.tag == Tag::kPrefixedName)) {
      query.describe.push_back(reading.NodeOf(part));
    }
  }
  if (syntax.tag == Tag::kAsk) {
    query.form = Form::kAsk;
    query.select.projection.clear();
    query.select.limit = std::min<uint64_t>(query.select.limit.value_or(1), 1);
  } else if (syntax.tag == Tag::kConstruct) {
    query.form = Form::kConstruct;
    ReadTemplate(reading, *syntax.Find(Tag::kTemplate));
  } else if (syntax.tag == Tag::kDescribe) {
    query.form = Form::kDescribe;
    if (query.describe.empty()) {
      std::ranges::transform(query.select.projection, std::back_inserter(query.describe), Node::Of);
    }
  }
}

}  // namespace

absl::StatusOr<Query> ParseQuery(std::string_view bytes, const ParseOptions& options) {
  if (bytes.size() > kMaxQueryBytes) {
    return InputError(options.file, {}, fmt::format("a query may have at most {} MiB", kMaxQueryBytes >> 20));
  }
  KG_ASSIGN_OR_RETURN(const std::string text, DecodeText(options.file, bytes));
  KG_ASSIGN_OR_RETURN(const std::vector<SyntaxNode> parts, ReadSyntax(options.file, text));
  Reading reading(text, options);
  for (const SyntaxNode& part : parts) {
    if (part.tag == Tag::kBase || part.tag == Tag::kPrefix) {
      reading.Declare(part);
    } else if (part.tag == Tag::kUpdate) {
      reading.Fail(part, "updates are not supported: the graph can only be read");
    } else {
      ReadForm(reading, part);
    }
  }
  KG_RETURN_IF_ERROR(reading.status());
  return std::move(reading.query());
}

}  // namespace kernelgraph::graph::sparql
