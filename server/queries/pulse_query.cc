#include <absl/time/clock.h>

#include <ranges>

#include "base/digest.h"
#include "base/status.h"
#include "ontology/evidence/build_name.h"
#include "ontology/evidence/history.h"
#include "server/access/rules.h"
#include "server/pool/pool.h"
#include "server/queries/queries.h"

namespace kernelgraph::server {

absl::StatusOr<v1::Scope> DefaultScope(const Catalog& catalog, const ProjectState& state) {
  v1::Scope scope;
  if (catalog.is_on_files()) {
    scope.set_all(true);
  } else if (const ontology::Build* main = NewestOn(state.index, "")) {
    scope.set_build(main->name);
  } else {
    scope.set_newest(true);
    // One build if there is any, since `newest` lets an older one's rows stand in for what it lacks.
    state.index.VisitBuilds(ontology::Order::kDown, [&](const ontology::Build& build) {
      if (!ontology::IsScratch(build.name) && !build.is_pruned && !build.IsRetracted() &&
          (build.commit == nullptr || build.gate != nullptr || build.contents.files > 0))
        scope.set_build(build.name);
      return !scope.has_build();
    });
  }
  KG_RETURN_IF_ERROR(state.index.status());
  return scope;
}

absl::StatusOr<v1::GetPulseResponse> Answer(Catalog& catalog, const v1::GetPulseRequest& request) {
  KG_ASSIGN_OR_RETURN(const std::string project, ProjectName(request.project()));
  KG_ASSIGN_OR_RETURN(const auto state, catalog.StateOf(project));
  v1::GetPulseResponse response;
  response.set_empty(state->sequence == 0);
  response.set_on_files(catalog.is_on_files());
  KG_ASSIGN_OR_RETURN(*response.mutable_default_scope(), DefaultScope(catalog, *state));
  KG_ASSIGN_OR_RETURN(const auto declarations, catalog.sets().Get(state->index.DeclarationsOf("").set));
  response.set_repository_url(declarations->repository_url);
  KG_RETURN_IF_ERROR(state->index.status());

  // Another process on this port may hold other data under the same numbers, while replicas hold the
  // same. Waivers end with the day.
  static const absl::Time started = absl::Now();
  const bool is_replica = catalog.log() != nullptr && catalog.log()->is_shared();
  std::string moment = fmt::format("{} {} {}", absl::ToUnixNanos(is_replica ? state->time : started),
                                   state->sequence, absl::FormatCivilTime(catalog.clock().Today()));
  if (const Pool* pool = catalog.pool()) {
    moment += fmt::format(" {} ", pool->queue.version());
    for (v1::Worker& worker : pool->registry.Workers(project)) {
      worker.clear_last_seen();
      worker.AppendToString(&moment);
    }
    uint64_t open_jobs = 0;
    pool->queue.List([&](const v1::Job& job) {
      if (job.project() == project && !HasEnded(job)) ++open_jobs;
      return false;
    });
    response.set_open_jobs(open_jobs);
  }
  constexpr size_t kDigits = 16;
  response.set_version(Sha256(moment).substr(0, kDigits));
  return response;
}

}  // namespace kernelgraph::server
