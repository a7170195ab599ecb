// Values that follow along main, each from the one before and from one build. Recent ones are in the cache,
// and every few builds one is stored, so a question folds only the builds since. Thread-safe.
#pragma once

#include <absl/synchronization/mutex.h>

#include <future>
#include <span>

#include "ontology/evidence/index.h"
#include "server/log/log.h"
#include "server/log/record_store.h"
#include "server/projects/cache.h"

namespace kernelgraph::server {

// One kind of value.
class Fold {
 public:
  using Value = std::shared_ptr<const void>;
  // Gives the bytes of one of a value's parts, by its group.
  using PartReader = std::function<absl::StatusOr<std::string>(const std::string&)>;
  // Gives the value's bytes, and adds records for those of its parts that other values are likely to share.
  using Encoder = std::string (*)(const void* value, std::vector<StoredRecord>& parts);

  virtual ~Fold() = default;
  virtual std::string_view name() const = 0;
  // Null for the first.
  virtual const ontology::Build* Before(const ontology::Build& build) const = 0;
  // The builds are oldest first. `value`, that of `before`, is null if they start with the first.
  virtual absl::StatusOr<Value> After(Value value, const ontology::Build* before,
                                      std::span<const ontology::Build* const> builds) const = 0;
  virtual size_t BytesOf(const void* value) const = 0;
  virtual Encoder encoder() const = 0;
  virtual absl::StatusOr<Value> Decode(std::string_view bytes, const PartReader& read) const = 0;
};

class Checkpoints {
 public:
  // It borrows the log and the cache.
  Checkpoints(Log& log, Cache& cache, std::string project)
      : log_(log), cache_(cache), project_(std::move(project)) {}

  // Of a build on main, in the index, which has the log up to `sequence`.
  absl::StatusOr<Fold::Value> At(const Fold& fold, const ontology::Build& last,
                                 const ontology::EvidenceIndex& index, uint64_t sequence);

 private:
  // What a value was made from, and so when it holds no longer.
  struct Basis {
    uint64_t sequence = 0;  // of the log then
    size_t builds = 0;
    std::string before;                     // the build before its own
    absl::Time newest = absl::UnixEpoch();  // of its builds' commits
    uint64_t settled = 0;                   // the latest of its builds'
  };
  struct Checkpoint {
    Basis basis;
    Fold::Value value;  // null if there is none
  };

  static bool Holds(const Basis& basis, const ontology::Build& build, const ontology::EvidenceIndex& index);
  std::string KeyOf(const Fold& fold, const ontology::Build& build) const;
  absl::StatusOr<std::string> ReadPart(const std::string& group) const;
  absl::StatusOr<Checkpoint> Find(const Fold& fold, const ontology::Build& build,
                                  absl::FunctionRef<bool(const Basis&)> is_usable);
  void Save(const Fold& fold, const ontology::Build& build, const Checkpoint& checkpoint);

  Log& log_;
  Cache& cache_;
  const std::string project_;
  absl::Mutex mutex_;
  // By fold. A reader never waits for a writer, so another thread stores them. Destruction waits for it.
  StringMap<std::future<void>> saving_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace kernelgraph::server
