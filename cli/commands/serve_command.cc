#include <climits>
#include <cstdlib>

#include "base/environment.h"
#include "base/status.h"
#include "base/strings.h"
#include "cli/commands/commands.h"
#include "cli/commands/daemon.h"
#include "cli/commands/target.h"
#include "cli/reports/terminal.h"
#include "server/server.h"
#include "server/worker/worker.h"

namespace kernelgraph::cli {
namespace {

struct ServeFlags {
  server::ServerOptions server;
  Target shown;
  server::WorkerOptions workers;
  int most_devices = 0;
  std::string log_format;
};

absl::Status ServeUntilStopped(const ServeFlags& flags) {
  KG_ASSIGN_OR_RETURN(const std::unique_ptr<server::Server> server, server::Server::Listen(flags.server));
  DeferStop();
  std::unique_ptr<server::Worker> worker;
  if (flags.most_devices > 0) {
    KG_ASSIGN_OR_RETURN(worker, server::Worker::Start(flags.workers, {server->Channel()}, IsToldToStop));
  }
  KG_RETURN_IF_ERROR(
      RunUntilStopped({"listening on " + server->address(), "dashboard on " + server->http_url()}));
  server->Drain();
  return absl::OkStatus();
}

Outcome Serve(ServeFlags flags) {
  flags.server.files = {flags.shown.paths, flags.shown.assume_build, ProgressOf("reading")};
  flags.server.files.host = flags.workers.host;
  if (flags.server.webhook.empty()) flags.server.webhook = Trim(EnvironmentVariable("KERNELGRAPH_WEBHOOK"));
  // It may be a secret, and probes run in child processes.
  unsetenv("KERNELGRAPH_WEBHOOK");
  flags.workers.max_devices = flags.most_devices;
  if (flags.server.lease_time < absl::Milliseconds(100))
    return InvalidArgument("--lease has to be at least 100ms");
  return RunDaemon(flags.log_format, [&] { return ServeUntilStopped(flags); });
}

void AddAccessFlags(Command command, server::access::ServingOptions& options) {
  const Flag certificate = command.Text("--tls-cert", "FILE", options.certificate_file,
                                        "Speak TLS on both ports, with this certificate and its chain");
  const Flag key = command.Text("--tls-key", "FILE", options.key_file, "The certificate's private key");
  certificate.Needs(key);
  key.Needs(certificate);
  command.Switch("--plaintext", options.plaintext, "Listen beyond loopback with tokens but without TLS");
  command.Switch("--insecure", options.insecure, "Listen beyond loopback, even without tokens or TLS");
  command.Text("--public-badge", "PROJECT", options.public_badges,
               "Its badge needs no token; may be repeated");
  command.Text("--allow-origin", "ORIGIN", options.allowed_origins,
               "Pages there may query /sparql, as in https://editor.example; may be repeated");
  command
      .Number("--max-rate", "N", options.limits.calls_per_second, 1, 100'000'000,
              "Calls a second for each token, or else each address")
      .ShowDefault();
  command.Number("--max-connections", "N", options.limits.connections, 1, 1'000'000, "On each port")
      .ShowDefault();
  command.Number("--max-calls", "N", options.limits.calls, 8, 1'000'000, "gRPC calls under way at once")
      .ShowDefault();
}

}  // namespace

void AddServe(Command program) {
  const Command command = program.AddCommand("serve", "Run the server and its dashboard");
  ServeFlags& flags = command.Runs(Serve);
  server::ServerOptions& options = flags.server;
  const Flag paths =
      AddPaths(command, flags.shown, "Show these folders and files as they change, and store nothing");
  command.Find("--assume-build").Needs(paths);
  command.Text("--listen", "HOST:PORT", options.listen,
               "For gRPC; by default 127.0.0.1:7433. Port 0 takes a free one");
  command.Text("--http", "HOST:PORT", options.http,
               "For the dashboard; by default 127.0.0.1:7480, or else a free port");
  AddLogFlags(command, options.log);
  for (const char* flag : {"--data", "--database"}) command.Find(flag).Excludes(paths);
  AddAccessFlags(command, options.access);
  command
      .Size("--memory", options.cache.bytes,
            "The most that its cache and graphs may take; by default half of the machine's or container's")
      .Excludes(paths);
  command
      .Number("--keep-builds", "N", options.cache.builds_of_rows, 1, INT_MAX,
              "Keep rows that nobody asks for in memory until so many more builds have come")
      .ShowDefault()
      .Excludes(paths);
  command
      .Text("--webhook", "URL", options.webhook,
            "Post JSON there when main's verdict changes; by default $KERNELGRAPH_WEBHOOK")
      .Excludes(paths);
  command.Span("--lease", options.lease_time, "How long a silent worker keeps its jobs");
  command.Span("--drain", options.drain_time, "How long to serve on, unready, when told to stop");
  command.Span("--grace", options.grace_time, "How long to wait then for requests that are under way");
  AddLogFormatFlag(command, flags.log_format);
  command.Span("--query-time", options.query_limits.time, "How long a SPARQL query may run");
  command
      .Number("--query-memory", "MIB", options.query_limits.memory_mib, 1, 1 << 20,
              "How much memory one may take")
      .ShowDefault();
  command
      .Number("--workers", "N", flags.most_devices, 0, 1024,
              "Run probes on up to N of this machine's devices")
      .Excludes(paths);
  command.Text("--host", "NAME", flags.workers.host,
               "The host that those stand for; with paths, the host of result files that name none");
  AddWorkerFlags(command, flags.workers);
}

}  // namespace kernelgraph::cli
