#include "server/http/dispatch.h"

#include <absl/strings/escaping.h>
#include <fmt/core.h>

#include "base/numbers.h"
#include "base/status.h"
#include "base/strings.h"
#include "server/access/address.h"
#include "server/access/rules.h"

namespace kernelgraph::server::http {
namespace {

std::string AuthorizationOf(const Route& route, const Request& request) {
  constexpr std::string_view kBasic = "basic ";
  std::string header = request.Header("authorization");
  std::string name_and_password;
  if (!route.takes_basic || !AsciiLower(header).starts_with(kBasic) ||
      !absl::Base64Unescape(header.substr(kBasic.size()), &name_and_password))
    return header;
  return "Bearer " + name_and_password.substr(name_and_password.find(':') + 1);
}

absl::Status Authorize(access::Authenticator& authenticator, const Route& route, Request& request) {
  if (route.audience == Audience::kAnyone) return absl::OkStatus();
  KG_ASSIGN_OR_RETURN(request.caller,
                      authenticator.Identify({.authorization = AuthorizationOf(route, request),
                                              .session = SessionOf(request),
                                              .address = request.client_address}));
  if (route.audience == Audience::kNobody)
    return Error(absl::StatusCode::kPermissionDenied, "no rule allows {}", route.path);
  KG_RETURN_IF_ERROR(access::RequireRole(request.caller, v1::ROLE_READ));
  if (route.audience == Audience::kReader || request.caller.Sees("")) return absl::OkStatus();
  return request.caller.Deny(fmt::format("is for one project, and {} shows all", route.path));
}

// Any page in this machine's browser can reach loopback: by a name of its own that resolves to
// 127.0.0.1, which shows in Host, or by a request from its script, which shows in Origin.
std::optional<Response> CheckSite(const Request& request, bool is_allowed_origin) {
  const std::string host = request.Header("host");
  if (!IsLoopback(host)) {
    return TextResponse(403, fmt::format("this server answers to localhost only, not to {}", Quoted(host)));
  }
  const std::string origin = request.Header("origin");
  if (!origin.empty() && !is_allowed_origin && origin != (request.over_tls ? "https://" : "http://") + host) {
    return TextResponse(403, fmt::format("pages of {} may not use this server", Quoted(origin)));
  }
  return std::nullopt;
}

std::optional<Response> CheckBody(const Request& request) {
  if (request.method != "POST") return TextResponse(400, "only POST takes a body");
  if (request.headers.contains("content-encoding") ||
      AsciiLower(request.Header("content-type")).starts_with("multipart/")) {
    return TextResponse(415, "a body may be neither compressed nor multipart");
  }
  if (request.headers.contains("transfer-encoding")) {
    if (AsciiLower(request.Header("transfer-encoding")) == "chunked" &&
        !request.headers.contains("content-length")) {
      return std::nullopt;
    }
    return TextResponse(400, "a body is either chunked or has a Content-Length");
  }
  const int64_t length = ParseInteger(request.Header("content-length")).value_or(-1);
  if (length < 0) return TextResponse(400, "Content-Length is not a size");
  if (static_cast<uint64_t>(length) > kMaxBodyBytes) return BodyTooLarge();
  return std::nullopt;
}

}  // namespace

Response Dispatch(access::Authenticator& authenticator, const Route& route, Request& request) {
  const absl::Status admitted = Authorize(authenticator, route, request);
  if (admitted.ok()) return route.handle(request);
  Response denial = route.deny ? route.deny(request, admitted) : ErrorResponse(admitted);
  if (denial.status == 401) denial.headers["WWW-Authenticate"] = R"(Bearer realm="kernelgraph")";
  // Some clients send a password only when they are asked. A browser would open a dialog over the dashboard.
  if (denial.status == 401 && route.takes_basic && !request.headers.contains("sec-fetch-site") &&
      !request.headers.contains("cookie"))
    denial.headers["WWW-Authenticate"] += R"(, Basic realm="kernelgraph")";
  if (denial.status == 429) denial.headers["Retry-After"] = "1";
  return denial;
}

std::string SessionCookieName(const Request& request) {
  const std::string host = request.Header("host");
  const size_t colon = host.rfind(':');
  const auto port = colon == std::string::npos ? std::nullopt : ParseInteger(host.substr(colon + 1));
  return port ? fmt::format("kernelgraph_session_{}", *port) : "kernelgraph_session";
}

std::string SessionOf(const Request& request) {
  // SameSite lets the cookie come from a sibling domain or another port.
  const std::string site = request.Header("sec-fetch-site");
  if (!site.empty() && site != "same-origin" && site != "none") return "";
  const std::string cookies = request.Header("cookie");
  for (const std::string_view cookie : Split(cookies, ';')) {
    const std::vector<std::string_view> parts = Split(Trim(cookie), '=');
    if (parts.size() == 2 && parts.front() == SessionCookieName(request)) return std::string(parts.back());
  }
  return "";
}

std::optional<Response> CheckHead(const Request& request, const Route* route, bool on_loopback,
                                  bool is_allowed_origin) {
  if (on_loopback) {
    if (std::optional<Response> bad_request = CheckSite(request, is_allowed_origin)) return bad_request;
  }
  if (route == nullptr) return TextResponse(404, fmt::format("there is nothing at {}", Quoted(request.path)));
  if (request.method == "OPTIONS" && is_allowed_origin) {
    return Response{.headers = {{"Access-Control-Allow-Methods", "GET, POST"},
                                {"Access-Control-Allow-Headers", "Accept, Authorization, Content-Type"},
                                {"Access-Control-Max-Age", "600"}}};
  }
  if (request.method != "GET" && !(request.method == "POST" && route->takes_post)) {
    const char* const allowed = route->takes_post ? "GET, HEAD, POST" : "GET, HEAD";
    Response bad_request = TextResponse(405, fmt::format("{} takes only {}", route->path, allowed));
    bad_request.headers["Allow"] = allowed;
    return bad_request;
  }
  return HasBody(request) ? CheckBody(request) : std::nullopt;
}

absl::StatusOr<std::string> ParseOrigin(std::string_view text) {
  std::string origin = AsciiLower(Trim(text));
  if (origin.ends_with('/')) origin.pop_back();
  const bool is_secure = origin.starts_with("https://");
  const std::string host =
      is_secure || origin.starts_with("http://") ? origin.substr(origin.find("//") + 2) : "";
  if (host.empty() ||
      host.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-_:[]") != std::string::npos)
    return InvalidArgument(
        "expected an origin such as https://editor.example:8443, with no path or *; found {}", Quoted(text));
  if (origin.ends_with(is_secure ? ":443" : ":80")) origin.resize(origin.rfind(':'));
  return origin;
}

bool IsFromAllowedOrigin(const Request& request, const Route* route, std::span<const std::string> origins) {
  return route != nullptr && route->is_cross_origin &&
         std::ranges::count(origins, request.Header("origin")) > 0;
}

void ShareWithOrigin(const Request& request, Response& response) {
  response.headers["Access-Control-Allow-Origin"] = request.Header("origin");
  response.headers["Access-Control-Expose-Headers"] = "*";
  std::string& vary = response.headers["Vary"];
  vary += vary.empty() ? "Origin" : ", Origin";
}

Response BodyTooLarge() {
  return TextResponse(
      413, fmt::format("a request's body may have at most {} bytes", WithThousands(kMaxBodyBytes)));
}

bool HasBody(const Request& request) {
  return request.headers.contains("transfer-encoding") ||
         (request.headers.contains("content-length") && request.Header("content-length") != "0");
}

}  // namespace kernelgraph::server::http
