#include "cli/run/write_watch.h"

#include <sys/inotify.h>
#include <unistd.h>

#include <array>
#include <set>
#include <utility>

namespace kernelgraph::cli {

WriteWatch::WriteWatch(std::span<const std::filesystem::path> files)
    : descriptor_(inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) {
  std::set<std::filesystem::path> folders;
  for (const std::filesystem::path& file : files) {
    counts_[file];
    folders.insert(file.parent_path());
  }
  for (const std::filesystem::path& folder : folders)
    folders_[inotify_add_watch(descriptor_, folder.c_str(),
                               IN_MODIFY | IN_CLOSE_WRITE | IN_MOVE | IN_CREATE | IN_DELETE)] = folder;
}

WriteWatch::~WriteWatch() { close(descriptor_); }

void WriteWatch::Drain() {
  alignas(inotify_event) std::array<char, 1 << 16> buffer;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  // A writer that never stops must not keep the caller from its signals.
  constexpr int kMostReads = 64;
  ssize_t got = 0;
  for (int reads = 0; reads < kMostReads && (got = read(descriptor_, buffer.data(), buffer.size())) > 0;
       ++reads) {
    for (const char* at = buffer.data(); at < buffer.data() + got;) {
      const auto& event = *reinterpret_cast<const inotify_event*>(at);
      at += sizeof(event) + event.len;
      const auto file = event.len == 0 ? counts_.end() : counts_.find(folders_[event.wd] / event.name);
      if (file == counts_.end()) continue;
      auto& [versions, creations, removals, is_being_written] = file->second;
      const bool was_written = std::exchange(is_being_written, (event.mask & IN_MODIFY) != 0);
      if ((event.mask & IN_MOVE) != 0 || ((event.mask & IN_CLOSE_WRITE) != 0 && was_written)) ++versions;
      if ((event.mask & IN_CREATE) != 0) ++creations;
      if ((event.mask & IN_DELETE) != 0) ++removals;
    }
  }
}

}  // namespace kernelgraph::cli
