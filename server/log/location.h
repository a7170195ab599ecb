#pragma once

#include <filesystem>
#include <string>

namespace kernelgraph::server {

// Where a log is kept.
struct LogLocation {
  // SQLite, for one server.
  std::filesystem::path folder = "kernelgraph-data";
  // If set, PostgreSQL instead, for any number of servers. It may hold a password.
  std::string url;
};

}  // namespace kernelgraph::server
