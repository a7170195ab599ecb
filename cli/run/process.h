// Runs a user's command as a shell would, and leaves nothing of it behind.
//
// The command has this process's input, output, terminal and process group. Between the two stands a keeper,
// which adopts whatever the command starts, daemons too. It ends them all once the command is over, or as
// soon as this process dies.
#pragma once

#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace kernelgraph::cli {

struct ProcessOptions {
  std::vector<std::string> command;      // a program, found on PATH, and its arguments
  std::vector<std::string> environment;  // "NAME=value"
  std::function<void()> while_waiting;   // called many times a second; may be null
  int urgent = -1;                       // a descriptor that has it called at once, and which it empties
  std::filesystem::path scratch;         // removed if this process is killed; may be empty
  // How long the command may go on after SIGTERM or SIGHUP, and how long what it left may after SIGTERM.
  absl::Duration patience = absl::Seconds(10);
  absl::Duration patience_with_leftovers = absl::Seconds(2);
};

struct ProcessEnd {
  int start_error = 0;  // an errno, if the program could not be started
  int exit_code = 0;
  int signal = 0;
  int cancelled_by = 0;  // the first signal that asked this process to stop
  int leftovers = 0;     // processes that outlived the command, and were ended

  // 128 plus the signal, 127 if there is no such program, and 126 if it cannot be started.
  int AsShellCode() const;
};

// Signals that are sent to this process meanwhile go to the command, so other threads have to block them. It
// forks, and then allocates and reads files; no other thread may hold a lock that this needs, as gRPC's
// would.
absl::StatusOr<ProcessEnd> RunProcess(ProcessOptions options);

}  // namespace kernelgraph::cli
