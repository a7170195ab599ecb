#include "server/http/http_server.h"

#include <absl/synchronization/mutex.h>
#include <poll.h>

#include <atomic>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <map>
#include <thread>

#include "base/status.h"
#include "base/strings.h"
#include "server/access/listener.h"
#include "server/http/dispatch.h"
#include "server/http/route.h"
#include "server/ops/requests.h"

namespace kernelgraph::server::http {
namespace {

namespace asio = boost::asio;
namespace wire = boost::beast::http;
using boost::system::error_code;
using std::chrono::seconds;
using std::chrono::steady_clock;
using RequestParser = wire::request_parser<wire::string_body>;

constexpr seconds kIdleTime(120);  // between requests
constexpr seconds kTimeToSendRequest(30);
constexpr seconds kLongestStall(30);  // of a client that does not take its answer
constexpr seconds kLingerTime(1);

// NOLINTBEGIN(readability-identifier-naming): Asio prescribes the names of a stream's members.

// Beast's own timeouts are for asynchronous calls only, which would put two changes of thread between a
// request and its answer.
class TimedSocket : public asio::ip::tcp::socket {
 public:
  TimedSocket(asio::io_context& context, int socket)
      : basic_stream_socket(context, asio::ip::tcp::v6(), socket) {
    non_blocking(true);
  }

  // For all reads from now on together.
  void AllowReadingFor(seconds time) { read_deadline_ = steady_clock::now() + time; }
  bool AwaitInput() { return Await(POLLIN, read_deadline_); }

  size_t read_some(asio::mutable_buffer buffer, error_code& error) {
    while (AwaitInput()) {
      const size_t size = basic_stream_socket::read_some(buffer, error);
      if (error != asio::error::would_block) return size;
    }
    error = asio::error::timed_out;
    return 0;
  }

  size_t write_some(const auto& buffers, error_code& error) {
    do {
      const size_t size = basic_stream_socket::write_some(buffers, error);
      if (error != asio::error::would_block) return size;
    } while (Await(POLLOUT, steady_clock::now() + kLongestStall));
    error = asio::error::timed_out;
    return 0;
  }

 private:
  bool Await(short event, steady_clock::time_point deadline) {
    while (true) {
      const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - steady_clock::now()).count();
      if (left <= 0) return false;
      pollfd watched{.fd = native_handle(), .events = event};
      const int ready = poll(&watched, 1, static_cast<int>(left));
      if (ready >= 0 || errno != EINTR) return ready > 0;
    }
  }

  steady_clock::time_point read_deadline_;
};

// NOLINTEND(readability-identifier-naming)

std::string HeadOf(Response& response, bool is_last) {
  if (is_last) response.headers["Connection"] = "close";
  // Only a page has links to follow.
  if (response.content_type.starts_with("text/html")) response.headers["Referrer-Policy"] = "no-referrer";
  response.headers.insert({{"Cache-Control", "no-store"},
                           {"Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'"},
                           {"Content-Type", response.content_type},
                           {"X-Content-Type-Options", "nosniff"}});
  const std::string_view reason = wire::obsolete_reason(wire::int_to_status(response.status));
  std::string head = fmt::format("HTTP/1.1 {} {}\r\n", response.status, reason);
  for (const auto& [name, value] : response.headers) head += fmt::format("{}: {}\r\n", name, value);
  return head + (response.stream ? "Transfer-Encoding: chunked\r\n\r\n"
                                 : fmt::format("Content-Length: {}\r\n\r\n", response.body.size()));
}

// One client, with or without TLS. It owns the socket.
class Connection {
 public:
  Connection(asio::io_context& context, int socket) : socket_(context, socket) {}

