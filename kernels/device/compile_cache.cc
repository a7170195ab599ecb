#include "kernels/device/compile_cache.h"

#include <re2/re2.h>

#include "base/digest.h"
#include "base/environment.h"
#include "base/files.h"
#include "base/scratch.h"
#include "base/strings.h"

namespace kernelgraph::kernels {
namespace {

constexpr size_t kMaxEntryBytes = size_t{1} << 30;
constexpr size_t kChecksumBytes = 64;

}  // namespace

CacheEntry::CacheEntry(const std::filesystem::path& folder, std::string_view toolchain,
                       const KernelSource& source) {
  if (folder.empty()) return;
  std::vector<std::string> key = {
      std::string(kProbeVersion), std::string(toolchain), source.path, source.entry, source.digest,
      ToString(source.promised)};
  for (const std::string& option : source.options) {
    if (NamesHostPath(option)) return;
    key.push_back(option);
  }
  path_ = folder / kCompiledFolder / Sha256(Join(key, std::string(1, '\0')));
}

std::optional<std::string> CacheEntry::Load() const {
  const absl::StatusOr<std::string> stored = ReadFile(path_, kMaxEntryBytes);
  if (!stored.ok() || stored->size() < kChecksumBytes) return std::nullopt;
  std::string bytes = stored->substr(kChecksumBytes);
  if (!stored->starts_with(Sha256(bytes))) return std::nullopt;
  // For PruneCache().
  std::error_code ignored;
  last_write_time(path_, std::filesystem::file_time_type::clock::now(), ignored);
  return bytes;
}

void CacheEntry::Store(std::string_view bytes) const {
  if (path_.empty()) return;
  std::error_code ignored;
  create_directories(path_.parent_path(), ignored);
  ReplaceFile(path_, Sha256(bytes).append(bytes)).IgnoreError();
}

std::filesystem::path DefaultCacheFolder() {
  for (const auto& [variable, below] : {std::pair{"KERNELGRAPH_CACHE", ""},
                                        {"XDG_CACHE_HOME", "kernelgraph"},
                                        {"HOME", ".cache/kernelgraph"}}) {
    const std::filesystem::path folder = EnvironmentVariable(variable);
    if (!folder.empty()) return folder / below;
  }
  return {};
}

bool NamesHostPath(const std::string& option) {
  // A slash right after a flag such as -I or -isystem, or at the start of a word that is no division.
  return RE2::PartialMatch(option, R"((^|\s)-(\w|i\w+)\s*/|(^|[=\s,<"'])/(\S|$))");
}

}  // namespace kernelgraph::kernels
