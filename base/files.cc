#include "base/files.h"

#include <absl/cleanup/cleanup.h>
#include <fcntl.h>
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>
#include <system_error>

#include "base/numbers.h"
#include "base/problem.h"
#include "base/status.h"

namespace kernelgraph {
namespace {

absl::Status Unreadable() {
  return InvalidArgument("cannot be read: {}", std::generic_category().message(errno));
}

}  // namespace

absl::StatusOr<std::string> ReadFile(const std::filesystem::path& path, size_t limit_bytes) {
  // Without O_NONBLOCK, opening a named pipe would wait for a writer.
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) return Unreadable();
  const absl::Cleanup close_file = [&] { close(file); };
  struct stat about {};
  if (fstat(file, &about) != 0) return Unreadable();
  if (!S_ISREG(about.st_mode)) return InvalidArgument("is not a regular file");
  const auto size = static_cast<size_t>(about.st_size);
  if (size > limit_bytes) {
    return InvalidArgument("has {} bytes; the limit is {}", WithThousands(size), WithThousands(limit_bytes));
  }
  std::string bytes(size, '\0');
  for (size_t filled = 0; filled < size;) {
    const ssize_t got = read(file, &bytes[filled], size - filled);
    if (got < 0 && errno == EINTR) continue;
    if (got < 0) return Unreadable();
    if (got == 0) return InvalidArgument("shrank while it was being read");
    filled += got;
  }
  return bytes;
}

absl::StatusOr<std::string> ReadInput(std::string_view name, const std::filesystem::path& path,
                                      size_t limit_bytes) {
  absl::StatusOr<std::string> bytes = ReadFile(path, limit_bytes);
  if (!bytes.ok()) return InputError(name, {}, MessageOf(bytes.status()));
  return bytes;
}

bool Exists(const std::filesystem::path& path) {
  std::error_code ignored;
  return exists(symlink_status(path, ignored));
}

std::vector<std::string> ExpandPattern(const std::string& pattern) {
  if (Exists(pattern)) return {pattern};
  glob_t matches{};
  const absl::Cleanup free_matches = [&] { globfree(&matches); };
  if (glob(pattern.c_str(), GLOB_TILDE, nullptr, &matches) != 0) return {};
  return {matches.gl_pathv, matches.gl_pathv + matches.gl_pathc};
}

bool IsToolsFolder(const std::filesystem::path& folder) {
  return std::ranges::any_of(std::array{"CMakeCache.txt", "CACHEDIR.TAG", "pyvenv.cfg", "conda-meta"},
                             [&](const char* mark) { return Exists(folder / mark); });
}

absl::Status MakeFolder(const std::filesystem::path& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (!error) return absl::OkStatus();
  return FailedPrecondition("cannot make {}: {}", path.string(), error.message());
}

absl::Status ReplaceFile(const std::filesystem::path& path, std::string_view bytes) {
  const std::string partial = fmt::format("{}.{}.partial", path.string(), gettid());
  std::ofstream file(partial, std::ios::binary);
  file.write(bytes.data(), std::ssize(bytes));
  file.close();
  if (file && rename(partial.c_str(), path.c_str()) == 0) return absl::OkStatus();
  const std::string cause = std::generic_category().message(errno);
  unlink(partial.c_str());
  return FailedPrecondition("cannot write {}: {}", path.string(), cause);
}

}  // namespace kernelgraph
