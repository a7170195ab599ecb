// Copies of a whole log. A backup is one SQLite file in the log's own format, whichever database it is from.
//
// It leaves out the index, so the first start after a restore reads every document. It has the tokens'
// hashes, so only its owner may read it.
#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <filesystem>
#include <map>
#include <string_view>

#include "server/log/database.h"

namespace kernelgraph::server {

using RowsByTable = std::map<std::string_view, uint64_t>;

// Both check each document against its digest, leave their source as it is, and do all or nothing.

// Writes one moment of a log, which servers may be using, to a file that does not exist yet.
absl::StatusOr<RowsByTable> Backup(const LogLocation& source, const std::filesystem::path& file);

// Fills a log that is empty or does not exist yet.
absl::StatusOr<RowsByTable> Restore(const std::filesystem::path& file, const LogLocation& target);

}  // namespace kernelgraph::server
