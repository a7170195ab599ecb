// Caches of compiled code. One on a disk with under 16 MiB free is not used.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "kernels/backends/shared/device.h"

namespace kernelgraph::kernels {

// One compiled kernel on disk, named by all that went into it. Many processes may share the folder,
// and it may be emptied at any time. A damaged entry is a miss, and a failure to store is ignored.
class CacheEntry {
 public:
  // `toolchain` names the compiler, its version and the target. Nothing is cached if `folder` is
  // empty, or if an option names an absolute path, whose content the digest does not cover.
  CacheEntry(const std::filesystem::path& folder, std::string_view toolchain, const KernelSource& source);

  std::optional<std::string> Load() const;
  void Store(std::string_view bytes) const;

 private:
  std::filesystem::path path_;
};

// Removes what was used longest ago from a cache folder, until the rest takes at most `limit_bytes` of the
// disk. Returns how many bytes that freed.
//
// It counts and touches only our own entries and PoCL's; other drivers bound theirs. What was used in the
// last hour stays in any case, since a probe of another process may be about to load it.
uint64_t PruneCache(const std::filesystem::path& folder, uint64_t limit_bytes);

// $KERNELGRAPH_CACHE, else kernelgraph under $XDG_CACHE_HOME or ~/.cache; empty if none is set.
std::filesystem::path DefaultCacheFolder();

// The folders of `-I DIR`, `-IDIR` and `--include-path=DIR` among compiler options.
std::vector<std::string> IncludeFolders(std::span<const std::string> items);

// `-include FILE` or `--pre-include=FILE` in a line of options, and the files of all such.
inline constexpr const char* kForcedInclude = R"((?:^|\s)(?:-include|--pre-include)[\s=]+(\S+))";
std::vector<std::string> ForcedIncludes(std::span<const std::string> items);

// Whether a compiler option holds an absolute path, as `-I/opt/include` and `-DX=1 -isystem /opt` do. No
// digest covers what lies there.
bool NamesHostPath(const std::string& option);

}  // namespace kernelgraph::kernels
