#include "kernels/backends/python/python_process.h"

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/channel.h"
#include "base/environment.h"
#include "base/status.h"
#include "kernels/python/installation.h"

namespace kernelgraph::kernels {

absl::StatusOr<std::unique_ptr<PythonProcess>> PythonProcess::Start(const PythonDeviceOptions& options) {
  KG_ASSIGN_OR_RETURN(const std::string search_path,
                      WriteProbeHelpers(HelperFolder(EnvironmentVariable("TMPDIR"), "kernel")));
  const std::string cache = EnvironmentVariable("XDG_CACHE_HOME");
  std::vector<std::string> variables = {
      search_path, fmt::format("TRITON_INTERPRET={:d}", options.backend == "interpreter"),
      fmt::format("TRITON_CACHE_DIR={}/triton", cache),
      fmt::format("TORCHINDUCTOR_CACHE_DIR={}/inductor", cache)};
  for (char** variable = environ; *variable != nullptr; ++variable) {
    const std::string_view text = *variable;
    const auto replaces = [&](const std::string& own) {
      return own.starts_with(text.substr(0, text.find('=') + 1));
    };
    if (std::ranges::none_of(variables, replaces)) variables.emplace_back(text);
  }
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    return absl::ErrnoToStatus(errno, "socketpair");
  auto process = ChildProcess::Start(
      {.command =
           RuntimeCommand("kernel", {options.backend, std::to_string(options.index), options.architecture}),
       .environment = std::move(variables),
       .errors = STDERR_FILENO,
       .output = STDERR_FILENO,
       .channel = ends[1]});
  close(ends[1]);
  if (process.ok()) return std::unique_ptr<PythonProcess>(new PythonProcess(*std::move(process), ends[0]));
  close(ends[0]);
  return FailedPrecondition("cannot start {}; set KERNELGRAPH_PYTHON to the Python that has PyTorch",
                            MessageOf(process.status()));
}

PythonProcess::~PythonProcess() {
  close(channel_);
  process_->AwaitEnd(absl::Seconds(20));
}

absl::StatusOr<std::unique_ptr<JsonDocument>> PythonProcess::Ask(const std::string& request,
                                                                 absl::Duration deadline) {
  constexpr uint64_t kMaxReplyBytes = 16 << 20;
  // If this fails the process is gone, which the next read shows.
  SendFrame(channel_, 0, request);
  const absl::StatusOr<Frame> frame = ReceiveFrame(channel_, deadline, kMaxReplyBytes);
  if (frame.status().code() == kRanPastDeadline) return frame.status();
  if (!frame.ok()) {
    process_->AwaitEnd(absl::Seconds(5));
    const int outcome = process_->Kill();
    // A kill is the system's, as when memory runs out.
    const bool was_killed = WIFSIGNALED(outcome) && WTERMSIG(outcome) == SIGKILL;
    return Error(was_killed ? absl::StatusCode::kInternal : kCrashed, "Python {}", HowItEnded(outcome));
  }
  absl::StatusOr<std::unique_ptr<JsonDocument>> reply = JsonDocument::Parse("Python's reply", frame->body);
  if (!reply.ok()) return absl::InternalError(MessageOf(reply.status()));
  if (const JsonValue* error = (*reply)->root().Get("error")) return FailedPrecondition("{}", error->text());
  return reply;
}

}  // namespace kernelgraph::kernels
