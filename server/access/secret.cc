#include "server/access/secret.h"

#include "base/files.h"
#include "base/problem.h"
#include "base/status.h"
#include "base/strings.h"
#include "base/text.h"
#include "base/token_text.h"

namespace kernelgraph::server::access {
namespace {

constexpr const char* kNoSecret =
    "does not hold a token; expected kg_ and 32 hex digits, as `token create` prints";

}  // namespace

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
