#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "kernels/device/device.h"

namespace kernelgraph::kernels {

// Inside the cache's.
inline constexpr std::string_view kCompiledFolder = "compiled";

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

// $KERNELGRAPH_CACHE, else kernelgraph under $XDG_CACHE_HOME or ~/.cache; empty if none is set.
std::filesystem::path DefaultCacheFolder();

// Whether a compiler option holds an absolute path, as `-I/opt/include` and `-DX=1 -isystem /opt` do. No
// digest covers what lies there.
bool NamesHostPath(const std::string& option);

}  // namespace kernelgraph::kernels
