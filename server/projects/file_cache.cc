#include "server/projects/file_cache.h"

#include <algorithm>
#include <map>

#include "base/status.h"
#include "base/strings.h"
#include "server/projects/stored_files.h"

namespace kernelgraph::server {

std::string FileCache::KeyOf(const ontology::FileId& id, uint64_t sequence, uint64_t part) const {
  return fmt::format("rows {} {} {} {}", project_, sequence, part, id);
}

void FileCache::Put(std::shared_ptr<const ontology::EvidenceFile> file, uint64_t sequence, uint64_t part) {
  const ontology::Observations& all = file->observations();
  const size_t items = all.rows.size() + all.support.size() + all.launches.functions.size() +
                       all.placement.revisions.size() + file->ledger().size();
  const std::string key = KeyOf(file->id, sequence, part);
  cache_.Put(key, std::move(file), (items + 1) * kBytesOfARow, Cache::Kind::kRows);
}

std::shared_ptr<const ontology::EvidenceFile> FileCache::Cached(const ontology::FilePart& part) {
  auto file = cache_.Get<const ontology::EvidenceFile>(
      KeyOf(part.entry->id, part.entry->address.sequence, part.Key()));
  if (file != nullptr || part.names.empty()) return file;
  const auto whole =
      cache_.Get<const ontology::EvidenceFile>(KeyOf(part.entry->id, part.entry->address.sequence, 0));
  return whole == nullptr ? nullptr : Cut(*whole, part);
}

std::shared_ptr<const ontology::EvidenceFile> FileCache::Cut(const ontology::EvidenceFile& whole,
                                                             const ontology::FilePart& part) {
  auto some = std::make_shared<const ontology::EvidenceFile>(whole.WithOnly(part.names));
  Put(some, part.entry->address.sequence, part.Key());
  return some;
}

void FileCache::Add(const ontology::SharedFiles& files, uint64_t sequence) {
  for (const auto& file : files) {
    if (file->build == files.back()->build) Put(file, sequence, 0);
  }
}

absl::StatusOr<ontology::SharedFiles> FileCache::Read(bool keeps, std::span<const ontology::FilePart> parts) {
  // All that are there come first, or those that are read would push them out.
  ontology::SharedFiles files(parts.size());
  std::ranges::transform(parts, files.begin(), [&](const ontology::FilePart& part) { return Cached(part); });
  // Enough for all cores, while of most only a part stays in memory.
  constexpr size_t kRowsATurn = 100'000;
  for (size_t start = 0, end = 0; start < files.size(); start = end) {
    size_t rows = 0;
    for (; end < files.size() && rows < kRowsATurn; ++end)
      rows += files[end] == nullptr ? parts[end].entry->rows + 1 : 0;
    if (rows > 0)
      KG_RETURN_IF_ERROR(ReadFromLog(keeps, parts.subspan(start, end - start),
                                     std::span(files).subspan(start, end - start)));
  }
  return files;
}

absl::Status FileCache::ReadFromLog(bool keeps, std::span<const ontology::FilePart> parts,
                                    std::span<std::shared_ptr<const ontology::EvidenceFile>> files) {
  const absl::MutexLock turn(&reading_);
  std::map<uint64_t, storage::Change> changes;  // by sequence
  std::vector<const storage::Receipts*> stored;
  for (size_t i = 0; i < files.size(); ++i) {
    if (files[i] == nullptr) files[i] = Cached(parts[i]);
    if (files[i] != nullptr) continue;
    const ontology::FileEntry& entry = *parts[i].entry;
    const auto [change, fresh] = changes.try_emplace(entry.address.sequence);
    if (fresh) {
      KG_ASSIGN_OR_RETURN(std::vector<LogEntry> found, log_.Entries(project_, entry.address.sequence - 1, 1));
      if (!found.empty()) change->second = std::move(found.front().change);
    }
    const auto& added = change->second.added();
    const auto own = std::find_if(added.begin(), added.end(), [&](const storage::Receipts& receipts) {
      return receipts.label() == entry.id && receipts.digest() == entry.address.digest;
    });
    if (own == added.end())
      return Error(absl::StatusCode::kDataLoss, "entry {} of the log no longer has {}",
                   entry.address.sequence, entry.id);
    stored.push_back(&*own);
  }
  KG_ASSIGN_OR_RETURN(const ontology::SharedFiles read, ReadStoredFiles(log_, stored));
  auto next = read.begin();
  for (size_t i = 0; i < files.size(); ++i) {
    if (files[i] != nullptr) continue;
    const std::shared_ptr<const ontology::EvidenceFile>& whole = *next++;
    const size_t rows = whole->observations().rows.size();
    if (whole->rejection() != nullptr || rows != parts[i].entry->rows) {
      return Error(absl::StatusCode::kDataLoss,
                   "the stored file {} no longer reads as it did; retract it, and send a mended one",
                   whole->id);
    }
    // The next question may want another part, but a large file is not worth its room for that.
    constexpr size_t kSmall = 4096;
    if (keeps && (parts[i].names.empty() || rows <= kSmall)) Put(whole, parts[i].entry->address.sequence, 0);
    files[i] = parts[i].names.empty() ? whole : Cut(*whole, parts[i]);
  }
  return absl::OkStatus();
}

}  // namespace kernelgraph::server
