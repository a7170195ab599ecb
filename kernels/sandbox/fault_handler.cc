#include "kernels/sandbox/fault_handler.h"

#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <csignal>

#include "base/channel.h"
#include "base/child_process.h"
#include "kernels/sandbox/messages.h"

namespace kernelgraph::kernels {
namespace {

std::vector<WatchedBuffer> watched_buffers;

int64_t ElementAt(const WatchedBuffer& buffer, const char* address) {
  const ptrdiff_t distance = address - (buffer.memory->data() + buffer.offset);
  const auto size = static_cast<ptrdiff_t>(buffer.element_bytes);
  return (distance < 0 ? distance - size + 1 : distance) / size;
}

// Several threads of one launch may fault at once.
void StopUnlessFirst() {
  static std::atomic_flag reporting;
  while (reporting.test_and_set()) pause();
}

void ReportLateness(int /*signal*/) {
  StopUnlessFirst();
  SendFrame(ChildProcess::kChannel, static_cast<uint64_t>(kRanPastDeadline), "");
  _exit(1);
}

// The prefixes of AVX, AVX2 and AVX-512. Any other, such as a trap, is the code's own fault.
bool IsVectorInstruction([[maybe_unused]] const char* address) {
#ifdef __x86_64__
  return *address == '\xC4' || *address == '\xC5' || *address == '\x62';
#else
  return false;
#endif
}

void ReportFault(int signal, siginfo_t* about, void* /*context*/) {
  StopUnlessFirst();
  SignalReport report{.signal = signal, .code = about->si_code};
  const auto* const address = static_cast<const char*>(about->si_addr);
  report.lacks_instruction = signal == SIGILL && about->si_code > 0 && IsVectorInstruction(address);
  for (const WatchedBuffer& buffer : watched_buffers) {
    if (signal != SIGSEGV || !buffer.memory->Surrounds(address)) continue;
    report.near_buffer = true;
    report.where = {buffer.argument, ElementAt(buffer, address)};
  }
  SendFrame(ChildProcess::kChannel, kSignalTag, {reinterpret_cast<const char*>(&report), sizeof(report)});
  _exit(1);
}

}  // namespace

void WatchForFaults(std::vector<WatchedBuffer> buffers) {
  watched_buffers = std::move(buffers);
  struct sigaction action {};
  action.sa_sigaction = ReportFault;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGSEGV, &action, nullptr);
  sigaction(SIGBUS, &action, nullptr);
  sigaction(SIGILL, &action, nullptr);
}

Alarm::Alarm(absl::Duration deadline) {
  if (deadline == absl::InfiniteDuration()) return;
  std::signal(SIGALRM, ReportLateness);
  const itimerval timer{.it_value = absl::ToTimeval(std::max(deadline, absl::Microseconds(1)))};
  setitimer(ITIMER_REAL, &timer, nullptr);
}

Alarm::~Alarm() {
  const itimerval none{};
  setitimer(ITIMER_REAL, &none, nullptr);
}

}  // namespace kernelgraph::kernels
