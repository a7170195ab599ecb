#include <unistd.h>

#include <csignal>

#include "base/status.h"
#include "cli/commands.h"
#include "cli/daemon.h"
#include "cli/target.h"
#include "server/access/dial.h"
#include "server/access/tls_diagnosis.h"
#include "server/worker/worker.h"

namespace kernelgraph::cli {
namespace {

struct Working {
  Target target;
  server::WorkerOptions options;
};

Outcome Work(const Working& working) {
  const Daemon daemon;
  const Target& target = working.target;
  absl::Status refusal;
  server::ServerLink link{.diagnose = [&] { return server::access::DiagnoseTls(target.server, target.dial); },
                          .on_refusal =
                              [&](absl::Status status) {
                                refusal = std::move(status);
                                if (!Daemon::IsToldToStop()) kill(getpid(), SIGTERM);
                              }};
  KG_ASSIGN_OR_RETURN(link.channel, server::access::Dial(target.server, target.dial));
  absl::StatusOr<std::unique_ptr<server::Worker>> worker =
      server::Worker::Start(working.options, link, Daemon::IsToldToStop);
  if (absl::IsCancelled(worker.status())) return ExitCode::kOk;
  KG_RETURN_IF_ERROR(worker.status());
  KG_RETURN_IF_ERROR(daemon.RunUntilStopped({"working for " + target.server}).status());
  worker->reset();
  KG_RETURN_IF_ERROR(refusal);
  return ExitCode::kOk;
}

}  // namespace

void AddWorker(Command program) {
  const Command command = program.AddCommand("worker", "Run probes for a server");
  Working& working = command.Runs(Work);
  AddConnectionFlags(command, working.target);
  AddWorkerFlags(command, working.options);
}

}  // namespace kernelgraph::cli