  // False if the client says nothing, or if only one side speaks TLS, which the client is told.
  bool AgreeOnProtocol(std::optional<asio::ssl::context>& tls) {
    constexpr char kTlsHandshake = 0x16;
    char first = 0;
    socket_.AllowReadingFor(kTimeToSendRequest);
    if (!socket_.AwaitInput() || recv(socket_.native_handle(), &first, 1, MSG_PEEK) != 1) return false;
    if ((first == kTlsHandshake) != tls.has_value()) {
      SendLast(TextResponse(
          400, tls ? "this port speaks TLS; use https://" : "this port does not speak TLS; use http://"));
      return false;
    }
    if (tls) std::ignore = tls_.emplace(socket_, *tls).handshake(asio::ssl::stream_base::server, send_error_);
    return !send_error_;
  }

  // False if none came.
  bool AwaitRequest() {
    socket_.AllowReadingFor(kIdleTime);
    if (input_.size() == 0 && !Receive()) return false;
    socket_.AllowReadingFor(kTimeToSendRequest);
    return true;
  }

  // Feeds the parser the head, or after that the body. Its own limits do not count fields that arrive one by
  // one, or what stands between chunks.
  error_code ReadPart(RequestParser& parser, size_t max_bytes) {
    const bool is_body = parser.is_header_done();
    for (size_t taken = 0; !(is_body ? parser.is_done() : parser.is_header_done());) {
      error_code error = wire::error::need_more;
      const size_t size = input_.size() == 0 ? 0 : parser.put(input_.data(), error);
      input_.consume(size);
      taken += size;
      const bool needs_more = error == wire::error::need_more;
      if (taken + (needs_more ? input_.size() : 0) > max_bytes) return wire::error::buffer_overflow;
      if (needs_more ? !Receive() : error.failed()) return error;
    }
    return {};
  }

  // The parts go out together. False if the client has left, now or before.
  bool Send(std::string_view first, std::string_view second = "", std::string_view third = "") {
    const std::array parts = {asio::buffer(first), asio::buffer(second), asio::buffer(third)};
    if (!send_error_)
      tls_ ? asio::write(*tls_, parts, send_error_) : asio::write(socket_, parts, send_error_);
    return !send_error_;
  }

  void SendLast(Response response) { Send(HeadOf(response, /*is_last=*/true), response.body); }

  // Reads on for a moment: to close a socket with unread bytes would discard our answer too.
  void Linger() {
    socket_.AllowReadingFor(kLingerTime);
    if (tls_ && !send_error_) std::ignore = tls_->shutdown(send_error_);
    tls_.reset();
    shutdown(socket_.native_handle(), SHUT_WR);
    while (Receive()) input_.clear();
  }

  bool PeerLeft() {
    pollfd watched{.fd = socket_.native_handle(), .events = POLLRDHUP};
    return poll(&watched, 1, 0) > 0;
  }

  // Without the port.
  std::string PeerAddress() const {
    error_code ignored;
    return socket_.remote_endpoint(ignored).address().to_string();
  }

 private:
  bool Receive() {
    const asio::mutable_buffer room = input_.prepare(16 << 10);
    error_code error;
    input_.commit(tls_ ? tls_->read_some(room, error) : socket_.read_some(room, error));
    return !error;
  }

