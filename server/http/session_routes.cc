// The dashboard's sign-in. A browser trades a token for a session, which can only read, and which no script
// can see.
#include "base/digest.h"
#include "base/status.h"
#include "server/http/dispatch.h"
#include "server/http/messages.h"
#include "server/http/route.h"
#include "server/http/routes.h"

namespace kernelgraph::server::http {
namespace {

// It has no Path, and so holds for the folder under which a proxy may have put the dashboard.
Response WithSession(const Request& request, std::string_view secret, absl::Duration time) {
  const bool is_secure = request.over_tls || request.Header("origin").starts_with("https://");
  Response response = JsonResponse(request.caller.token);
  response.headers["Set-Cookie"] =
      fmt::format("{}={}; Max-Age={}; HttpOnly; SameSite=Strict{}", SessionCookieName(request), secret,
                  absl::ToInt64Seconds(time), is_secure ? "; Secure" : "");
  return response;
}

absl::Status CheckChangesSession(const Request& request) {
  // Another site's page can send this type only with our leave, which we never give.
  if (request.method != "POST" || MediaTypeOf(request.Header("content-type")) != "application/json")
    return InvalidArgument("expected a POST with the type application/json");
  if (request.caller.digest.empty()) return absl::FailedPreconditionError("this server has no tokens");
  return absl::OkStatus();
}

absl::StatusOr<Response> SignIn(access::Authenticator& authenticator, const Request& request) {
  KG_RETURN_IF_ERROR(CheckChangesSession(request));
  // Or a session could be made to last for ever.
  if (request.Header("authorization").empty())
    return InvalidArgument("to sign in takes a token, not a session");
  KG_ASSIGN_OR_RETURN(const std::string secret, authenticator.tokens().OpenSession(request.caller));
  return WithSession(request, secret, access::kSessionTime);
}

absl::StatusOr<Response> SignOut(access::Authenticator& authenticator, const Request& request) {
  KG_RETURN_IF_ERROR(CheckChangesSession(request));
  KG_RETURN_IF_ERROR(authenticator.tokens().CloseSession(Sha256(SessionOf(request))));
  return WithSession(request, "", absl::ZeroDuration());
}

}  // namespace

void AddSessionRoutes(access::Authenticator& authenticator, Routes& routes) {
  routes.push_back(JsonRoute("/api/v1/session", "The caller's token, without its secret",
                             [](const Request& request) { return JsonResponse(request.caller.token); }));
  routes.push_back(
      JsonRoute("/sign-in", "Opens a session for the request's token",
                [&authenticator](const Request& request) { return SignIn(authenticator, request); }));
  routes.back().takes_post = true;
  routes.push_back(
      JsonRoute("/sign-out", "Ends the request's session",
                [&authenticator](const Request& request) { return SignOut(authenticator, request); }));
  routes.back().takes_post = true;
}

}  // namespace kernelgraph::server::http
