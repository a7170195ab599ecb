#include "graph/sparql/engine.h"

#include <algorithm>
#include <map>

#include "base/status.h"
#include "graph/sparql/plan/explain.h"
#include "graph/sparql/run/operator.h"
#include "graph/sparql/run/triples.h"

namespace kernelgraph::graph::sparql {
namespace {

// Each variable that has one of the names, with that name's position. Subqueries may have their own.
using Parameters = std::map<Variable, size_t>;

Parameters ParametersNamed(const Query& query, std::span<const std::string_view> names) {
  Parameters parameters;
  for (Variable variable = 0; variable < query.variables.size(); ++variable) {
    const auto name = std::ranges::find(names, query.variables[variable]);
    if (name != names.end()) parameters[variable] = name - names.begin();
  }
  return parameters;
}

VariableSet VariablesOf(const Parameters& parameters) {
  VariableSet variables;
  for (const auto& [variable, position] : parameters) variables.set(variable);
  return variables;
}

}  // namespace

struct PreparedQuery::Machine {
  Machine(const Query& parsed, const Snapshot& snapshot, std::span<const std::string_view> names,
          Budget& budget)
      : query(parsed),
        parameters(ParametersNamed(query, names)),
        terms(std::make_shared<Terms>(snapshot.terms(), query)),
        dataset(snapshot, query.dataset, *terms, budget),
        plan(MakePlan(query, VariablesOf(parameters), dataset, *terms, budget)),
        context(query, plan, *terms, budget),
        solutions(query.select.projection, budget),
        sink([this](Batch& batch) { return solutions.Append(batch); }),
        chain(plan.pipeline, context, sink) {}

  const Query& query;
  Parameters parameters;
  std::shared_ptr<Terms> terms;
  Dataset dataset;
  Plan plan;
  Context context;
  Table solutions;
  Sink sink;
  Chain chain;
};

PreparedQuery::PreparedQuery(std::unique_ptr<Machine> machine) : machine_(std::move(machine)) {}
PreparedQuery::~PreparedQuery() = default;

absl::StatusOr<std::unique_ptr<PreparedQuery>> PreparedQuery::Prepare(
    const Query& query, const Snapshot& snapshot, std::span<const std::string_view> parameters,
    Budget& budget) {
  if (!query.unsupported.empty()) return absl::UnimplementedError(query.unsupported);
  auto machine = std::make_unique<Machine>(query, snapshot, parameters, budget);
  KG_RETURN_IF_ERROR(budget.status());
  return std::unique_ptr<PreparedQuery>(new PreparedQuery(std::move(machine)));
}

absl::StatusOr<Result> PreparedQuery::Run(std::span<const TermId> arguments) {
  const Query& query = machine_->query;
  Context& context = machine_->context;
  Table& solutions = machine_->solutions;
  Batch seed = context.NewBatch(1);
  for (const auto& [variable, position] : machine_->parameters)
    seed.columns[variable] = {arguments[position]};
  context.seed = {&seed, ++context.seeds};
  machine_->chain.Run(seed);
  context.seed = {};

  Result result{.form = query.form, .terms = machine_->terms};
  if (query.form == Form::kConstruct) {
    result.triples = Construct(query, solutions, context);
  } else if (query.form == Form::kDescribe) {
    result.triples = Describe(query, solutions, machine_->dataset.default_graph(), context);
  } else {
    for (const Variable variable : solutions.variables())
      result.variables.push_back(query.variables[variable]);
    result.rows = solutions.rows();
    result.columns = solutions.TakeColumns();
  }
  solutions.Clear();
  KG_RETURN_IF_ERROR(context.budget.status());
  result.warnings = query.warnings;
  if (const std::string& note = context.evaluator.bad_regex(); !note.empty()) result.warnings.push_back(note);
  result.loan = context.budget.loan();
  return result;
}

std::vector<PlanLine> PreparedQuery::Explain(std::span<const Prefix> prefixes) const {
  return DescribePlan(machine_->plan, machine_->query, machine_->context.actual_rows, prefixes);
}

}  // namespace kernelgraph::graph::sparql
