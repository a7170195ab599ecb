#include "server/access/tls.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>

#include <span>
#include <vector>

#include "base/clock.h"
#include "base/files.h"
#include "base/problem.h"
#include "base/status.h"
#include "base/strings.h"
#include "base/text.h"
#include "server/ops/events.h"

namespace kernelgraph::server::access {
namespace {

using Certificate = std::unique_ptr<X509, decltype(&X509_free)>;
using PrivateKey = std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)>;

// Without what editors and secret stores add, of which OpenSSL forgives only some.
absl::StatusOr<std::string> ReadPem(const std::string& file) {
  constexpr size_t kMostBytes = 4 << 20;
  KG_ASSIGN_OR_RETURN(const std::string bytes, ReadInput(file, file, kMostBytes));
  const absl::StatusOr<std::string> text = DecodeText(file, bytes);
  if (!text.ok()) return InputError(file, {}, "is not text; expected PEM, which starts with -----BEGIN");
  const std::string lines = WithLineFeeds(*text);
  std::string pem;
  for (const std::string_view line : Split(lines, '\n')) {
    if (!Trim(line).empty()) pem.append(Trim(line)).push_back('\n');
  }
  return pem;
}

std::unique_ptr<BIO, decltype(&BIO_free)> ReaderOf(const std::string& pem) {
  return {BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free};
}

// By default OpenSSL would ask on the terminal.
int NoPassphrase(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*data*/) { return -1; }

absl::StatusOr<std::vector<Certificate>> ParseCertificates(const std::string& file, const std::string& pem) {
  std::vector<Certificate> certificates;
  const auto reader = ReaderOf(pem);
  while (X509* next = PEM_read_bio_X509(reader.get(), nullptr, NoPassphrase, nullptr))
    certificates.emplace_back(next, X509_free);
  const bool is_at_end = ERR_GET_REASON(ERR_peek_last_error()) == PEM_R_NO_START_LINE;
  ERR_clear_error();
  if (!is_at_end)
    return InputError(file, {}, fmt::format("certificate {} is damaged", certificates.size() + 1));
  if (certificates.empty())
    return InputError(file, {}, "has no certificate; expected -----BEGIN CERTIFICATE-----");
  return certificates;
}

}  // namespace

absl::StatusOr<std::string> ReadCertificates(const std::string& file) {
  KG_ASSIGN_OR_RETURN(std::string pem, ReadPem(file));
  KG_RETURN_IF_ERROR(ParseCertificates(file, pem).status());
  return pem;
}

void Trust(const std::string& ca_file, SSL_CTX& context) {
  if (ca_file.empty()) {
    SSL_CTX_set_default_verify_paths(&context);
  } else if (const auto authorities = ParseCertificates(ca_file, ReadPem(ca_file).value_or(""));
             authorities.ok()) {
    for (const Certificate& authority : *authorities)
      X509_STORE_add_cert(SSL_CTX_get_cert_store(&context), authority.get());
  }
}

absl::StatusOr<std::unique_ptr<TlsIdentity>> TlsIdentity::Load(const std::string& certificate_file,
                                                               const std::string& key_file) {
  auto identity = std::make_unique<TlsIdentity>();
  KG_ASSIGN_OR_RETURN(identity->certificates_, ReadPem(certificate_file));
  KG_ASSIGN_OR_RETURN(const std::vector<Certificate> chain,
                      ParseCertificates(certificate_file, identity->certificates_));
  KG_ASSIGN_OR_RETURN(identity->key_, ReadPem(key_file));
  const PrivateKey key(
      PEM_read_bio_PrivateKey(ReaderOf(identity->key_).get(), nullptr, NoPassphrase, nullptr), EVP_PKEY_free);
  if (key == nullptr) return InputError(key_file, {}, "has no private key in PEM, or one with a passphrase");
  X509* const own = chain.front().get();
  if (X509_check_private_key(own, key.get()) != 1)
    return InputError(key_file, {},
                      "is not the key of the first certificate in " + Printable(certificate_file));
  if (X509_cmp_current_time(X509_get0_notAfter(own)) < 0)
    return InputError(certificate_file, {}, "has expired");

  identity->context_.reset(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  SSL_CTX* const context = identity->context_.get();
  bool is_usable = context != nullptr && SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION) == 1 &&
                   SSL_CTX_use_cert_and_key(context, own, key.get(), nullptr, 1) == 1;
  for (const Certificate& issuer : std::span(chain).subspan(1))
    is_usable = is_usable && SSL_CTX_add1_chain_cert(context, issuer.get()) == 1;
  if (!is_usable) {
    const char* const reason = ERR_reason_error_string(ERR_peek_last_error());
    return InputError(certificate_file, {}, fmt::format("cannot be used: {}", reason ? reason : "unknown"));
  }
  return identity;
}

SSL_CTX* TlsIdentity::NewReference() const {
  SSL_CTX_up_ref(context_.get());
  return context_.get();
}

absl::StatusOr<std::unique_ptr<TlsFiles>> TlsFiles::Open(std::string certificate_file, std::string key_file) {
  auto files = std::make_unique<TlsFiles>();
  const absl::MutexLock lock(&files->mutex_);
  KG_ASSIGN_OR_RETURN(files->current_, TlsIdentity::Load(certificate_file, key_file));
  files->certificate_file_ = std::move(certificate_file);
  files->key_file_ = std::move(key_file);
  files->looked_ = Clock::System().Steady();
  return files;
}

std::shared_ptr<const TlsIdentity> TlsFiles::Current() const {
  const absl::MutexLock lock(&mutex_);
  const absl::Time now = Clock::System().Steady();
  if (now - looked_ < absl::Seconds(1)) return current_;
  looked_ = now;
  absl::StatusOr<std::unique_ptr<TlsIdentity>> read = TlsIdentity::Load(certificate_file_, key_file_);
  // Or the next handshake on this thread would take them for its own.
  ERR_clear_error();
  if (std::exchange(last_, read.status()) != read.status() && !read.ok())
    LogEvent(Severity::kWarning, "keeping the last certificate", {{"error", MessageOf(read.status())}});
  if (read.ok() && (*read)->certificates() != current_->certificates()) {
    current_ = *std::move(read);
    LogEvent(Severity::kInfo, "renewed the certificate", {{"file", certificate_file_}});
  }
  return current_;
}

}  // namespace kernelgraph::server::access
