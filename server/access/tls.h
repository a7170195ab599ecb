// Certificates and keys.
#pragma once

#include <absl/status/statusor.h>
#include <absl/synchronization/mutex.h>

#include <memory>
#include <string>

struct ssl_ctx_st;

namespace kernelgraph::server::access {

// The text of a PEM file that has at least one certificate.
absl::StatusOr<std::string> ReadCertificates(const std::string& file);

// Has a client's context trust the authorities of the file, or if it is empty, the system's.
void Trust(const std::string& ca_file, ssl_ctx_st& context);

// What a server proves itself with. Thread-safe.
class TlsIdentity {
 public:
  // The first certificate has to be the key's and in date; any others are its chain.
  static absl::StatusOr<std::unique_ptr<TlsIdentity>> Load(const std::string& certificate_file,
                                                           const std::string& key_file);

  // As PEM, for gRPC.
  const std::string& certificates() const { return certificates_; }
  const std::string& key() const { return key_; }
  // For the HTTP port, which has to free it.
  ssl_ctx_st* NewReference() const;

 private:
  std::string certificates_;
  std::string key_;
  std::shared_ptr<ssl_ctx_st> context_;
};

// The identity in two files, which may be renewed while a server runs. Thread-safe.
class TlsFiles {
 public:
  static absl::StatusOr<std::unique_ptr<TlsFiles>> Open(std::string certificate_file, std::string key_file);

  // For a new connection. It looks at the files at most once a second. While they are no sound pair, as
  // between the writing of one and the other, the last identity stays.
  std::shared_ptr<const TlsIdentity> Current() const;

 private:
  std::string certificate_file_;
  std::string key_file_;
  mutable absl::Mutex mutex_;
  mutable std::shared_ptr<const TlsIdentity> current_ ABSL_GUARDED_BY(mutex_);
  mutable absl::Time looked_ ABSL_GUARDED_BY(mutex_);
  mutable absl::Status last_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace kernelgraph::server::access
