#pragma once

#include <absl/status/statusor.h>

#include <filesystem>
#include <string>

namespace kernelgraph {

// The bytes of a regular file. One larger than `limit_bytes` is refused unread. The error gives the
// cause alone, since the caller knows by which name its user calls the file.
absl::StatusOr<std::string> ReadFile(const std::filesystem::path& path, size_t limit_bytes);

// A link to nothing does too.
bool Exists(const std::filesystem::path& path);

// With its parents. It may be there already.
absl::Status MakeFolder(const std::filesystem::path& path);

// Writes beside `path` and renames, so that a reader sees the old bytes or the new. Nothing is synced.
absl::Status ReplaceFile(const std::filesystem::path& path, std::string_view bytes);

}  // namespace kernelgraph