  TimedSocket socket_;
  std::optional<asio::ssl::stream<TimedSocket&>> tls_;
  boost::beast::flat_buffer input_;
  error_code send_error_;
};

// One request and its answer.
struct Exchange {
  Connection& connection;
  const Requests::InFlight in_flight;
  RequestParser parser;
  Request request;
  const Route* route = nullptr;
  bool was_read = false;  // to its end, so that the next request can be found
};

void TakeHead(const wire::request_header<>& head, Request& request) {
  const std::string_view target = head.target();
  const size_t mark = target.find('?');
  request.method = head.method() == wire::verb::head ? "GET" : head.method_string();
  request.path = PercentDecoded(target.substr(0, mark));
  if (mark != std::string_view::npos) request.parameters = ParseParameters(target.substr(mark + 1));
  for (const auto& field : head) {
    std::string& values = request.headers[AsciiLower(field.name_string())];
    values.append(values.empty() ? "" : ", ").append(field.value());
  }
}

// The answer to a body that cannot be taken.
std::optional<Response> TakeBody(Exchange& exchange) {
  if (AsciiLower(exchange.request.Header("expect")) == "100-continue")
    exchange.connection.Send("HTTP/1.1 100 Continue\r\n\r\n");
  exchange.parser.body_limit(kMaxBodyBytes);
  // With room for the chunks' own lines.
  const error_code error = exchange.connection.ReadPart(exchange.parser, 2 * kMaxBodyBytes);
  if (error)
    return error == wire::error::body_limit ? BodyTooLarge() : TextResponse(400, "the body broke off");
  exchange.request.body = std::move(exchange.parser.get().body());
  exchange.was_read = true;
  return std::nullopt;
}

RequestOutcome OutcomeOf(const Exchange& exchange, const Response& response) {
  RequestOutcome outcome{.protocol = "http",
                         .method = exchange.route != nullptr ? exchange.route->path : "other",
                         .code = std::to_string(response.status)};
  // Readiness logs its own changes.
  if (response.status < 400 || outcome.method == "/readyz") return outcome;
  outcome.severity = response.status == 500 ? Severity::kError : Severity::kWarning;
  outcome.fields = {{"project", exchange.request.Parameter("project")},
                    {"error", std::string(Trim(response.body))}};
  return outcome;
}

class BeastServer final : public HttpServer {
 public:
  BeastServer(std::unique_ptr<access::Listener> listener, PortOptions options, const Routes& routes,
              Requests& requests)
      : options_(std::move(options)),
        address_(listener->address()),
        requests_(requests),
        listener_(std::move(listener)) {
    for (const Route& route : routes) routes_.emplace(route.path, route);
    listener_->Start([this](int socket) { Accept(socket); });
  }

  ~BeastServer() override {
    StopAccepting();
    const absl::MutexLock lock(&mutex_);
    const absl::Condition all_closed(
        +[](decltype(connections_)* open) { return open->empty(); }, &connections_);
    for (const auto& [socket, connection] : connections_) shutdown(socket, SHUT_RD);
    if (mutex_.AwaitWithTimeout(all_closed, absl::Seconds(2))) return;
    for (const auto& [socket, connection] : connections_) shutdown(socket, SHUT_RDWR);
    mutex_.Await(all_closed);
  }

  void StopAccepting() override {
    closing_ = true;
    listener_.reset();
  }

  const Address& address() const override { return address_; }

 private:
  void Accept(int socket) {
    const absl::MutexLock lock(&mutex_);
    Connection& connection = connections_.try_emplace(socket, context_, socket).first->second;
    if (std::ssize(connections_) <= options_.most_connections && StartThread(connection, socket)) return;
    // A handshake is the very work that there is no room for.
    if (options_.tls == nullptr)
      connection.SendLast(TextResponse(503, "the server has too many connections"));
    connections_.erase(socket);
  }

  // False if the system has no more threads.
  bool StartThread(Connection& connection, int socket) try {
    std::thread([this, &connection, socket] {
      Serve(connection);
      const absl::MutexLock lock(&mutex_);
      connections_.erase(socket);
    }).detach();
    return true;
  } catch (const std::system_error&) {
    return false;
  }

  void Serve(Connection& connection) try {
    std::optional<asio::ssl::context> tls;
    if (options_.tls != nullptr) tls.emplace(options_.tls->Current()->NewReference());
    if (!connection.AgreeOnProtocol(tls)) return connection.Linger();
    const Request blank{.over_tls = tls.has_value(),
                        .client_address = connection.PeerAddress(),
                        .client_left = [&connection] { return connection.PeerLeft(); }};
    while (connection.AwaitRequest()) {
      if (!AnswerNext({connection, Requests::InFlight(requests_), {}, blank})) return connection.Linger();
    }
  } catch (const std::exception& error) {
    LogEvent(Severity::kError, "an exception ended a connection", {{"error", error.what()}});
  }

