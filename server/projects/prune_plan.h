// What `kernelgraph prune` removes: old builds that are not on main, but for what the verdict of any other
// build rests on.
//
// A pruned build loses its checkout, its results and its verdict. These builds stay whole:
//
// - An ancestor or a baseline of a build that stays, since its results are reused or compared with.
// - The last build with the project's current declarations, which other builds use.
// - A build that has a copy of a kept build's file, or another spelling of its sha, since it puts that build
//   in doubt.
//
// Of the other builds, these parts stay:
//
// - Result files that a kept build without history reuses, and what stands against them.
// - Receipts that state a revision, which count for any build at that revision; and each host's latest
//   receipts, which tell which driver it last had.
// - Files that were retracted or refused, and result files with a failed test. If the build is sent again,
//   the former still do not count, and the latter still stand against it.
// - Receipts and benchmarks, unless the build's last gate saw them and was proven. They may hold its failure.
// - Versions of contracts, which ledgers name; and the log's entries, which say who did what.
#pragma once

#include <map>
#include <set>

#include "kernelgraph/v1/ingest.pb.h"
#include "ontology/evidence/index.h"
#include "server/projects/declaration_sets.h"

namespace kernelgraph::server {

class PrunePlan {
 public:
  // It borrows the sets.
  PrunePlan(absl::Time before, DeclarationSets& sets) : before_(before), sets_(sets) {}

  // The first call chooses the builds, and takes long. Each further one spares what has come to need them.
  absl::Status Update(const ontology::EvidenceIndex& index, uint64_t sequence);

  // In the index of the last update.
  void Describe(const ontology::EvidenceIndex& index, storage::Pruning& pruning,
                v1::PruneResponse& response) const;

 private:
  void Keep(const ontology::Build* build, std::string_view reason);
  absl::Status KeepWhatItRestsOn(const ontology::Build& build, const ontology::EvidenceIndex& index);
  absl::Status KeepReusedResults(const ontology::Build& build, const ontology::EvidenceIndex& index);

  const absl::Time before_;
  DeclarationSets& sets_;
  uint64_t sequence_ = 0;
  std::set<uint64_t> chosen_;                // places
  std::map<std::string, std::string> kept_;  // of those that were chosen: why, by name
  std::vector<uint64_t> unvisited_;          // builds that stay
  std::set<ontology::FilePlace> kept_files_;
  std::set<uint64_t> stamps_;  // of the kernels of builds without history that stay
  bool has_stamps_ = false;    // some build that is chosen may be reused by its revisions
};

}  // namespace kernelgraph::server
