// Certificates and keys, and the server's side of TLS on a socket. OpenSSL stays behind this header.
#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <span>
#include <string>
#include <string_view>

struct ssl_ctx_st;
struct ssl_st;

namespace kernelgraph::server::access {

// The text of a PEM file that has at least one certificate.
absl::StatusOr<std::string> ReadCertificates(const std::string& file);

// What a server proves itself with. Thread-safe.
class TlsIdentity {
 public:
  // The first certificate has to be the key's and in date; any others are its chain.
  static absl::StatusOr<std::unique_ptr<TlsIdentity>> Load(const std::string& certificate_file,
                                                           const std::string& key_file);

  // As PEM, for gRPC.
  const std::string& certificates() const { return certificates_; }
  const std::string& key() const { return key_; }

 private:
  friend class TlsSession;

  std::string certificates_;
  std::string key_;
  std::shared_ptr<ssl_ctx_st> context_;
};

// What became of a read or write that does not block. If neither field is set, the connection has ended.
struct Transfer {
  size_t bytes = 0;
  short awaited = 0;  // the event of poll(2) after which to try again
};

// One client's connection; the first reads make the handshake. For one thread, which has to ignore SIGPIPE.
class TlsSession {
 public:
  // It borrows the socket, and makes it non-blocking.
  TlsSession(const TlsIdentity& identity, int socket);

  Transfer Read(std::span<char> buffer);
  Transfer Write(std::string_view bytes);
  // Tells the client that nothing was cut off.
  void Close();

 private:
  Transfer Outcome(int result, size_t bytes) const;

  std::unique_ptr<ssl_st, void (*)(ssl_st*)> ssl_;
};

}  // namespace kernelgraph::server::access
