#include "base/channel.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/clock.h"
#include "base/status.h"

namespace kernelgraph {
namespace {

struct FrameHeader {
  uint64_t tag;
  uint64_t size;
};

// Steady, so that setting the system's clock cannot time a kernel out.
absl::Time SteadyNow() { return Clock::System().Steady(); }

absl::Status ReceiveAll(int socket, char* bytes, size_t size, absl::Time until) {
  for (size_t done = 0; done < size;) {
    const ssize_t got = recv(socket, bytes + done, size - done, MSG_DONTWAIT);
    if (got > 0) {
      done += got;
      continue;
    }
    if (got == 0 || (errno != EAGAIN && errno != EINTR)) return absl::DataLossError("the channel closed");
    const absl::Duration left = std::min(until - SteadyNow(), absl::Hours(1));
    if (left < absl::ZeroDuration()) return absl::DeadlineExceededError("no answer in time");
    pollfd readable{.fd = socket, .events = POLLIN};
    poll(&readable, 1, static_cast<int>(absl::ToInt64Milliseconds(left)) + 1);
  }
  return absl::OkStatus();
}

}  // namespace

bool SendFrame(int socket, uint64_t tag, std::string_view body) {
  const FrameHeader header{tag, body.size()};
  return SendBytes(socket, {reinterpret_cast<const char*>(&header), sizeof(header)}) &&
         SendBytes(socket, body);
}

absl::StatusOr<Frame> ReceiveFrame(int socket, absl::Duration timeout, uint64_t limit_bytes) {
  const absl::Time until = SteadyNow() + timeout;
  FrameHeader header{};
  KG_RETURN_IF_ERROR(ReceiveAll(socket, reinterpret_cast<char*>(&header), sizeof(header), until));
  if (header.size > limit_bytes) return absl::DataLossError("a frame is too large");
  Frame frame{header.tag, std::string(header.size, '\0')};
  KG_RETURN_IF_ERROR(ReceiveAll(socket, frame.body.data(), header.size, until));
  return frame;
}

bool SendBytes(int socket, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = TEMP_FAILURE_RETRY(send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL));
    if (sent <= 0) return false;
    bytes.remove_prefix(sent);
  }
  return true;
}

absl::StatusOr<std::string> ReceiveLine(int socket, absl::Duration timeout) {
  constexpr size_t kKeptBytes = 256;
  const absl::Time until = SteadyNow() + timeout;
  std::string line;
  // The other end may never stop writing.
  for (char next = 0; SteadyNow() <= until;) {
    KG_RETURN_IF_ERROR(ReceiveAll(socket, &next, 1, until));
    if (next == '\n') return line;
    if (line.size() < kKeptBytes) line += next;
  }
  return absl::DeadlineExceededError("no answer in time");
}

}  // namespace kernelgraph
