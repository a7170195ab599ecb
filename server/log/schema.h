// The tables of a log. Every released format has to open in every later version; tests/e2e/logs keeps dumps
// of each.
//
// SQLite, in WAL mode, has the format in `PRAGMA user_version`, beside the `application_id` 0x6b677068.
// PostgreSQL has it in the table `kernelgraph`. A log of an unknown format is refused and left untouched.
//
// - `entries`: `sequence` rises through all projects, in the order of commits. `time_us` is in microseconds
//   since 1970. `token` is the id of the token that wrote the entry, and `writer` the client's own name for
//   itself. `change` is a Change of change.proto, as a zstd frame if it has 2 KiB or more.
// - `blobs`: `digest` is the SHA-256 of the bytes, in hex. `zstd` is one frame, with a document, a file that
//   one depends on, a DeclarationSet, or the RunFiles of a run.
// - `jobs`: `job` is a v1.Job, and `detail` a JobDetail with its files and lease. See job_store.h for
//   `version`.
// - `workers`: the last v1.Worker of each host and machine.
// - `tokens`: the SHA-256 of each secret, and what the token allows.
// - `sessions`: the dashboard's sign-ins.
// - `records`: the index, which is derived. If it is emptied while no server runs, the next start makes it
//   again. A start that is killed while it indexes is continued by the next.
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
