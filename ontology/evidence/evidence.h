// What the gate asks for evidence. It hands out files, and reads back those that are not in memory, so no
// rule has to know which are.
//
// One of these serves one question, on one thread. The files that it has handed out live as long as it does.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <functional>
#include <span>

#include "ontology/evidence/index.h"

namespace kernelgraph::ontology {

// A file, or the rows of it that have some names.
struct FilePart {
  const FileEntry* entry = nullptr;
  std::vector<uint64_t> names;  // their hashes, sorted; none stands for all

  // The same for equal parts of one file, and 0 for all of it.
  uint64_t Key() const;
};

using SharedFiles = std::vector<std::shared_ptr<const EvidenceFile>>;
// In their order.
using FileReader = std::function<absl::StatusOr<SharedFiles>(std::span<const FilePart>)>;

// By KeyOfRevision().
using RevisionKeys = absl::flat_hash_set<uint64_t>;

class Evidence {
 public:
  using Files = std::vector<const EvidenceFile*>;

  // It borrows the index. `read` is needed only if that is stored.
  explicit Evidence(const EvidenceIndex& index, FileReader read = {})
      : index_(&index), read_(std::move(read)) {}

  // For what can be told without rows.
  const EvidenceIndex& index() const { return *index_; }
  // One that holds no files yet, for a question that goes through more than should be in memory at once.
  Evidence Anew() const { return Evidence(*index_, read_); }

  Files FilesOf(std::string_view build) const { return Read(index_->FilesOf(build)); }
  // Those with a row that states any of the revisions, oldest first.
  FileEntries ReceiptsAt(const RevisionKeys& revisions) const;

  // In their order. A file that cannot be had stands there without rows, and status() says why.
  Files Read(std::span<const FilePart> parts) const;
  Files Read(std::span<const FileEntry* const> entries) const;
  const EvidenceFile& Read(const FileEntry& entry) const { return *Read(FileEntries{&entry}).front(); }

  // Nothing that was derived from these files or the index may be used unless this is OK afterwards.
  absl::Status status() const { return index_->status(); }

 private:
  const EvidenceIndex* index_;
  FileReader read_;
  mutable absl::flat_hash_map<std::pair<FilePlace, uint64_t>, std::shared_ptr<const EvidenceFile>> held_;
};

}  // namespace kernelgraph::ontology
