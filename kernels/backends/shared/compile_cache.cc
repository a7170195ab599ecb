#include "kernels/backends/shared/compile_cache.h"

#include <re2/re2.h>
#include <sys/stat.h>

#include <algorithm>
#include <ctime>
#include <utility>
#include <vector>

#include "base/digest.h"
#include "base/environment.h"
#include "base/files.h"
#include "base/strings.h"

namespace kernelgraph::kernels {
namespace {

constexpr size_t kMaxEntryBytes = size_t{1} << 30;
constexpr size_t kChecksumBytes = 64;
constexpr std::string_view kCompiledFolder = "compiled";

// A file or a folder that is of use only as a whole.
struct CachedItem {
  std::filesystem::path path;
  uint64_t bytes = 0;
  std::time_t used = 0;
};

// Empty for a file, or a link. Other processes add and remove entries meanwhile.
std::vector<std::filesystem::path> EntriesOf(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> entries;
  std::error_code error;
  if (is_symlink(folder, error)) return entries;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error))
    entries.push_back(entry->path());
  return entries;
}

// Both CacheEntry and PoCL set a file's time of modification when they use it.
void Measure(const std::filesystem::path& path, CachedItem& item) {
  constexpr uint64_t kBlockBytes = 512;
  struct stat about {};
  if (lstat(path.c_str(), &about) != 0) return;
  item.bytes += about.st_blocks * kBlockBytes;
  item.used = std::max(item.used, about.st_mtime);
  if (!S_ISDIR(about.st_mode)) return;
  for (const std::filesystem::path& entry : EntriesOf(path)) Measure(entry, item);
}

std::vector<CachedItem> CachedItemsIn(const std::filesystem::path& folder) {
  std::vector<CachedItem> items;
  const auto add = [&](const std::filesystem::path& path) {
    Measure(path, items.emplace_back(CachedItem{path}));
  };
  std::ranges::for_each(EntriesOf(folder / kCompiledFolder), add);
  // PoCL has a folder XX/HASH for each program, and leaves temporary files beside those.
  for (const std::filesystem::path& entry : EntriesOf(folder / "pocl/kcache")) {
    if (entry.filename().string().size() == 2) {
      std::ranges::for_each(EntriesOf(entry), add);
    } else {
      add(entry);
    }
  }
  return items;
}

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

uint64_t PruneCache(const std::filesystem::path& folder, uint64_t limit_bytes) {
  if (folder.empty()) return 0;
  constexpr std::time_t kSparedSeconds = 3600;
  const std::time_t spared_since = std::time(nullptr) - kSparedSeconds;
  std::vector<CachedItem> items = CachedItemsIn(folder);
  std::ranges::sort(items, std::greater(), &CachedItem::used);
  uint64_t seen_bytes = 0;
  uint64_t freed_bytes = 0;
  for (const CachedItem& item : items) {
    seen_bytes += item.bytes;
    if (item.used >= spared_since || (seen_bytes <= limit_bytes && item.bytes > 0)) continue;
    std::error_code error;
    remove_all(item.path, error);
    if (!error) freed_bytes += item.bytes;
  }
  return freed_bytes;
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

std::vector<std::string> IncludeFolders(std::span<const std::string> items) {
  // NVRTC takes each item whole, while OpenCL gets them as one line.
  std::vector<std::string> options(items.begin(), items.end());
  if (const std::vector<std::string> words = Words(Join(items, " ")); words != options)
    options.insert(options.end(), words.begin(), words.end());
  std::vector<std::string> folders;
  for (size_t i = 0; i < options.size(); ++i) {
    for (const std::string_view flag : {"-I", "--include-path="}) {
      if (!options[i].starts_with(flag)) continue;
      const std::string_view rest = Trim(std::string_view(options[i]).substr(flag.size()));
      folders.emplace_back(rest.empty() && i + 1 < options.size() ? options[i + 1] : rest);
    }
  }
  return folders;
}

std::vector<std::string> ForcedIncludes(std::span<const std::string> items) {
  const std::string line = Join(items, " ");
  re2::StringPiece rest(line);
  std::vector<std::string> files;
  for (std::string file; RE2::FindAndConsume(&rest, kForcedInclude, &file);) files.push_back(file);
  return files;
}

bool NamesHostPath(const std::string& option) {
  // A slash right after a flag such as -I or -isystem, or at the start of a word that is no division.
  return RE2::PartialMatch(option, R"((^|\s)-(\w|i\w+)\s*/|(^|[=\s,<"'])/(\S|$))");
}

}  // namespace kernelgraph::kernels
