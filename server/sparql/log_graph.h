#pragma once

#include "graph/store.h"
#include "server/log/log.h"

namespace kernelgraph::server {

// Who wrote what to a project, and when, as kg:LogEntry. Empty without a log.
absl::StatusOr<graph::Snapshot> GraphOfLog(const Log* log, std::string_view project);

}  // namespace kernelgraph::server
