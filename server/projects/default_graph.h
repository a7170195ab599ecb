// The default graph of a project. It is made when first asked for, and from then on brought up to date by
// adding only the new files, so neither ingest nor the gate ever pays for it. For one thread.
#pragma once

#include <optional>

#include "ontology/evidence/evidence.h"
#include "ontology/facts/fact_graph.h"
#include "server/projects/declaration_sets.h"

namespace kernelgraph::server {

class DefaultGraph {
 public:
  // To the evidence of the log up to `sequence`. If a file has been retracted since the last call, or the
  // declarations are others, the graph is made anew. After an error it must not be used again.
  absl::Status Update(uint64_t sequence, const ontology::Evidence& evidence, DeclarationSets& sets);

  uint64_t sequence() const { return sequence_; }
  const graph::Snapshot& snapshot() const { return snapshot_; }

 private:
  // Of a build.
  struct Taken {
    size_t files_ever = 0;
    size_t files = 0;  // of those, the ones that were not retracted
  };

  // Absent if one that it has is retracted.
  std::optional<ontology::FileEntries> TakeNewFiles(const ontology::EvidenceIndex& index);

  uint64_t sequence_ = 0;
  std::map<uint64_t, Taken> taken_;  // by place
  std::string set_;
  std::shared_ptr<const ontology::Declarations> declarations_;
  std::optional<ontology::FactGraph> facts_;
  graph::Snapshot snapshot_;
};

// About what it takes in memory.
size_t BytesOf(const graph::Snapshot& snapshot);

}  // namespace kernelgraph::server
