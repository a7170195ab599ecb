#include "kernels/sandbox/confined.h"

#include <re2/re2.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "base/environment.h"
#include "base/status.h"
#include "base/strings.h"
#include "kernels/backends/backends.h"
#include "kernels/sandbox/child.h"

namespace kernelgraph::kernels {
namespace {

std::vector<std::string> ChildEnvironment(const SandboxOptions& options) {
  static const RE2 needed(fmt::format("(PATH|LD_LIBRARY_PATH|CC|CXX|OMP_NUM_THREADS|[A-Z]+SAN_OPTIONS|{})=.*",
                                      Join(BackendWords(&BackendSpec::kept_variables), "|")));
  const std::string scratch = options.scratch_folder;
  const std::string cache = options.cache_folder.empty() ? scratch : options.cache_folder.string();
  std::vector<std::string> variables = {"HOME=" + scratch, "TMPDIR=" + scratch, "XDG_CACHE_HOME=" + cache,
                                        "CUDA_CACHE_PATH=" + cache + "/cuda"};
  for (char** variable = environ; *variable != nullptr; ++variable) {
    if (RE2::FullMatch(*variable, needed)) variables.emplace_back(*variable);
  }
  // The child has another home.
  if (EnvironmentVariable("PYTHONUSERBASE").empty() && !EnvironmentVariable("HOME").empty())
    variables.push_back(fmt::format("PYTHONUSERBASE={}/.local", EnvironmentVariable("HOME")));
  for (const Backend backend : kBackends)
    std::ranges::copy(SpecOf(backend).more_variables, std::back_inserter(variables));
  for (const std::string& variable : options.more_variables) {
    const std::string start = variable.substr(0, variable.find('=') + 1);
    std::erase_if(variables, [&](const std::string& other) { return other.starts_with(start); });
    variables.push_back(variable);
  }
  if (options.preloaded.empty()) return variables;
  auto preload = std::ranges::find_if(
      variables, [](const std::string& each) { return each.starts_with("LD_PRELOAD="); });
  if (preload == variables.end()) preload = variables.insert(preload, "LD_PRELOAD=");
  *preload += ":" + Join(options.preloaded, ":");
  return variables;
}

}  // namespace

absl::StatusOr<std::unique_ptr<ConfinedChild>> ConfinedChild::Start(
    const SandboxOptions& options, const std::vector<std::string>& arguments) {
  // The child has another working folder, and to a launcher /proc/self/exe is the launcher.
  std::error_code ignored;
  std::vector<std::string> command = options.launcher;
  command.push_back(command.empty() ? absolute(options.executable, ignored)
                                    : canonical(options.executable, ignored));
  command.emplace_back(kProbeChildFlag);
  command.insert(command.end(), arguments.begin(), arguments.end());

  KG_ASSIGN_OR_RETURN(std::unique_ptr<LogTail> log, LogTail::Start());
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    return absl::ErrnoToStatus(errno, "socketpair");
  auto process = ChildProcess::Start({.command = command,
                                      .environment = ChildEnvironment(options),
                                      .folder = options.working_folder,
                                      .errors = log->input(),
                                      .channel = ends[1],
                                      .own_group = true});
  close(ends[1]);
  if (process.ok())
    return std::unique_ptr<ConfinedChild>(new ConfinedChild(*std::move(process), ends[0], std::move(log)));
  close(ends[0]);
  return FailedPrecondition("cannot start {}", MessageOf(process.status()));
}

ConfinedChild::~ConfinedChild() {
  process_->Kill();
  close(channel_);
}

int ConfinedChild::Stop(absl::Duration patience) {
  if (patience > absl::ZeroDuration()) shutdown(channel_, SHUT_WR);
  process_->AwaitEnd(patience);
  return process_->Kill();
}

std::string ConfinedChild::EndOfLog() const {
  const std::string tail = log_->Text();
  return Trim(tail).empty() ? "" : fmt::format(": {}", Trim(tail));
}

}  // namespace kernelgraph::kernels
