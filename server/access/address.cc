#include "server/access/address.h"

#include <arpa/inet.h>

#include "base/numbers.h"
#include "base/status.h"
#include "base/strings.h"

namespace kernelgraph::server {

absl::StatusOr<Address> Address::Parse(const std::string& text) {
  const size_t colon = text.rfind(':');
  const int64_t port = ParseInteger(text.substr(colon + 1)).value_or(-1);
  if (colon == std::string::npos || colon == 0 || port < 0 || port > UINT16_MAX) {
    return InvalidArgument("expected HOST:PORT to listen on, found {}", Quoted(text));
  }
  if (!text.starts_with('[') && text.find(':') != colon)
    return InvalidArgument("an address of IPv6 goes in brackets, as in [::1]:7433; found {}", Quoted(text));
  return Address{text.substr(0, colon), static_cast<int>(port)};
}

std::string Address::ToString() const { return fmt::format("{}:{}", host, port); }

std::string Address::BareHost() const {
  return host.starts_with('[') ? host.substr(1, host.size() - 2) : host;
}

bool IsLoopback(std::string_view address) {
  const std::string host =
      AsciiLower(address.ends_with(']') ? address : address.substr(0, address.rfind(':')));
  in_addr ip{};
  return host == "localhost" || host == "[::1]" ||
         (inet_pton(AF_INET, host.c_str(), &ip) == 1 &&
          ntohl(ip.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET);
}

}  // namespace kernelgraph::server
