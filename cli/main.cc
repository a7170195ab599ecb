#include <absl/synchronization/mutex.h>

#include <cstdio>
#include <exception>

#include "base/interruption.h"
#include "cli/commands/commands.h"
#include "cli/reports/terminal.h"
#include "kernels/sandbox/child.h"

int main(int argc, char** argv) {
  if (kernelgraph::kernels::IsProbeChild(argc, argv)) return kernelgraph::kernels::RunProbeChild(argc, argv);
  // Debian builds Abseil with this check, which takes one global lock for every other.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  try {
    kernelgraph::UndoBeforeInterruptsEnd();
    return kernelgraph::cli::RunCommandLine(argc, argv);
  } catch (const std::exception& error) {
    // Such as a lack of memory. An abort's exit code would be none that a CI job expects.
    std::fprintf(stderr, "kernelgraph: %s\n", error.what());
    return static_cast<int>(kernelgraph::cli::ExitCode::kCouldNotRun);
  }
}
