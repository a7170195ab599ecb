#include "ontology/evidence/rejections.h"

namespace kernelgraph::ontology {

bool StandsIn(const FileHeader& file, const FileEntry& rejected) {
  // One that was stored may have had a failure, which no other file erases. A receipt names its own hosts,
  // whichever it was sent for.
  return !rejected.rejection()->was_stored && file.name == rejected.name &&
         (!file.given_host || rejected.given_host->empty() || file.given_host == rejected.given_host);
}

std::vector<const FileEntry*> OpenRejections(const EvidenceIndex& index, std::string_view build) {
  std::vector<const FileEntry*> open;
  for (const auto& file : index.FilesOf(build)) {
    std::erase_if(open, [&](const FileEntry* rejected) { return MakesGood(*file, *rejected); });
    if (file->rejected) open.push_back(file);
  }
  return open;
}

}  // namespace kernelgraph::ontology
