// Runs that have not reached their store: it refused them, or `run` is still going or was killed. Each may
// have had a failure, so it waits in the checkout, and goes with the next upload of its build.
#pragma once

#include <absl/status/statusor.h>

#include <filesystem>

#include "cli/commands/target.h"
#include "ontology/evidence/run.h"
#include "server/files/upload.h"

namespace kernelgraph::cli {

// Gives the run's folder.
absl::StatusOr<std::filesystem::path> KeepUnsent(const std::filesystem::path& root,
                                                 const ontology::Document& record);

// Stands for a run until that is stored. If this process is killed, it stays as a run that was cut short.
class StartedRun {
 public:
  // It is in `out`, or with the unsent runs if that is empty. A folder that cannot be written is no error.
  StartedRun(ontology::Run run, const std::filesystem::path& root, const std::filesystem::path& out);
  StartedRun(const StartedRun&) = delete;
  ~StartedRun();

 private:
  std::filesystem::path folder_;
  std::filesystem::path made_;  // the project's data folder, if it was made only for this
};

// Of the target's paths, with the unsent runs of their build.
absl::StatusOr<server::Upload> UploadWithUnsentRuns(const Target& target);

}  // namespace kernelgraph::cli
