#include <map>

#include "ontology/verdicts/launches.h"
#include "server/projects/problem_messages.h"
#include "server/queries/queries.h"

namespace kernelgraph::server {
namespace {

void Fill(const ontology::FunctionCoverage& coverage, v1::ListCoverageResponse::Function& message) {
  using Function = v1::ListCoverageResponse::Function;
  constexpr std::array kStates = {Function::STATE_NO_RUN, Function::STATE_NOT_OBSERVED,
                                  Function::STATE_NOT_LAUNCHED, Function::STATE_LAUNCHED};
  const ontology::Sighting& sighting = coverage.sighting;
  message.set_name(coverage.function.name);
  message.set_file(coverage.function.file);
  message.set_kernel(coverage.kernel);
  message.set_host(coverage.host);
  message.set_state(kStates.at(static_cast<size_t>(sighting.kind)));
  if (message.state() == Function::STATE_NOT_OBSERVED) message.set_reason(sighting.why_not_observed);
  std::map<std::tuple<std::string, std::string, std::string>, uint64_t> counts;
  for (const ontology::FunctionLaunches* launch : sighting.launches)
    counts[{launch->function, launch->backend, launch->device}] += launch->count;
  for (const auto& [key, count] : counts) {
    v1::ListCoverageResponse::Instance& instance = *message.add_instances();
    instance.set_name(std::get<0>(key));
    instance.set_backend(std::get<1>(key));
    instance.set_device(std::get<2>(key));
    instance.set_launches(count);
  }
}

}  // namespace

absl::StatusOr<v1::ListCoverageResponse> Answer(Catalog& catalog, const v1::ListCoverageRequest& request) {
  KG_RETURN_IF_ERROR(CheckLists(request));
  KG_ASSIGN_OR_RETURN(const QueryContext context,
                      QueryContext::Open(catalog, request.project(), request.scope(), request.page_token()));
  const ontology::Declarations& declarations = *context.declarations();
  const ontology::RowFilter filter(declarations, context.evidence(), context.options().scope);
  std::vector<ontology::FunctionCoverage> functions =
      CoverageOf(declarations, SelectRows(declarations, filter), filter);
  std::erase_if(functions, [&](const auto& function) { return !Allows(request.hosts(), function.host); });

  v1::ListCoverageResponse response;
  response.set_build(context.options().scope.build);
  AddProblems(context.RejectedFiles(), *response.mutable_refused());
  for (const ontology::FunctionCoverage& function : context.Page(functions, request.page_size(), response))
    Fill(function, *response.add_functions());
  KG_RETURN_IF_ERROR(context.status());
  return response;
}

}  // namespace kernelgraph::server
