#include "cli/run/process.h"

#include <absl/cleanup/cleanup.h>
#include <absl/time/clock.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <optional>

#include "base/child_process.h"
#include "cli/run/descendants.h"

namespace kernelgraph::cli {
namespace {

constexpr int kTickMilliseconds = 20;
// The last that the keeper is sent, after any numbers of signals.
constexpr int kThanks = 0;

template <typename Value>
void SendValue(int socket, const Value& value) {
  send(socket, &value, sizeof value, MSG_NOSIGNAL);
}

// Absent if there is none, or the other end is gone.
template <typename Value>
std::optional<Value> ReadValue(int descriptor) {
  Value value{};
  if (TEMP_FAILURE_RETRY(read(descriptor, &value, sizeof value)) != sizeof value) return std::nullopt;
  return value;
}

// One that was ignored from the start, as under nohup, stays so for the command too.
sigset_t SignalsToPassOn() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2}) {
    struct sigaction action {};
    if (sigaction(number, nullptr, &action) == 0 && action.sa_handler != SIG_IGN) sigaddset(&signals, number);
  }
  return signals;
}

// Gives its id, or sets `end.start_error`.
pid_t StartCommand(ProcessOptions& options, const sigset_t& mask, ProcessEnd& end) {
  std::array<int, 2> errors{};
  const pid_t id = pipe2(errors.data(), O_CLOEXEC) == 0 ? fork() : -1;
  if (id < 0) {
    end.start_error = errno;
    return id;
  }
  if (id == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    std::signal(SIGXFSZ, SIG_DFL);  // which kernelgraph ignores for reasons of its own
    sigprocmask(SIG_SETMASK, &mask, nullptr);
    const std::vector<char*> arguments = NullTerminated(options.command);
    execvpe(arguments[0], arguments.data(), NullTerminated(options.environment).data());
    const int error = errno;
    _exit(write(errors[1], &error, sizeof error) < 0 ? 126 : 127);
  }
  close(errors[1]);
  end.start_error = ReadValue<int>(errors[0]).value_or(0);
  return id;
}

// Passes on the signals that come through `channel`. False if that closes before the command has ended.
bool AwaitCommand(pid_t command, int channel, ProcessEnd& end) {
  sigset_t deaths;
  sigemptyset(&deaths);
  sigaddset(&deaths, SIGCHLD);
  std::array<pollfd, 2> sources = {{{channel, POLLIN}, {signalfd(-1, &deaths, SFD_NONBLOCK), POLLIN}}};
  while (true) {
    int outcome = 0;
    for (pid_t ended = 0; (ended = waitpid(-1, &outcome, WNOHANG)) > 0;) {
      if (ended != command) continue;
      end.signal = WIFSIGNALED(outcome) ? WTERMSIG(outcome) : 0;
      end.exit_code = WIFSIGNALED(outcome) ? 0 : WEXITSTATUS(outcome);
      return true;
    }
    poll(sources.data(), sources.size(), sources[1].fd < 0 ? kTickMilliseconds : -1);
    ReadValue<signalfd_siginfo>(sources[1].fd);
    if (sources[0].revents == 0) continue;
    const std::optional<int> number = ReadValue<int>(channel);
    if (!number) return false;
    kill(command, *number);
  }
}

[[noreturn]] void Keep(ProcessOptions& options, const sigset_t& mask, int channel) {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, nullptr);
  std::signal(SIGCHLD, SIG_DFL);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  ProcessEnd end;
  const pid_t command = StartCommand(options, mask, end);
  // A cancelled job kills its whole process group, which daemons have left.
  setpgid(0, 0);
  if (command < 0 || AwaitCommand(command, channel, end)) {
    end.leftovers = EndDescendants(options.patience_with_leftovers);
    SendValue(channel, end);
    // The command may have died of the same kill as the process that waits for it.
    while (const std::optional<int> number = ReadValue<int>(channel)) {
      if (*number == kThanks) _exit(0);
    }
  }
  EndDescendants(absl::ZeroDuration());
  std::error_code ignored;
  if (!options.scratch.empty()) std::filesystem::remove_all(options.scratch, ignored);
  _exit(0);
}

// Absent if the keeper was killed.
std::optional<ProcessEnd> AwaitKeeper(const ProcessOptions& options, int channel, int signals) {
  int cancelled_by = 0;
  absl::Time deadline = absl::InfiniteFuture();
  std::array<pollfd, 3> sources = {{{channel, POLLIN}, {signals, POLLIN}, {options.urgent, POLLIN}}};
  while (sources[0].revents == 0) {
    poll(sources.data(), sources.size(), kTickMilliseconds);
    if (options.while_waiting) options.while_waiting();
    while (const std::optional<signalfd_siginfo> got = ReadValue<signalfd_siginfo>(signals)) {
      const auto number = static_cast<int>(got->ssi_signo);
      // A key such as Ctrl-C has reached the command already. Programs take a second as impatience.
      const bool is_from_key = got->ssi_code == SI_KERNEL && number != SIGHUP;
      if (!is_from_key && sources[0].revents == 0) SendValue(channel, number);
      if (cancelled_by == 0 && number != SIGUSR1 && number != SIGUSR2) cancelled_by = number;
      if (number == SIGTERM || number == SIGHUP)
        deadline = std::min(deadline, absl::Now() + options.patience);
    }
    if (absl::Now() < deadline) continue;
    SendValue(channel, SIGKILL);
    deadline = absl::InfiniteFuture();
  }
  std::optional<ProcessEnd> end = ReadValue<ProcessEnd>(channel);
  SendValue(channel, kThanks);
  if (end) end->cancelled_by = cancelled_by;
  return end;
}

}  // namespace

int ProcessEnd::AsShellCode() const {
  if (start_error != 0) return start_error == ENOENT ? 127 : 126;
  return signal != 0 ? 128 + signal : exit_code;
}

absl::StatusOr<ProcessEnd> RunProcess(ProcessOptions options) {
  const sigset_t passed_on = SignalsToPassOn();
  sigset_t mask;
  sigprocmask(SIG_BLOCK, &passed_on, &mask);
  const int signals = signalfd(-1, &passed_on, SFD_CLOEXEC | SFD_NONBLOCK);
  std::array<int, 2> channel = {-1, -1};
  // So that the command's processes come to this one if the keeper is killed.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  const absl::Cleanup restore = [&] {
    prctl(PR_SET_CHILD_SUBREAPER, 0);
    for (const int descriptor : {signals, channel[0], channel[1]}) close(descriptor);
    sigprocmask(SIG_SETMASK, &mask, nullptr);
  };
  const bool is_ready =
      signals >= 0 && socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, channel.data()) == 0;
  const pid_t keeper = is_ready ? fork() : -1;
  if (keeper < 0) return absl::ErrnoToStatus(errno, "cannot start the command");
  if (keeper == 0) {
    close(channel[0]);
    Keep(options, mask, channel[1]);
  }
  close(std::exchange(channel[1], -1));
  const std::optional<ProcessEnd> end = AwaitKeeper(options, channel[0], signals);
  TEMP_FAILURE_RETRY(waitpid(keeper, nullptr, 0));
  if (end) return *end;
  EndDescendants(absl::ZeroDuration());
  return ProcessEnd{.signal = SIGKILL};
}

}  // namespace kernelgraph::cli
