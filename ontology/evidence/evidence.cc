#include "ontology/evidence/evidence.h"

#include <algorithm>

namespace kernelgraph::ontology {

uint64_t FilePart::Key() const { return names.empty() ? 0 : StableHash(wire::Encode(names)); }

FileEntries Evidence::ReceiptsAt(const RevisionKeys& revisions) const {
  FileEntries entries;
  for (const uint64_t revision : revisions)
    std::ranges::copy(index_->ReceiptsAt(revision), std::back_inserter(entries));
  std::ranges::sort(entries, {}, &FileEntry::place);
  entries.erase(std::ranges::unique(entries).begin(), entries.end());
  return entries;
}

Evidence::Files Evidence::Read(std::span<const FilePart> parts) const {
  std::vector<FilePart> lacking;
  for (const FilePart& part : parts) {
    const FileEntry& entry = *part.entry;
    const auto [held, is_new] = held_.try_emplace({entry.place, part.Key()});
    if (!is_new) continue;
    if (const auto whole = index_->RowsOf(entry)) {
      held->second = part.names.empty() ? whole : std::make_shared<EvidenceFile>(whole->WithOnly(part.names));
    } else if (entry.rejected) {
      held->second = std::make_shared<EvidenceFile>(EvidenceFile{entry, *entry.rejected});
    } else {
      lacking.push_back(part);
    }
  }
  if (!lacking.empty()) {
    const absl::StatusOr<SharedFiles> read = status().ok() ? read_(lacking) : status();
    index_->Fail(read.status());
    for (size_t i = 0; i < lacking.size(); ++i) {
      const FileEntry& entry = *lacking[i].entry;
      held_[{entry.place, lacking[i].Key()}] =
          read.ok() ? (*read)[i] : std::make_shared<EvidenceFile>(EvidenceFile{entry});
    }
  }
  Files files(parts.size());
  std::ranges::transform(parts, files.begin(), [&](const FilePart& part) {
    return held_.at({part.entry->place, part.Key()}).get();
  });
  return files;
}

Evidence::Files Evidence::Read(std::span<const FileEntry* const> entries) const {
  std::vector<FilePart> parts(entries.size());
  std::ranges::transform(entries, parts.begin(), [](const FileEntry* entry) { return FilePart{entry}; });
  return Read(parts);
}

}  // namespace kernelgraph::ontology
