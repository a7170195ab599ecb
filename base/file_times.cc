#include "base/file_times.h"

#include <absl/time/clock.h>
#include <fcntl.h>
#include <sys/stat.h>

namespace kernelgraph {

FileTimes TimesOfFile(const std::filesystem::path& path) {
  struct statx about {};
  if (statx(AT_FDCWD, path.c_str(), 0, STATX_MTIME | STATX_CTIME | STATX_BTIME, &about) != 0) return {};
  const auto time = [](statx_timestamp stamp) {
    return absl::FromUnixSeconds(stamp.tv_sec) + absl::Nanoseconds(stamp.tv_nsec);
  };
  return {time(about.stx_mtime), time(about.stx_ctime),
          time((about.stx_mask & STATX_BTIME) != 0 ? about.stx_btime : about.stx_ctime)};
}

absl::Time TimeOfEdit(const std::filesystem::path& path) {
  const absl::Time edited = TimesOfFile(path).written;
  return edited <= absl::Now() ? edited : absl::InfinitePast();
}

}  // namespace kernelgraph
