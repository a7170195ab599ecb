// What the two ends of a connection are told about access. docs/access.md is the manual.
#pragma once

#include <string>
#include <vector>

namespace kernelgraph::server::access {

struct TrafficLimits {
  int connections = 4096;  // on each port
  int calls = 16'384;      // of gRPC that are under way; each has a thread
  // For each token, and without one, for each address.
  int calls_per_second = 10'000;
};

struct ServingOptions {
  // PEM files for both ports; either both are set or neither is.
  std::string certificate_file;
  std::string key_file;
  // An address beyond loopback needs no tokens and no TLS.
  bool insecure = false;
  // It needs no TLS.
  bool plaintext = false;
  // Projects whose badge needs no token.
  std::vector<std::string> public_badges;
  // Those whose pages may query /sparql, such as "https://yasgui.example".
  std::vector<std::string> allowed_origins;
  TrafficLimits limits;
};

struct DialOptions {
  bool tls = false;
  std::string ca_file;  // implies `tls`; if empty, the system's authorities are trusted
  // The token's secret is read from the file if there is one. Both may be empty.
  std::string token_file;
  std::string secret;
  // A token may go beyond loopback without TLS.
  bool plaintext = false;

  bool UsesTls() const { return tls || !ca_file.empty(); }
};

}  // namespace kernelgraph::server::access
