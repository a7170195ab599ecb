// The tables of a log, and the way from each older format to the present one. docs/log.md describes them.
#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "server/log/database.h"

namespace kernelgraph::server {

inline constexpr int64_t kLogFormat = 3;

struct LogTable {
  enum class Type { kInteger, kText, kBytes };
  struct Column {
    std::string_view name;
    Type type;
  };

  std::string_view name;
  std::vector<Column> columns;
  std::string_view key;
};

// All that a backup has to hold.
std::span<const LogTable> LogTables();

// The log's format, or 0 if there is no log yet. A newer one is FailedPrecondition.
absl::StatusOr<int64_t> KnownFormat(Database& database);

// Entries are numbered without gaps, so a gap is DataLoss.
absl::Status CheckNoEntryIsMissing(Database& database);

// Makes the log, or brings it to the present format, in one transaction.
absl::Status Upgrade(Database& database);

}  // namespace kernelgraph::server
