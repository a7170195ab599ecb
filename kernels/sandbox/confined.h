// A child process of a probe, and the socket to it.
//
// It gets a memory limit, no open file of ours, and of our environment only what drivers and
// compilers need. That contains accidents; it is no defence against code written to do harm.
#pragma once

#include <absl/status/statusor.h>

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "base/child_process.h"
#include "kernels/sandbox/log_tail.h"

namespace kernelgraph::kernels {

struct SandboxOptions {
  std::filesystem::path executable;  // see child.h
  std::string target;                // a back end's name, or kHostTarget
  size_t device_index = 0;
  int64_t case_bytes = 0;  // the most that one case's buffers take
  std::filesystem::path working_folder;
  std::filesystem::path scratch_folder;  // for temporary files
  std::filesystem::path cache_folder;    // empty for none
  // A program that runs the child, with its own arguments. It gets time to end by itself.
  std::vector<std::string> launcher;
  std::vector<std::string> more_variables;  // "NAME=value", in place of any other of that name
  std::vector<std::string> preloaded;       // libraries

  // For a driver, its compiler and its threads' stacks, beside five copies of a case.
  int64_t memory_bytes() const { return 5 * case_bytes + (int64_t{8} << 30); }
};

// It ends with the thread that started it.
class ConfinedChild {
 public:
  // `arguments` follow kProbeChildFlag.
  static absl::StatusOr<std::unique_ptr<ConfinedChild>> Start(const SandboxOptions& options,
                                                              const std::vector<std::string>& arguments);
  ConfinedChild(const ConfinedChild&) = delete;
  ~ConfinedChild();

  int channel() const { return channel_; }

  // Closes its input, waits up to `patience`, and ends all that it started. Gives its status as waitpid()
  // does.
  int Stop(absl::Duration patience);
  // ": " and the end of its standard error, or nothing.
  std::string EndOfLog() const;

 private:
  ConfinedChild(std::unique_ptr<ChildProcess> process, int channel, std::unique_ptr<LogTail> log)
      : process_(std::move(process)), channel_(channel), log_(std::move(log)) {}

  std::unique_ptr<ChildProcess> process_;
  int channel_;
  std::unique_ptr<LogTail> log_;
};

}  // namespace kernelgraph::kernels
