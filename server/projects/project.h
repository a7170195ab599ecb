// What readers see of one project. Thread-safe.
//
// A writer publishes a whole new ProjectState; a reader takes the newest and keeps it as long as it
// likes. The lock between them is held only to copy a pointer.
#pragma once

#include <absl/status/statusor.h>
#include <absl/synchronization/mutex.h>

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "graph/store.h"
#include "ontology/evidence/evidence.h"
#include "server/log/log.h"
#include "server/projects/checkpoints.h"
#include "server/projects/declaration_sets.h"
#include "server/projects/file_cache.h"
#include "server/projects/stored_index.h"

namespace kernelgraph::server {

struct ProjectState {
  static ProjectState Of(const std::shared_ptr<const StoredIndex>& stored) {
    return {stored->head().sequence, stored->head().time, ontology::EvidenceIndex(stored), {}, stored};
  }

  // Of the last log entry that it holds.
  uint64_t sequence = 0;
  absl::Time time;
  ontology::EvidenceIndex index;
  // Only on files: those that could not be read.
  std::vector<Problem> rejected;
  // What the index reads; null on files.
  std::shared_ptr<const StoredIndex> stored;

  Log::Head head() const { return {sequence, time}; }
};

class Project {
 public:
  // It borrows the cache, and the log, which is null on files.
  Project(std::string name, Cache& cache, Log* log);

  const std::string& name() const { return name_; }
  Cache& cache() const { return cache_; }

  // A copy for one question, whose index has a status of its own.
  std::shared_ptr<const ProjectState> State() const;
  Log::Head head() const;
  void Publish(ProjectState state);

  // Keeps a state for a while, for the further pages of an answer.
  void Pin(const ProjectState& state);
  // As State(). Null if that state is neither the newest nor pinned.
  std::shared_ptr<const ProjectState> StateAt(uint64_t sequence) const;

  // For one question. It borrows the state.
  ontology::Evidence EvidenceOf(const ProjectState& state) const;

  // An error if all rows of all builds, at so many bytes each, do not fit into the cache's room.
  absl::Status CheckRoomForAllRows(const ProjectState& state, size_t bytes_of_a_row,
                                   std::string_view advice) const;

  // The default graph of the newest state, whole. InvalidArgument if there is no room for it.
  absl::StatusOr<graph::Snapshot> Graph(DeclarationSets& sets);

  // These are only for a project with a log.
  ContractArchive& contract_archive() { return contract_archive_; }
  FileCache& files() const { return *files_; }
  Checkpoints& checkpoints() const { return *checkpoints_; }

 private:
  const std::string name_;
  Cache& cache_;
  ContractArchive contract_archive_;
  std::unique_ptr<FileCache> files_;
  std::unique_ptr<Checkpoints> checkpoints_;

  mutable absl::Mutex state_mutex_;
  ProjectState state_ ABSL_GUARDED_BY(state_mutex_);
  std::deque<ProjectState> pinned_ ABSL_GUARDED_BY(state_mutex_);

  absl::Mutex graph_mutex_;
};

}  // namespace kernelgraph::server
