#pragma once

#include <absl/status/statusor.h>

#include <filesystem>
#include <memory>

#include "server/log/database.h"

namespace kernelgraph::server {

// The log's file in a data folder.
std::filesystem::path LogFileIn(const std::filesystem::path& folder);

// The file has to exist, and is not changed.
absl::StatusOr<std::unique_ptr<Database>> OpenSqliteToRead(const std::filesystem::path& file);
// Makes the file if need be. Every commit is synced.
absl::StatusOr<std::unique_ptr<Database>> OpenSqlite(const std::filesystem::path& file);

}  // namespace kernelgraph::server
