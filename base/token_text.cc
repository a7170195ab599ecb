#include "base/token_text.h"

#include "base/digest.h"

namespace kernelgraph {
namespace {

constexpr std::string_view kSecretPrefix = "kg_";
constexpr size_t kSecretBytes = kSecretPrefix.size() + 32;

}  // namespace

bool IsSecret(std::string_view text) {
  return text.size() == kSecretBytes && text.starts_with(kSecretPrefix) &&
         text.find_first_not_of("0123456789abcdef", kSecretPrefix.size()) == std::string_view::npos;
}

std::string NewSecret() { return std::string(kSecretPrefix) + RandomToken(); }

bool ContainsSecret(std::string_view text) {
  for (size_t at = text.find(kSecretPrefix); at != std::string_view::npos;
       at = text.find(kSecretPrefix, at + 1)) {
    if (IsSecret(text.substr(at, kSecretBytes))) return true;
  }
  return false;
}

}  // namespace kernelgraph
