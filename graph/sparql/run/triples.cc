#include "graph/sparql/run/triples.h"

#include <absl/container/flat_hash_set.h>
#include <fmt/core.h>

#include "base/digest.h"
#include "graph/sparql/plan/dataset.h"

namespace kernelgraph::graph::sparql {
namespace {

class GraphInMaking {
 public:
  explicit GraphInMaking(Context& context) : context_(context), memory_(context.budget) {}

  TermId Copy(TermId id) {
    if (!id || id.is_number()) return id;
    TermId& copy = copies_[id];
    std::string scratch;
    if (!copy) copy = Intern(context_.terms.View(id, scratch));
    return copy;
  }

  TermId Intern(const Term& term) {
    constexpr size_t kOverheadBytes = 64;
    return memory_.Grow(kOverheadBytes + 2 * term.value.size()) ? transaction_.Intern(term) : TermId();
  }

  // Passes over what is no RDF triple. False once the budget is spent.
  bool Add(Triple triple) {
    if (triple.subject && triple.predicate && triple.object && triple.subject.kind() != TermKind::kLiteral &&
        triple.predicate.kind() == TermKind::kIri && memory_.Grow(6 * sizeof(Pair))) {
      transaction_.Add(triple);
    }
    return context_.budget.Spend(16);
  }

  Snapshot Finish() && { return context_.budget.ok() ? std::move(transaction_).Commit() : Snapshot(); }

 private:
  Context& context_;
  Transaction transaction_;
  absl::flat_hash_map<TermId, TermId> copies_;
  Reservation memory_;
};

// Null if the node is not a variable of the solutions.
const Column* ColumnFor(Node node, const Table& solutions) {
  const auto found = std::ranges::find(solutions.variables(), node.index);
  if (!node.is_variable() || found == solutions.variables().end()) return nullptr;
  return &solutions.columns()[found - solutions.variables().begin()];
}

}  // namespace

Snapshot Construct(const Query& query, const Table& solutions, Context& context) {
  GraphInMaking graph(context);
  const std::string blank_prefix = "c" + RandomToken().substr(0, 12);
  const auto instantiate = [&](Node node, size_t row) {
    if (const Column* column = ColumnFor(node, solutions)) return graph.Copy((*column)[row]);
    const TermId constant = context.terms.IdOf(node);
    if (!constant || constant.kind() != TermKind::kBlank) return graph.Copy(constant);
    return graph.Intern(Term::Blank(fmt::format("{}_{}_{}", blank_prefix, constant.index(), row)));
  };
  for (const auto& [subject, predicate, object] : query.construct) {
    size_t row = 0;
    while (row < solutions.rows() &&
           graph.Add({instantiate(subject, row), instantiate(predicate, row), instantiate(object, row)})) {
      ++row;
    }
  }
  return std::move(graph).Finish();
}

Snapshot Describe(const Query& query, const Table& solutions, const Relations& graph, Context& context) {
  absl::flat_hash_set<TermId> seen;
  Column waiting;
  const auto want = [&](TermId resource) {
    if (resource && resource.kind() != TermKind::kLiteral && seen.insert(resource).second)
      waiting.push_back(resource);
  };
  for (const Node node : query.describe) {
    want(context.terms.IdOf(node));
    const Column* column = ColumnFor(node, solutions);
    if (column != nullptr && context.budget.Spend(column->size())) std::ranges::for_each(*column, want);
  }
  GraphInMaking description(context);
  const std::vector<Source> sources = SourcesOf({}, graph, context.terms);
  while (!waiting.empty() && context.budget.Spend(8 * sources.size())) {
    const TermId subject = waiting.back();
    waiting.pop_back();
    for (const auto& [predicate, run] : sources) {
      for (const TermId object : run->by_subject.ValuesOf(subject)) {
        description.Add({description.Copy(subject), description.Copy(predicate), description.Copy(object)});
        if (object.kind() == TermKind::kBlank) want(object);
      }
    }
  }
  return std::move(description).Finish();
}

}  // namespace kernelgraph::graph::sparql
