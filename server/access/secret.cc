#include "server/access/secret.h"

#include "base/digest.h"
#include "base/files.h"
#include "base/problem.h"
#include "base/status.h"
#include "base/strings.h"
#include "base/text.h"

namespace kernelgraph::server::access {
namespace {

constexpr std::string_view kSecretPrefix = "kg_";
constexpr size_t kSecretBytes = kSecretPrefix.size() + 32;
constexpr const char* kNoSecret =
    "does not hold a token; expected kg_ and 32 hex digits, as `token create` prints";

bool IsSecret(std::string_view text) {
  return text.size() == kSecretBytes && text.starts_with(kSecretPrefix) &&
         text.find_first_not_of("0123456789abcdef", kSecretPrefix.size()) == std::string_view::npos;
}

}  // namespace

std::string NewSecret() { return std::string(kSecretPrefix) + RandomToken(); }

bool ContainsSecret(std::string_view text) {
  for (size_t at = text.find(kSecretPrefix); at != std::string_view::npos;
       at = text.find(kSecretPrefix, at + 1)) {
    if (IsSecret(text.substr(at, kSecretBytes))) return true;
  }
  return false;
}

absl::StatusOr<std::string> LoadSecret(const DialOptions& options) {
  const std::string& file = options.token_file;
  if (file.empty()) {
    if (options.secret.empty() || IsSecret(options.secret)) return options.secret;
    return InvalidArgument("KERNELGRAPH_TOKEN {}", kNoSecret);
  }
  if (ContainsSecret(file))
    return InvalidArgument(
        "expected the name of a token's file, found a token; that goes in KERNELGRAPH_TOKEN");
  constexpr size_t kMostBytes = 4096;
  KG_ASSIGN_OR_RETURN(const std::string bytes, ReadInput(file, file, kMostBytes));
  KG_ASSIGN_OR_RETURN(const std::string text, DecodeText(file, bytes));
  if (!IsSecret(Trim(text))) return InputError(file, {}, kNoSecret);
  return std::string(Trim(text));
}

}  // namespace kernelgraph::server::access
