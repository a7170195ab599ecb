// One client's socket, as the stream that cpp-httplib reads requests from.
//
// The library's own stream puts no bound on headers or chunked bodies, sends headers and body in two
// packets, wakes 100 times a second while idle, and cannot tell a handler that its client has left.
#pragma once

#include <httplib.h>

#include <array>
#include <chrono>
#include <optional>
#include <string>

#include "server/access/tls.h"

namespace kernelgraph::server::http {

// How long a connection is kept between requests.
inline constexpr std::chrono::seconds kIdleTime(120);

class Connection final : public httplib::Stream {
 public:
  // It borrows the socket. `tls` is null for plain text.
  Connection(int socket, const access::TlsIdentity* tls);

  // Waits for the first byte. False if none came, or if only one side speaks TLS, which the client is told.
  bool AgreeOnProtocol();
  // Answers in plain text, whatever was asked, and without waiting.
  void TurnAway(std::string_view status, std::string_view why) const;

  // Waits for the next request, of which at most `max_bytes` will be read. False if none came.
  bool AwaitRequest(size_t max_bytes);
  // Lets the rest of the request take this many bytes.
  void Allow(size_t max_bytes) { allowance_ = max_bytes; }
  bool Flush();
  // Reads on for a moment: to close a socket with unread bytes would discard our answer too.
  void Linger();
  bool PeerLeft() const;
  // Without the port.
  std::string PeerAddress() const;

  bool is_readable() const override { return true; }
  bool is_writable() const override { return !broken_; }
  ssize_t read(char* bytes, size_t size) override;
  ssize_t write(const char* bytes, size_t size) override;
  void get_remote_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  void get_local_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  // The library only asks in order to refuse descriptors too high for select(), which is not used.
  socket_t socket() const override { return INVALID_SOCKET; }

 private:
  using Clock = std::chrono::steady_clock;

  bool Await(short event, Clock::time_point deadline) const;
  bool Receive(Clock::time_point deadline);
  bool Send(std::string_view bytes);

  int socket_;
  std::optional<access::TlsSession> tls_;
  std::array<char, 16 << 10> input_{};
  std::string_view unread_;  // of input_
  size_t allowance_ = 0;
  Clock::time_point request_deadline_;
  std::string output_;
  bool broken_ = false;
};

}  // namespace kernelgraph::server::http
