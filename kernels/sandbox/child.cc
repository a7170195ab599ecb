#include "kernels/sandbox/child.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "base/channel.h"
#include "base/child_process.h"
#include "base/environment.h"
#include "base/numbers.h"
#include "base/status.h"
#include "base/wire.h"
#include "kernels/backends/backends.h"
#include "kernels/backends/cpu/host_device.h"
#include "kernels/backends/python/python_device.h"
#include "kernels/sandbox/executor.h"
#include "kernels/sandbox/messages.h"

namespace kernelgraph::kernels {
namespace {

void LimitThisProcess(rlim_t memory_bytes) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  if (kIsSanitized) return;
  // Not RLIMIT_AS: guard pages and CUDA reserve far more address space than they use.
  const rlimit memory{memory_bytes, memory_bytes};
  setrlimit(RLIMIT_DATA, &memory);
}

template <size_t Tag = 0>
absl::StatusOr<std::string> Answer(Executor& executor, Frame&& frame) {
  if constexpr (Tag < std::variant_size_v<Request>) {
    if (frame.tag != Tag) return Answer<Tag + 1>(executor, std::move(frame));
    auto request = wire::Decode<std::variant_alternative_t<Tag, Request>>(std::exchange(frame.body, {}));
    if (request) {
      KG_ASSIGN_OR_RETURN(const auto reply, executor.Serve(*std::move(request)));
      return wire::Encode(reply);
    }
  }
  return absl::InternalError("the probe's child got a request that it cannot read");
}

// Exit handlers are not run: a driver's would wait for a kernel that never ends.
[[noreturn]] void ReplyAndExit(const absl::Status& status) {
  SendFrame(ChildProcess::kChannel, static_cast<uint64_t>(status.code()), MessageOf(status));
  _exit(0);
}

[[noreturn]] void ServeParent(Executor& executor) {
  while (true) {
    absl::StatusOr<Frame> frame = ReceiveFrame(ChildProcess::kChannel, absl::InfiniteDuration(), UINT64_MAX);
    if (!frame.ok()) {
      executor.End();
      ReplyAndExit(frame.status());
    }
    const absl::StatusOr<std::string> reply = Answer(executor, *std::move(frame));
    if (!reply.ok()) ReplyAndExit(reply.status());
    SendFrame(ChildProcess::kChannel, static_cast<uint64_t>(absl::StatusCode::kOk), *reply);
  }
}

absl::StatusOr<std::unique_ptr<Device>> OpenTarget(std::string_view target, size_t index,
                                                   const std::filesystem::path& cache_folder) {
  const size_t mark = target.find(kCompilerMark);
  if (target.starts_with(kPythonMark)) {
    const std::string architecture(mark == std::string_view::npos ? "" : target.substr(mark + 1));
    return OpenPythonDevice(
        {std::string(target.substr(0, mark).substr(kPythonMark.size())), index, architecture},
        {.architecture = architecture});
  }
  const std::optional<Backend> backend = ParseBackend(target.substr(0, mark));
  if (!backend) return OpenHostDevice(cache_folder);
  if (mark == std::string_view::npos) return SpecOf(*backend).open(index, cache_folder);
  return SpecOf(*backend).open_compiler(target.substr(mark + 1), cache_folder);
}

absl::Status ExplainFailureToOpen(const absl::Status& status, std::string_view target,
                                  std::string_view index) {
  if (absl::IsUnavailable(status)) return Error(status.code(), "no {} device: {}", target, MessageOf(status));
  // Whatever the driver's code, it is the machine's fault and not the probe's.
  return Error(absl::IsInternal(status) ? status.code() : kDeviceIsUnusable,
               "{} device {} cannot be used: {}", target, index, MessageOf(status));
}

int BecomeCommand(char** command) {
  constexpr int kCannotRun = 127;
  dup2(ChildProcess::kChannel, STDIN_FILENO);
  dup2(ChildProcess::kChannel, STDOUT_FILENO);
  close(ChildProcess::kChannel);
  execvp(command[0], command);
  std::perror(command[0]);
  return kCannotRun;
}

}  // namespace

int RunProbeChild(int argc, char** argv) {
  if (argc > 4 && argv[2] == kCommandTarget) {
    LimitThisProcess(ParseInteger(argv[3]).value_or(0));
    return BecomeCommand(argv + 4);
  }
  if (argc != 6) return EXIT_FAILURE;
  LimitThisProcess(ParseInteger(argv[4]).value_or(0));
  try {
    absl::StatusOr<std::unique_ptr<Device>> device =
        OpenTarget(argv[2], ParseInteger(argv[3]).value_or(0), argv[5]);
    if (!device.ok()) ReplyAndExit(ExplainFailureToOpen(device.status(), argv[2], argv[3]));
    Executor executor(*std::move(device));
    ServeParent(executor);
  } catch (const std::bad_alloc&) {
    ReplyAndExit(absl::ResourceExhaustedError("the probe's child ran out of memory"));
  }
}

}  // namespace kernelgraph::kernels
