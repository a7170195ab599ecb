// Immutable sets of declarations, known by a digest. A server has one for nearly every build, so only
// those in recent use are in memory; others are read from the log again. Thread-safe.
//
// The set of a git checkout has one more document, `.git/tracked-files`, which lists each tracked file with
// git's id for it. That list is cut into 64 parts, so that most parts are stored only once.
#pragma once

#include <absl/status/statusor.h>
#include <absl/synchronization/mutex.h>

#include <memory>
#include <string>
#include <vector>

#include "base/string_map.h"
#include "ontology/declarations/declarations.h"
#include "ontology/verdicts/gate_options.h"
#include "ontology/verdicts/lineage.h"
#include "server/log/log.h"
#include "server/projects/batch.h"
#include "server/projects/cache.h"

namespace kernelgraph::server {

// A set in the form that the log stores.
struct PackedSet {
  std::string digest;
  std::string rules;  // see BuildDeclarations
  storage::DeclarationSet list;
  std::vector<Blob> blobs;  // the list, and each file
};

PackedSet Pack(const DeclarationDocuments& documents);
// The list of its files.
absl::StatusOr<storage::DeclarationSet> ReadSet(const Log& log, const std::string& digest);

std::shared_ptr<const ontology::Declarations> Declare(DeclarationDocuments&& documents);

class DeclarationSets {
 public:
  // Without a log, only what was remembered can be had.
  DeclarationSets(const Log* log, Cache& cache) : log_(log), cache_(cache) {}

  // In both, the empty digest is the empty set.
  absl::StatusOr<DeclarationDocuments> Documents(const std::string& digest) const;
  absl::StatusOr<std::shared_ptr<const ontology::Declarations>> Get(const std::string& digest);

  // The tracked files that differ between two sets, sorted. Against the empty set, that is all of them.
  absl::StatusOr<std::shared_ptr<const std::vector<std::string>>> ChangedFiles(const std::string& before,
                                                                               const std::string& after);

  // Declares the documents unless their set is in memory.
  std::shared_ptr<const ontology::Declarations> Of(const std::string& digest,
                                                   DeclarationDocuments&& documents);
  void Remember(const std::string& digest, std::shared_ptr<const ontology::Declarations> declarations,
                size_t source_bytes = 0);

  // The same, of two builds. It borrows this.
  ontology::CheckoutDiff Diff() {
    return [this](const ontology::Build& before, const ontology::Build& after) {
      return ChangedFiles(before.declarations.set, after.declarations.set);
    };
  }

 private:
  const Log* log_;
  Cache& cache_;
};

// Every revision that a project's contracts have had. A ledger names only hashes, so this is how a result
// is known to be of a contract's former self, and what has changed since. Thread-safe.
class ContractArchive {
 public:
  // Of these files, in their order, and all that were asked for before. Each file is read from
  // the log once.
  absl::StatusOr<std::shared_ptr<const ontology::ContractVersions>> VersionsIn(
      std::span<const ontology::ContractSource> sources, const Log& log);

 private:
  absl::Mutex mutex_;
  StringSet read_files_ ABSL_GUARDED_BY(mutex_);  // digest and name
  std::shared_ptr<const ontology::ContractVersions> versions_ ABSL_GUARDED_BY(mutex_) =
      std::make_shared<ontology::ContractVersions>();
};

}  // namespace kernelgraph::server
