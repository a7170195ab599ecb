// A project's default graph together with the named ones that queries have asked for. Thread-safe.
//
// Each is made on demand, and kept in the cache until the project, its hosts' devices or the date change.
// No query waits for another's graphs.
#pragma once

#include <absl/synchronization/mutex.h>
#include <absl/time/civil_time.h>

#include "graph/sparql/budget.h"
#include "graph/store.h"
#include "server/queries/catalog.h"
#include "server/sparql/graph_names.h"

namespace kernelgraph::server {

// Of all named graphs of one query.
inline constexpr size_t kMaxNamedTriples = 8'000'000;

class ProjectGraphs {
 public:
  ProjectGraphs(Catalog& catalog, std::string project) : catalog_(catalog), project_(std::move(project)) {}

  struct Graphs {
    graph::Snapshot snapshot;
    // For each named graph that it has, the files that this lacks.
    std::map<std::string, std::vector<Problem>> rejected;
  };

  // Each graph has all that the state has. Of what came since, one graph may have more than another.
  absl::StatusOr<std::shared_ptr<const Graphs>> With(Project& project, const ProjectState& state,
                                                     const WantedGraphs& wanted,
                                                     graph::sparql::Budget& budget);

 private:
  struct Moment {
    uint64_t sequence = 0;
    ontology::HostDevices devices;
    absl::CivilDay today;  // waivers expire

    bool operator==(const Moment&) const = default;
  };

  struct Made : Graphs {
    Moment moment;
    std::set<std::string> names;
    bool has_traces = false;
    bool has_default = false;
  };

  absl::StatusOr<graph::Snapshot> MakeDefault(Project& project, const ProjectState& state,
                                              const ontology::HostDevices& devices);
  absl::StatusOr<graph::Snapshot> MakeNamed(const std::string& name, bool with_traces,
                                            std::vector<Problem>& rejected);

  Catalog& catalog_;
  const std::string project_;
};

// Who wrote what to a project, and when, as kg:LogEntry. Empty on files.
absl::StatusOr<graph::Snapshot> GraphOfLog(const Catalog& catalog, const std::string& project);

}  // namespace kernelgraph::server
