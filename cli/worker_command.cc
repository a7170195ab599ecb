#include "base/status.h"
#include "cli/commands.h"
#include "cli/daemon.h"
#include "cli/target.h"
#include "server/server.h"
#include "server/worker/worker.h"

namespace kernelgraph::cli {
namespace {

struct Working {
  Target target;
  server::WorkerOptions options;
};

Outcome Work(const Working& working) {
  const Daemon daemon;
  KG_ASSIGN_OR_RETURN(const auto channel, server::Dial(working.target.server));
  const absl::StatusOr<std::unique_ptr<server::Worker>> worker =
      server::Worker::Start(working.options, channel, Daemon::IsToldToStop);
  if (absl::IsCancelled(worker.status())) return ExitCode::kOk;
  KG_RETURN_IF_ERROR(worker.status());
  return daemon.RunUntilStopped({"working for " + working.target.server});
}

}  // namespace

void AddWorker(Command program) {
  const Command command = program.AddCommand("worker", "Run probes for a server");
  Working& working = command.Runs(Work);
  AddConnectionFlags(command, working.target);
  AddWorkerFlags(command, working.options);
}

}  // namespace kernelgraph::cli
