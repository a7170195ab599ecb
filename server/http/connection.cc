#include "server/http/connection.h"

#include <fmt/core.h>
#include <netdb.h>
#include <poll.h>

namespace kernelgraph::server::http {
namespace {

constexpr std::chrono::seconds kTimeToSendRequest(30);
constexpr std::chrono::seconds kLongestStall(30);
constexpr std::chrono::seconds kLingerTime(1);
constexpr size_t kOutputBufferBytes = 64 << 10;

access::Transfer TransferOf(ssize_t result, short event) {
  if (result >= 0) return {.bytes = static_cast<size_t>(result)};
  return {.awaited = errno == EAGAIN ? event : short{0}};
}

}  // namespace

Connection::Connection(int socket, const access::TlsIdentity* tls) : socket_(socket) {
  if (tls != nullptr) tls_.emplace(*tls, socket);
}

bool Connection::AgreeOnProtocol() {
  constexpr char kTlsHandshake = 0x16;
  char first = 0;
  if (!Await(POLLIN, Clock::now() + kTimeToSendRequest) ||
      recv(socket_, &first, 1, MSG_PEEK | MSG_DONTWAIT) != 1)
    return false;
  if ((first == kTlsHandshake) == tls_.has_value()) return true;
  TurnAway("400 Bad Request",
           tls_ ? "this port speaks TLS; use https://" : "this port does not speak TLS; use http://");
  return false;
}

void Connection::TurnAway(std::string_view status, std::string_view why) const {
  const std::string answer = fmt::format(
      "HTTP/1.1 {}\r\nConnection: close\r\nContent-Type: text/plain\r\nContent-Length: {}\r\n\r\n{}\n",
      status, why.size() + 1, why);
  send(socket_, answer.data(), answer.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
}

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
  if (tls_ && !broken_) tls_->Close();
  tls_.reset();
  shutdown(socket_, SHUT_WR);
  const Clock::time_point deadline = Clock::now() + kLingerTime;
  while (Receive(deadline)) {
  }
}

bool Connection::PeerLeft() const {
  pollfd watched{.fd = socket_, .events = POLLRDHUP};
  return poll(&watched, 1, 0) > 0;
}

std::string Connection::PeerAddress() const {
  sockaddr_storage storage{};
  auto* const peer = reinterpret_cast<sockaddr*>(&storage);
  socklen_t size = sizeof storage;
  std::array<char, NI_MAXHOST> host{};
  if (getpeername(socket_, peer, &size) == 0)
    getnameinfo(peer, size, host.data(), host.size(), nullptr, 0, NI_NUMERICHOST);
  return host.data();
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
  while (Clock::now() < deadline) {
    const auto [size, awaited] =
        tls_ ? tls_->Read(input_)
             : TransferOf(recv(socket_, input_.data(), input_.size(), MSG_DONTWAIT), POLLIN);
    unread_ = {input_.data(), size};
    if (awaited == 0 || !Await(awaited, deadline)) return size > 0;
  }
  return false;
}

bool Connection::Send(std::string_view bytes) {
  while (!bytes.empty() && !broken_) {
    const auto [sent, awaited] =
        tls_ ? tls_->Write(bytes)
             : TransferOf(send(socket_, bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL), POLLOUT);
    bytes.remove_prefix(sent);
    broken_ = sent == 0 && (awaited == 0 || !Await(awaited, Clock::now() + kLongestStall));
  }
  return !broken_;
}

}  // namespace kernelgraph::server::http
