#include "kernels/command/command_process.h"

#include <sys/stat.h>

#include "base/channel.h"
#include "base/status.h"
#include "base/strings.h"
#include "kernels/backends/shared/stopwatch.h"
#include "kernels/python/installation.h"
#include "kernels/sandbox/child.h"

namespace kernelgraph::kernels {

namespace {

// For a program that has closed its output to finish dying.
constexpr absl::Duration kExitPatience = absl::Seconds(2);

}  // namespace

absl::StatusOr<std::unique_ptr<CommandProcess>> CommandProcess::Start(
    const CommandLine& command, SandboxOptions options, const std::vector<std::string>& python_folders) {
  const std::filesystem::path folder = options.scratch_folder / options.target;
  KG_ASSIGN_OR_RETURN(
      const std::string search_path,
      WriteProbeHelpers(HelperFolder(options.scratch_folder, options.target), python_folders));
  options.more_variables = {search_path};
  // A manifest's files travel without their modes.
  if (!command[0].starts_with('/') && command[0].find('/') != std::string::npos)
    chmod((options.working_folder / command[0]).c_str(), S_IRWXU);

  std::vector<std::string> arguments = {std::string(kCommandTarget), std::to_string(options.memory_bytes())};
  arguments.insert(arguments.end(), command.begin(), command.end());
  KG_ASSIGN_OR_RETURN(std::unique_ptr<ConfinedChild> child, ConfinedChild::Start(options, arguments));
  return std::unique_ptr<CommandProcess>(new CommandProcess(std::move(child), folder));
}

absl::Status CommandProcess::Ask(absl::Duration deadline) {
  // If this fails the program is gone, which the next read shows.
  SendBytes(child_->channel(), folder_.string() + "\n");
  const Stopwatch stopwatch;
  absl::StatusOr<std::string> line = "";
  while (line.ok() && Trim(*line) != "done")
    line = ReceiveLine(child_->channel(), deadline - stopwatch.Elapsed());
  if (line.ok()) return absl::OkStatus();
  const bool is_late = absl::IsDeadlineExceeded(line.status());
  const int outcome = child_->Stop(is_late ? absl::ZeroDuration() : kExitPatience);
  return FailedPrecondition("it {}{}",
                            is_late ? "did not answer within " + absl::FormatDuration(deadline)
                                    : HowItEnded(outcome) + " before it answered",
                            child_->EndOfLog());
}

}  // namespace kernelgraph::kernels
