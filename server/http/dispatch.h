// Which requests reach a route, and whether their caller is of the route's audience.
//
// On loopback, a `Host` that is not loopback and an `Origin` that is not our own are refused, so that other
// sites' pages cannot read the port through a browser. An SSH tunnel passes as it is. Pages of an origin that
// `--allow-origin` names still need a token of their own.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "server/access/authenticator.h"
#include "server/http/route.h"

namespace kernelgraph::server::http {

// A browser shares its cookies among all ports of a host, so the name has the port.
std::string SessionCookieName(const Request& request);

// Sets the request's caller.
Response Dispatch(access::Authenticator& authenticator, const Route& route, Request& request);

// The cookie's value; empty if there is none, or if a page of another origin has made the request.
std::string SessionOf(const Request& request);

inline constexpr size_t kMaxUrlBytes = 8 << 10;
inline constexpr size_t kMaxHeadBytes = 64 << 10;
inline constexpr size_t kMaxBodyBytes = 1 << 20;

// The answer to a request that is bad by its head alone. `route` is null if none has its path.
std::optional<Response> CheckHead(const Request& request, const Route* route, bool on_loopback,
                                  bool is_allowed_origin);

// As browsers spell it. InvalidArgument unless it is SCHEME://HOST[:PORT].
absl::StatusOr<std::string> ParseOrigin(std::string_view text);
// Whether a page of one of these origins has made the request, and the route is open to those.
bool IsFromAllowedOrigin(const Request& request, const Route* route, std::span<const std::string> origins);
// Lets that page read the answer. It never gets the dashboard's cookie, and has to send a token itself.
void ShareWithOrigin(const Request& request, Response& response);

Response BodyTooLarge();

bool HasBody(const Request& request);

}  // namespace kernelgraph::server::http
