// The tables of a log. docs/log.md describes them.
#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "server/log/database.h"

namespace kernelgraph::server {

inline constexpr int64_t kLogFormat = 4;
inline constexpr int64_t kOldestLogFormat = 3;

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

// All that a backup has to hold, which is all but `records`.
std::span<const LogTable> LogTables();

// The log's format, or 0 if there is no log yet. One that was never released, or is newer than ours, is
// FailedPrecondition.
absl::StatusOr<int64_t> KnownFormat(Database& database);

// Entries are numbered without gaps, so a gap is DataLoss.
absl::Status CheckNoEntryIsMissing(Database& database);

// Makes the log, or raises its format to ours, in one transaction.
absl::Status CreateOrUpgradeLog(Database& database);

}  // namespace kernelgraph::server
