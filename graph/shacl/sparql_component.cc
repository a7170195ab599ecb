#include <absl/strings/str_replace.h>

#include <array>

#include "base/status.h"
#include "graph/shacl/constraint_query.h"
#include "graph/shacl/features.h"

namespace kernelgraph::graph::shacl {
namespace {

// One row of a query's result.
class Solution {
 public:
  Solution(const sparql::Result& table, size_t row) : table_(table), row_(row) {}

  // It lives until the next call.
  std::optional<Term> Get(std::string_view variable) {
    const size_t column = std::ranges::find(table_.variables, variable) - table_.variables.begin();
    if (column == table_.variables.size() || !table_.columns[column][row_]) return std::nullopt;
    return table_.terms->View(table_.columns[column][row_], scratch_);
  }

  // With the values of the variables for {?name} and {$name}.
  std::string Fill(std::string_view message) {
    std::vector<std::pair<std::string, std::string>> replacements;
    for (const std::string& name : table_.variables) {
      const std::optional<Term> term = Get(name);
      if (!term) continue;
      for (const char mark : {'?', '$'})
        replacements.emplace_back(fmt::format("{{{}{}}}", mark, name), term->value);
    }
    return absl::StrReplaceAll({message.data(), message.size()}, replacements);
  }

 private:
  const sparql::Result& table_;
  size_t row_;
  std::string scratch_;
};

class QueryTest {
 public:
  QueryTest(const Parameter& parameter, std::shared_ptr<const sparql::Query> query)
      : graph_(parameter.graph),
        node_(parameter.object),
        has_path_(parameter.shape.path.has_value()),
        query_(std::move(query)) {
    for (const Triple message : graph_.All(node_, "message")) messages_.push_back(message.object);
    if (messages_.empty()) messages_ = parameter.shape.messages;
  }

  void operator()(Visit& visit) const {
    const absl::Status tested = Test(visit);
    if (!tested.ok()) visit.validation().budget.Stop(tested);
  }

 private:
  absl::Status Test(Visit& visit) const {
    Validation& validation = visit.validation();
    std::unique_ptr<sparql::PreparedQuery>& prepared = validation.queries[query_.get()];
    if (prepared == nullptr) {
      static constexpr std::array<std::string_view, 1> kParameters = {"this"};
      KG_ASSIGN_OR_RETURN(prepared, sparql::PreparedQuery::Prepare(*query_, graph_.snapshot(), kParameters,
                                                                   validation.budget));
    }
    KG_ASSIGN_OR_RETURN(const sparql::Result table, prepared->Run(std::array{visit.focus()}));
    // A regular expression that is not valid lets no row through its filter, and so would find no violation.
    if (!table.warnings.empty())
      return absl::FailedPreconditionError("in a query, " + table.warnings.front());
    for (size_t row = 0; row < table.rows; ++row) {
      Solution solution(table, row);
      if (solution.Get("failure") == Term::Boolean(true))
        return Error(absl::StatusCode::kFailedPrecondition, "a query reports a ?failure at {}",
                     graph_.Spell(visit.focus()));
      if (Result* result = visit.Violate(has_path_ ? TermId() : visit.focus()))
        Amend(*result, solution, validation.new_terms);
    }
    return absl::OkStatus();
  }

  void Amend(Result& result, Solution& solution, Transaction& terms) const {
    result.source_constraint = node_;
    if (const std::optional<Term> value = solution.Get("value")) result.value = terms.Intern(*value);
    if (const std::optional<Term> path = solution.Get("path"); path && path->kind == TermKind::kIri) {
      result.path = terms.Intern(*path);
      result.path_text.clear();
    }
    result.messages.clear();
    if (const std::optional<Term> message = solution.Get("message")) {
      result.messages.push_back(terms.Intern(*message));
      return;
    }
    std::string scratch;
    for (const TermId id : messages_) {
      Term message = graph_.terms().View(id, scratch);
      const std::string text = solution.Fill(message.value);
      message.value = text;
      result.messages.push_back(terms.Intern(message));
    }
  }

  const ShapesGraph& graph_;
  TermId node_;
  bool has_path_;
  std::shared_ptr<const sparql::Query> query_;
  std::vector<TermId> messages_;
};

Constraint Sparql(const Parameter& parameter) {
  RefuseUnknownTerms(parameter.graph, parameter.object);
  std::shared_ptr<const sparql::Query> query = ReadConstraintQuery(parameter);
  if (query == nullptr || parameter.graph.IsTrue(parameter.graph.One(parameter.object, "deactivated")))
    return {};
  return {"is found by the shape's query", QueryTest(parameter, std::move(query))};
}

constexpr auto kSparqlComponents = std::to_array<Component>({{"sparql", "SPARQL", Sparql}});

}  // namespace

std::span<const Component> SparqlComponents() { return kSparqlComponents; }

}  // namespace kernelgraph::graph::shacl
