// What the commands that run until they are told to stop have in common.
#pragma once

#include <csignal>
#include <string>
#include <vector>

#include "cli/flags.h"
#include "server/worker/options.h"

namespace kernelgraph::cli {

// Make it before gRPC starts its threads, so that all of them block the signals.
class Daemon {
 public:
  Daemon();

  static bool IsToldToStop();

  // Prints the lines that scripts wait for, and returns at SIGINT or SIGTERM.
  Outcome RunUntilStopped(const std::vector<std::string>& greeting) const;

 private:
  sigset_t stops_{};
};

// For `worker`, and for the workers inside `serve`.
void AddWorkerFlags(Command command, server::WorkerOptions& options);

}  // namespace kernelgraph::cli
