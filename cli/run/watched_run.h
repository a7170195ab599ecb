// Runs a command, and gathers its results and its launches.
#pragma once

#include <absl/status/statusor.h>

#include <map>
#include <string>
#include <vector>

#include "cli/run/process.h"
#include "cli/run/source_watch.h"
#include "ontology/evidence/run.h"

namespace kernelgraph::cli {

struct WatchedRun {
  ProcessEnd process;
  ontology::RunEnd end;
  ontology::Launches launches;
  std::map<std::string, std::string> files;
};

// `patterns` name further result files. It is an error only if the command was never started.
absl::StatusOr<WatchedRun> WatchCommand(const std::vector<std::string>& command,
                                        const std::vector<std::string>& patterns, SourceWatch& sources);

}  // namespace kernelgraph::cli
