#pragma once

#include <absl/status/statusor.h>

#include <algorithm>
#include <filesystem>
#include <string>
#include <vector>

namespace kernelgraph {

// The bytes of a regular file. One larger than `limit_bytes` is rejected unread. The error gives the
// cause alone, since the caller knows by which name its user calls the file.
absl::StatusOr<std::string> ReadFile(const std::filesystem::path& path, size_t limit_bytes);

// As ReadFile(), with `name` in the error.
absl::StatusOr<std::string> ReadInput(std::string_view name, const std::filesystem::path& path,
                                      size_t limit_bytes);

// `relative`, as seen from the folder of `file`, in normal form.
inline std::filesystem::path Beside(const std::filesystem::path& file,
                                    const std::filesystem::path& relative) {
  return (file.parent_path() / relative).lexically_normal();
}

// A link to nothing does too.
bool Exists(const std::filesystem::path& path);

// Whether it is a build folder, a cache or a Python environment, by the marks that those leave.
bool IsToolsFolder(const std::filesystem::path& folder);

// The paths that a shell pattern stands for, sorted. A path that exists under the whole name is just that.
std::vector<std::string> ExpandPattern(const std::string& pattern);

// With its parents. It may be there already.
absl::Status MakeFolder(const std::filesystem::path& path);

// Writes beside `path` and renames, so that a reader sees the old bytes or the new. Nothing is synced.
absl::Status ReplaceFile(const std::filesystem::path& path, std::string_view bytes);

// By their names alone.
inline bool IsWithin(const std::filesystem::path& path, const std::filesystem::path& folder) {
  return std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first == folder.end();
}

}  // namespace kernelgraph
