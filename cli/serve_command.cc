// The two commands that run until they are told to stop.
#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include <csignal>

#include "base/status.h"
#include "cli/commands.h"
#include "cli/terminal.h"
#include "server/worker/worker.h"

namespace kernelgraph::cli {
namespace {

// Made before gRPC starts its threads, so that all of them block the signals.
class Daemon {
 public:
  Daemon() {
    sigemptyset(&stops_);
    sigaddset(&stops_, SIGINT);
    sigaddset(&stops_, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &stops_, nullptr);
    // Losing the reader of its messages is no reason to end.
    std::signal(SIGPIPE, SIG_IGN);
    spdlog::set_default_logger(spdlog::stderr_color_mt("kernelgraph"));
  }

  static bool IsToldToStop() {
    sigset_t pending;
    sigpending(&pending);
    return sigismember(&pending, SIGINT) == 1 || sigismember(&pending, SIGTERM) == 1;
  }

  // Prints the lines that scripts wait for.
  Outcome RunUntilStopped(const std::vector<std::string>& greeting) const {
    for (const std::string& line : greeting) PrintLine({line});
    KG_RETURN_IF_ERROR(FlushOutput());
    int received = 0;
    sigwait(&stops_, &received);
    spdlog::info("stopping");
    // A second signal ends it at once.
    pthread_sigmask(SIG_UNBLOCK, &stops_, nullptr);
    return ExitCode::kOk;
  }

 private:
  sigset_t stops_{};
};

}  // namespace

Outcome Serve(const server::ServerOptions& options, const server::WorkerOptions& workers) {
  if (options.lease_time < absl::Milliseconds(100))
    return InvalidArgument("--lease has to be at least 100ms");
  const Daemon daemon;
  KG_ASSIGN_OR_RETURN(const std::unique_ptr<server::Server> server, server::Server::Listen(options));
  std::unique_ptr<server::Worker> worker;
  if (workers.max_devices > 0) {
    KG_ASSIGN_OR_RETURN(worker, server::Worker::Start(workers, server->Channel(), Daemon::IsToldToStop));
  }
  return daemon.RunUntilStopped(
      {"listening on " + server->address(), "dashboard on http://" + server->http_address()});
}

Outcome Work(const Target& target, const server::WorkerOptions& options) {
  const Daemon daemon;
  KG_ASSIGN_OR_RETURN(const auto channel, server::Dial(target.server));
  const absl::StatusOr<std::unique_ptr<server::Worker>> worker =
      server::Worker::Start(options, channel, Daemon::IsToldToStop);
  if (absl::IsCancelled(worker.status())) return ExitCode::kOk;
  KG_RETURN_IF_ERROR(worker.status());
  return daemon.RunUntilStopped({"working for " + target.server});
}

}  // namespace kernelgraph::cli