  // False if it was the connection's last.
  bool AnswerNext(Exchange&& exchange) const {
    Response response = ReadAndHandle(exchange);
    const RequestOutcome outcome = OutcomeOf(exchange, response);
    // On loopback, to compress takes longer than it saves.
    if (!on_loopback_ && exchange.request.Header("accept-encoding").find("gzip") != std::string::npos)
      Compress(response);
    if (IsFromAllowedOrigin(exchange.request, exchange.route, options_.allowed_origins))
      ShareWithOrigin(exchange.request, response);
    const bool is_last = closing_ || !exchange.was_read || !exchange.parser.keep_alive();
    // Since HTTP/1.1 that goes without saying.
    if (exchange.parser.get().version() == 10) response.headers["Connection"] = "keep-alive";
    const std::string head = HeadOf(response, is_last);
    Connection& connection = exchange.connection;
    const bool wants_body = exchange.parser.get().method() != wire::verb::head;
    // A client that has its whole answer finds the request counted.
    if (!response.stream || !wants_body) {
      exchange.in_flight.End(outcome);
      return connection.Send(head, wants_body ? std::string_view(response.body) : "") && !is_last;
    }
    const bool is_whole = connection.Send(head) && response.stream([&](std::string_view piece) {
      return piece.empty() || connection.Send(fmt::format("{:x}\r\n", piece.size()), piece, "\r\n");
    });
    exchange.in_flight.End(outcome);
    return is_whole && connection.Send("0\r\n\r\n") && !is_last;
  }

  Response ReadAndHandle(Exchange& exchange) const try {
    RequestParser& parser = exchange.parser;
    parser.header_limit(kMaxHeadBytes);
    parser.body_limit(UINT64_MAX);  // CheckHead() says more
    const error_code error = exchange.connection.ReadPart(parser, kMaxHeadBytes);
    if (parser.get().target().size() > kMaxUrlBytes) return TextResponse(414, "the URL is too long");
    if (error) return TextResponse(400, "the head of the request is too long, or is not HTTP");
    TakeHead(parser.get(), exchange.request);
    exchange.route = FindOrNull(routes_, exchange.request.path);
    exchange.was_read = !HasBody(exchange.request);
    std::optional<Response> bad_request =
        CheckHead(exchange.request, exchange.route, on_loopback_,
                  IsFromAllowedOrigin(exchange.request, exchange.route, options_.allowed_origins));
    if (!bad_request && !exchange.was_read) bad_request = TakeBody(exchange);
    return bad_request ? *std::move(bad_request)
                       : Dispatch(*options_.authenticator, *exchange.route, exchange.request);
  } catch (const std::exception& error) {
    LogEvent(Severity::kError, "an exception ended a request",
             {{"path", exchange.request.path}, {"error", error.what()}});
    return TextResponse(500, "internal error");
  }

  const PortOptions options_;
  const Address address_;
  const bool on_loopback_ = IsLoopback(address_.host);
  Requests& requests_;
  StringMap<Route> routes_;
  asio::io_context context_;  // never run, since every call is synchronous
  std::atomic<bool> closing_ = false;
  absl::Mutex mutex_;
  std::map<int, Connection> connections_ ABSL_GUARDED_BY(mutex_);  // by socket
  std::unique_ptr<access::Listener> listener_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<HttpServer>> HttpServer::Listen(const PortOptions& options,
                                                               const Routes& routes, Requests& requests) {
  KG_ASSIGN_OR_RETURN(std::unique_ptr<access::Listener> listener, access::Listener::Bind(options.address));
  return std::make_unique<BeastServer>(std::move(listener), options, routes, requests);
}

}  // namespace kernelgraph::server::http
