// The commands, each with what its flags say. docs/commands.md is their manual.
//
// A command prints its answer and returns its exit code, or returns an error for the caller to print.
#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <string>
#include <vector>

#include "server/server.h"
#include "server/worker/options.h"

namespace kernelgraph::cli {

enum class ExitCode : uint8_t { kOk = 0, kFailed = 1, kUnproven = 2, kBadInput = 3, kCouldNotRun = 4 };

using Outcome = absl::StatusOr<ExitCode>;

// Where the documents are, and which build is meant.
struct Target {
  std::vector<std::string> paths;
  std::string server;             // HOST:PORT; if empty, the command works on the files
  bool server_was_named = false;  // by the flag, not by the environment
  std::string project;
  std::string build;
  std::string assume_build;
  int timeout_seconds = 600;  // for each call to a server
  std::string host;           // of result files that are not given as HOST=PATH
  std::string baseline;
  std::vector<std::string> baseline_paths;  // only on files
};

// What gate, status and why judge.
struct Judging {
  Target target;
  std::vector<std::string> kernels;
  std::vector<std::string> checks;
  std::vector<std::string> families;
  std::vector<std::string> shapes;  // files
  std::string host;
  bool undeclared = false;
  bool fresh = false;
  std::string format = "text";
  bool all = false;  // no list is cut
  bool accept_changes = false;

  // Only for gate.
  std::vector<std::string> reports;  // FORMAT=FILE
  bool list_missing = false;

  // Only for gate: whether to have what lacks evidence probed, and how.
  bool probe = false;
  int64_t seed = 1;
  std::string rerun;                        // "failed", or empty
  absl::Duration wait = absl::Minutes(20);  // on a server
  std::string out;                          // on files
  std::string policy;                       // on files
};

// What probe runs, and where its receipts go. Empty text and a deadline of 0 stand for the defaults.
struct Probing {
  std::vector<std::string> manifests;  // with `builtin`: names of built-in kernels, or none for all
  bool builtin = false;
  std::string backend;
  int device = 0;
  int64_t seed = 1;
  double deadline_seconds = 0;
  double ratio = 1.2;
  bool bandwidth = false;
  std::string replay;
  std::string policy;
  std::string out;
  std::string build;
  std::string host;
  std::string format = "text";
};

// Exactly one of `text` and `file` has the query. The target's build becomes its default graph.
struct Querying {
  Target target;
  std::string text;
  std::string file;  // "-" is the standard input
  std::string format = "table";
  bool explain = false;
};

// Which receipts to withdraw, beside the target's build. Times are as the user wrote them.
struct Retraction {
  std::vector<std::string> documents;
  std::string device;
  std::string since;
  std::string until;
  std::string reason;
};

// The two builds of a diff.
struct Diffing {
  std::string before;
  std::string after;
  double threshold_percent = 10;
};

Outcome Gate(Judging judging);
Outcome Status(const Judging& judging);
Outcome Why(const std::string& kernel, const Judging& judging);
Outcome Diff(const Diffing& diffing, const Judging& judging);
Outcome Query(const Querying& querying);
Outcome Export(const Target& target, const std::string& format);
// With `shipped`, against the shapes that state the gate's rules. It takes the target, host, shapes and
// format.
Outcome Validate(const Judging& judging, bool shipped);
Outcome Revision(const std::vector<std::string>& paths);
Outcome Ingest(const Target& target, bool replace_declarations);
Outcome Retract(const Target& target, const Retraction& retraction);
Outcome Probe(Probing probing);
// A probe's manifest from a kernel's source, or kernelgraph.yaml from result files.
Outcome Init(const Target& target, const std::string& entry, bool print);
// With workers of its own if `workers.max_devices` is above 0.
Outcome Serve(const server::ServerOptions& options, const server::WorkerOptions& workers);
Outcome Work(const Target& target, const server::WorkerOptions& options);
// With `cancel`, it ends the jobs with these ids and those of the target's build.
Outcome Jobs(const Target& target, const std::vector<uint64_t>& ids, bool cancel, bool all);
// Of the server, or without one, this machine.
Outcome Hosts(const Target& target, const std::string& policy, bool explain);

}  // namespace kernelgraph::cli
