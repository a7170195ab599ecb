#include "cli/daemon.h"

#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include "base/status.h"
#include "cli/terminal.h"

namespace kernelgraph::cli {

Daemon::Daemon() {
  sigemptyset(&stops_);
  sigaddset(&stops_, SIGINT);
  sigaddset(&stops_, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &stops_, nullptr);
  // Losing the reader of its messages is no reason to end.
  std::signal(SIGPIPE, SIG_IGN);
  spdlog::set_default_logger(spdlog::stderr_color_mt("kernelgraph"));
}

bool Daemon::IsToldToStop() {
  sigset_t pending;
  sigpending(&pending);
  return sigismember(&pending, SIGINT) == 1 || sigismember(&pending, SIGTERM) == 1;
}

Outcome Daemon::RunUntilStopped(const std::vector<std::string>& greeting) const {
  for (const std::string& line : greeting) PrintLine({line});
  KG_RETURN_IF_ERROR(FlushOutput());
  int received = 0;
  sigwait(&stops_, &received);
  spdlog::info("stopping");
  // A second signal ends it at once.
  pthread_sigmask(SIG_UNBLOCK, &stops_, nullptr);
  return ExitCode::kOk;
}

void AddWorkerFlags(Command command, server::WorkerOptions& options) {
  command.Text("--host", "NAME", options.host, "The host that this machine stands for; by default its name");
  command.Text("--backend", "NAME", options.backends, "By default cuda, or else opencl; may be repeated")
      .OneOf({"cuda", "opencl", "cpu"});
  command.Text("--policy", "FILE", options.policy_file, "Capabilities that this machine denies");
  command.Text("--lock", "FILE", options.lock_file, "Hold this flock(2) lock while a device is in use");
}

}  // namespace kernelgraph::cli
