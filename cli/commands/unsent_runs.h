// Runs that have not reached their store: it refused them, or `run` is still going or was killed. Each may
// have had a failure, so it waits in the checkout until a command that uses the same store sends it.
#pragma once

#include <absl/status/statusor.h>

#include <filesystem>

#include "cli/commands/client.h"
#include "ontology/evidence/run.h"

namespace kernelgraph::cli {

// Gives the run's folder.
absl::StatusOr<std::filesystem::path> KeepUnsent(const Target& target, const ontology::Document& record);

// Stands for a run until that is stored. If this process is killed, it stays as a run that was cut short.
class StartedRun {
 public:
  // It is in `out`, or with the unsent runs if that is empty. A folder that cannot be written is no error.
  StartedRun(ontology::Run run, const Target& target, const std::filesystem::path& out);
  StartedRun(const StartedRun&) = delete;
  ~StartedRun();

 private:
  std::filesystem::path folder_;
  std::filesystem::path made_;  // the project's data folder, if it was made only for this
};

// Stores and deletes those that wait for the target's store, each under its own build.
absl::Status SendUnsentRuns(const Target& target, const Client& client);

}  // namespace kernelgraph::cli
