// A user's program that answers requests for as long as a probe lasts. docs/references.md has the protocol.
#pragma once

#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include <filesystem>
#include <memory>

#include "kernels/manifest/manifest.h"
#include "kernels/sandbox/confined.h"

namespace kernelgraph::kernels {

// Use it from one thread, which has to outlive it.
class CommandProcess {
 public:
  // Returns while the program is still starting. `options.target` is its role, which names its files.
  static absl::StatusOr<std::unique_ptr<CommandProcess>> Start(
      const CommandLine& command, SandboxOptions options, const std::vector<std::string>& python_folders);

  // Where the files of a request go.
  const std::filesystem::path& folder() const { return folder_; }

  // Has it answer the request in folder(). An error is a FailedPrecondition that says what the program
  // did instead, and ends it.
  absl::Status Ask(absl::Duration deadline);

 private:
  CommandProcess(std::unique_ptr<ConfinedChild> child, std::filesystem::path folder)
      : child_(std::move(child)), folder_(std::move(folder)) {}

  std::unique_ptr<ConfinedChild> child_;
  std::filesystem::path folder_;
};

}  // namespace kernelgraph::kernels
