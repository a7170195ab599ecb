#include "server/http/connection.h"

#include <poll.h>

namespace kernelgraph::server::http {
namespace {

constexpr std::chrono::seconds kTimeToSendRequest(30);
constexpr std::chrono::seconds kLongestStall(30);
constexpr std::chrono::seconds kLingerTime(1);
constexpr size_t kOutputBufferBytes = 64 << 10;

}  // namespace

bool Connection::AwaitRequest(size_t max_bytes) {
  if (unread_.empty() && !Receive(Clock::now() + kIdleTime)) return false;
  allowance_ = max_bytes;
  request_deadline_ = Clock::now() + kTimeToSendRequest;
  return true;
}

bool Connection::Flush() {
  const bool sent = Send(output_);
  output_.clear();
  return sent;
}

void Connection::Linger() {
  shutdown(socket_, SHUT_WR);
  const Clock::time_point deadline = Clock::now() + kLingerTime;
  while (Receive(deadline)) {
  }
}

bool Connection::PeerLeft() const {
  pollfd watched{.fd = socket_, .events = POLLRDHUP};
  return poll(&watched, 1, 0) > 0;
}

ssize_t Connection::read(char* bytes, size_t size) {
  if (allowance_ == 0) return -1;
  // The client may be waiting for "100 Continue".
  if (unread_.empty() && !(Flush() && Receive(request_deadline_))) return -1;
  const size_t taken = unread_.copy(bytes, std::min(size, allowance_));
  unread_.remove_prefix(taken);
  allowance_ -= taken;
  return static_cast<ssize_t>(taken);
}

ssize_t Connection::write(const char* bytes, size_t size) {
  if (output_.size() + size <= kOutputBufferBytes) {
    output_.append(bytes, size);
  } else if (Flush()) {
    Send({bytes, size});
  }
  return broken_ ? -1 : static_cast<ssize_t>(size);
}

bool Connection::Await(short event, Clock::time_point deadline) const {
  while (true) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count();
    if (left <= 0) return false;
    pollfd watched{.fd = socket_, .events = event};
    const int ready = poll(&watched, 1, static_cast<int>(left));
    if (ready >= 0 || errno != EINTR) return ready > 0;
  }
}

bool Connection::Receive(Clock::time_point deadline) {
  while (Await(POLLIN, deadline)) {
    const ssize_t size = recv(socket_, input_.data(), input_.size(), MSG_DONTWAIT);
    if (size < 0 && errno == EAGAIN) continue;
    if (size <= 0) break;
    unread_ = {input_.data(), static_cast<size_t>(size)};
    return true;
  }
  return false;
}

bool Connection::Send(std::string_view bytes) {
  while (!bytes.empty() && !broken_) {
    const ssize_t sent = send(socket_, bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent >= 0) {
      bytes.remove_prefix(sent);
    } else {
      broken_ = errno != EAGAIN || !Await(POLLOUT, Clock::now() + kLongestStall);
    }
  }
  return !broken_;
}

}  // namespace kernelgraph::server::http
