// What the HTTP port serves: a table of routes, in terms that hide Boost.Beast.
#pragma once

#include <absl/status/status.h>

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "server/access/caller.h"

namespace kernelgraph::server::http {

// Decoded names and values; those of one name keep their order.
using Parameters = std::multimap<std::string, std::string>;

// A `%` without two hex digits stays as it is.
std::string PercentDecoded(std::string_view text);
// Reads a URL's query, or a body of application/x-www-form-urlencoded.
Parameters ParseParameters(std::string_view text);

struct Request {
  std::string method;  // GET or POST; HEAD is answered as GET
  std::string path;
  Parameters parameters;                       // of the URL
  std::map<std::string, std::string> headers;  // by lower-case name
  std::string body;
  bool over_tls = false;
  std::string client_address;
  access::Caller caller;  // may do nothing on a route for anyone
  // Whether the client has hung up, or the server is stopping. It costs a system call, may be called
  // from any thread, and lives until the response has been sent.
  std::function<bool()> client_left;

  // Both are empty if there is none. Of several parameters, the first.
  std::string Parameter(const std::string& name) const;
  std::string Header(const std::string& lower_case_name) const;
};

// Sends a piece at once. False means that the client has left.
using Write = std::function<bool(std::string_view)>;

struct Response {
  int status = 200;
  std::string content_type = "text/plain; charset=utf-8";
  std::string body;
  // These replace the defaults of the same name, such as `Cache-Control: no-store`.
  std::map<std::string, std::string> headers;
  // Instead of `body`. It is called after the handler has returned, so it may not borrow the request.
  // False cuts the connection, so that the client cannot take a part for the whole.
  std::function<bool(const Write&)> stream;
};

// The HTTP status that gRPC's gateways give to a code.
int HttpStatusOf(absl::StatusCode code);
// Both are one line of plain text.
Response TextResponse(int status, const std::string& line);
Response ErrorResponse(const absl::Status& error);

// Whom a route answers, once the server has tokens.
enum class Audience : uint8_t {
  kNobody,       // not even without tokens
  kAnyone,       // at any rate of calls
  kReader,       // the handler has to keep to the caller's project
  kReaderOfAll,  // a token for all projects
};

struct Route {
  std::string path;  // matched exactly
  Audience audience = Audience::kNobody;
  bool takes_post = false;
  bool takes_basic = false;      // the token may be the password of HTTP Basic
  bool is_cross_origin = false;  // pages of the allowed origins may call it
  std::string summary;
  // Called on many threads at once.
  std::function<Response(const Request&)> handle;
  // Answers a caller that was not let in; if unset, ErrorResponse() does.
  std::function<Response(const Request&, const absl::Status&)> deny;
};

using Routes = std::vector<Route>;

// Content negotiation (RFC 9110, section 12.5.1).
//
// In lower case, and without parameters such as the charset.
std::string MediaTypeOf(std::string_view content_type);

// How much an Accept header wants a media type: the weight of the most specific range that fits, from 0
// for not at all. Among equal weights a type that is named wins, and then one that is named earlier.
double Preference(std::string_view accept, std::string_view media_type);

// Puts the body, or the stream, into gzip, and says so in the headers.
void Compress(Response& response);

}  // namespace kernelgraph::server::http
