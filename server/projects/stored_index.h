// A project's index as the log's database has it. It is written with each entry, in the same transaction, so
// a server that starts, or hears of another's write, reads one record and no entry.
#pragma once

#include <array>
#include <memory>
#include <string>

#include "ontology/evidence/index.h"
#include "server/log/log.h"
#include "server/projects/cache.h"

namespace kernelgraph::server {

// One moment of it. Immutable.
class StoredIndex final : public ontology::StoredTables {
 public:
  // Before the first entry. It borrows the log and the cache.
  StoredIndex(const Log& log, Cache& cache, std::string project)
      : log_(log), cache_(cache), project_(std::move(project)) {}

  // The last entry that it has.
  const Log::Head& head() const { return head_; }

  // The newest moment that is stored. That may be before the log's head, once a log was upgraded or restored.
  absl::StatusOr<std::shared_ptr<const StoredIndex>> Newest() const;

  // Stores what `changed`, which lies over this moment, has up to `head`. The moment that it returns holds
  // once the transaction is committed.
  absl::StatusOr<std::shared_ptr<const StoredIndex>> Write(const ontology::EvidenceIndex& changed,
                                                           const Log::Head& head, Database& database) const;

  absl::StatusOr<std::shared_ptr<const Page>> Read(const Range& range, Decoder decode) const override;

 private:
  static constexpr size_t kSlots = 4096;

  const Log& log_;
  Cache& cache_;
  std::string project_;
  Log::Head head_;
  // By a hash of a key or a group: no record of it has changed after this sequence. What the cache has under
  // the same number is right, so a write has nothing to tell the cache, and cannot race with a reader.
  std::array<uint64_t, kSlots> changed_at_{};
};

}  // namespace kernelgraph::server
