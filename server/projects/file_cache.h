// The rows of a project's files: from the cache, or else read from the log again. Thread-safe.
#pragma once

#include <absl/synchronization/mutex.h>

#include <string>

#include "ontology/evidence/evidence.h"
#include "server/log/log.h"
#include "server/projects/cache.h"

namespace kernelgraph::server {

// About what a test's row takes in memory. That of a receipt takes less.
inline constexpr size_t kBytesOfARow = 600;

class FileCache {
 public:
  // It borrows the log and the cache.
  FileCache(const Log& log, Cache& cache, std::string project)
      : log_(log), cache_(cache), project_(std::move(project)) {}

  // Of an entry that was just written. The gate of its last build is about to ask for them.
  void Add(const ontology::SharedFiles& files, uint64_t sequence);

  // Without `keeps`, what it has to read does not stay in the cache.
  absl::StatusOr<ontology::SharedFiles> Read(bool keeps, std::span<const ontology::FilePart> parts);

 private:
  // The sequence is that of the file's entry, since its id is free again once it is pruned.
  std::string KeyOf(const ontology::FileId& id, uint64_t sequence, uint64_t part) const;
  void Put(std::shared_ptr<const ontology::EvidenceFile> file, uint64_t sequence, uint64_t part);
  std::shared_ptr<const ontology::EvidenceFile> Cached(const ontology::FilePart& part);
  std::shared_ptr<const ontology::EvidenceFile> Cut(const ontology::EvidenceFile& whole,
                                                    const ontology::FilePart& part);
  // Sets those of `files` that are null.
  absl::Status ReadFromLog(bool keeps, std::span<const ontology::FilePart> parts,
                           std::span<std::shared_ptr<const ontology::EvidenceFile>> files);

  const Log& log_;
  Cache& cache_;
  const std::string project_;
  // Readers take turns, so that many who ask for the same file read it once.
  absl::Mutex reading_;
};

}  // namespace kernelgraph::server
