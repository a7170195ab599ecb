#include "server/http/route.h"

#include <httplib.h>

#include "base/status.h"
#include "base/strings.h"

namespace kernelgraph::server::http {

// cpp-httplib's own parser cuts a value at a second '=', and drops a repeated pair.
Parameters ParseParameters(std::string_view text) {
  const auto decode = [](std::string_view part) {
    return httplib::detail::decode_url(std::string(part), /*convert_plus_to_space=*/true);
  };
  Parameters parameters;
  for (const std::string_view pair : Split(text, '&')) {
    if (pair.empty()) continue;
    const size_t equals = pair.find('=');
    parameters.emplace(decode(pair.substr(0, equals)),
                       equals == std::string_view::npos ? "" : decode(pair.substr(equals + 1)));
  }
  return parameters;
}

std::string Request::Parameter(const std::string& name) const {
  const auto [first, last] = parameters.equal_range(name);
  return first == last ? "" : first->second;
}

std::string Request::Header(const std::string& lower_case_name) const {
  const auto found = headers.find(lower_case_name);
  return found == headers.end() ? "" : found->second;
}

int HttpStatusOf(absl::StatusCode code) {
  switch (code) {
    case absl::StatusCode::kOk:
      return 200;
    case absl::StatusCode::kInvalidArgument:
    case absl::StatusCode::kFailedPrecondition:
    case absl::StatusCode::kOutOfRange:
      return 400;
    case absl::StatusCode::kUnauthenticated:
      return 401;
    case absl::StatusCode::kPermissionDenied:
      return 403;
    case absl::StatusCode::kNotFound:
      return 404;
    case absl::StatusCode::kAborted:
    case absl::StatusCode::kAlreadyExists:
      return 409;
    case absl::StatusCode::kResourceExhausted:
      return 429;
    case absl::StatusCode::kUnimplemented:
      return 501;
    case absl::StatusCode::kCancelled:
    case absl::StatusCode::kUnavailable:
      return 503;
    case absl::StatusCode::kDeadlineExceeded:
      return 504;
    default:
      return 500;
  }
}

Response ErrorResponse(const absl::Status& error) {
  return {.status = HttpStatusOf(error.code()), .body = MessageOf(error) + "\n"};
}

}  // namespace kernelgraph::server::http
