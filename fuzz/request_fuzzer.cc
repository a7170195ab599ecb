// What a server itself reads of a request. The file `query` is the part of a URL after `?`, and each other
// file is a header.
//
// Beyond not crashing, it asserts that a server on loopback answers only its own pages, and the API answers
// in JSON.
#include "base/json.h"
#include "base/status.h"
#include "base/strings.h"
#include "fuzz/fuzzer.h"
#include "kernelgraph/v1/inspect.pb.h"
#include "server/access/address.h"
#include "server/http/dispatch.h"
#include "server/http/messages.h"
#include "server/http/route.h"
#include "server/queries/query_context.h"

namespace kernelgraph::fuzz {
namespace {

namespace http = server::http;

template <typename Message>
void CheckMessage(const http::Parameters& parameters) {
  Message message;
  const absl::Status filled = http::FillRequest(parameters, message);
  const http::Response response = filled.ok() ? http::JsonResponse(message) : http::JsonError(filled);
  Require(response.status == (filled.ok() ? 200 : 400) && JsonDocument::Parse("body", response.body).ok(),
          "the API answers in JSON", response.body);
}

void CheckParameters(const http::Request& request) {
  std::string query;
  for (const auto& [name, value] : request.parameters)
    query += fmt::format("{}={}&", PercentEncoded(name), PercentEncoded(value));
  Require(http::ParseParameters(query) == request.parameters, "parameters read as they were written", query);
  CheckMessage<v1::CompareBuildsRequest>(request.parameters);
  CheckMessage<v1::GetDocumentRequest>(request.parameters);
  if (const auto token = server::PageToken::Parse(request.Parameter("page_token")); token.ok()) {
    const auto again = server::PageToken::Parse(token->ToString());
    Require(again.ok() && again->sequence == token->sequence && again->offset == token->offset,
            "a page token reads as it was written", token->ToString());
  }
}

void CheckHeaders(const http::Request& request) {
  const std::string host = request.Header("host");
  if (const auto address = server::Address::Parse(host); address.ok()) {
    const auto again = server::Address::Parse(address->ToString());
    Require(again.ok() && again->host == address->host && again->port == address->port,
            "an address reads as it was written", host);
    address->BareHost();
  }
  const http::Route route{.takes_post = true};
  if (!CheckHead(request, &route, /*on_loopback=*/true, /*is_allowed_origin=*/false)) {
    Require(
        host.starts_with("127.") || host.starts_with("[::1]") || AsciiLower(host).starts_with("localhost"),
        "loopback answers only to its own names", host);
    const std::string origin = request.Header("origin");
    Require(origin.empty() || origin.ends_with("://" + host), "loopback answers only its own pages", origin);
  }
  const std::string accept = request.Header("accept");
  const double preference = http::Preference(accept, "text/csv");
  Require(
      preference == 0 || (preference > 0 && (Trim(accept).empty() || accept.find('*') != std::string::npos ||
                                             AsciiLower(accept).find("text/csv") != std::string::npos)),
      "a format is wanted only by its name or a wildcard", accept);
}

void CheckCredentials(const http::Request& request) {
  const std::string session = SessionOf(request);
  Require(session.empty() || request.Header("sec-fetch-site") != "cross-site", "no other site has a session");
  server::access::Authenticator authenticator(/*log=*/nullptr, /*calls_per_second=*/1);
  const absl::Status admitted = authenticator.Identify({request.Header("authorization"), session}).status();
  Require(admitted.ok(), "a server without tokens admits all", MessageOf(admitted));
}

}  // namespace

void Fuzz(std::string_view input) {
  http::Request request{.method = "POST", .headers = FilesIn(input)};
  request.parameters = http::ParseParameters(request.Header("query"));
  CheckParameters(request);
  CheckHeaders(request);
  CheckCredentials(request);
}

}  // namespace kernelgraph::fuzz
