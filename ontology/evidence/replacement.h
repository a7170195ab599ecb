// Which results of earlier builds still say something. A result is replaced by one of a later build with the
// same name and outcome, from the same host, device and drivers; so a failure is never replaced by a pass. A
// time is replaced only once ten later builds have one, since timing goes by the majority of runs.
//
// This keeps the rows that a gate reads in step with a project's tests, and not with its builds.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <functional>
#include <span>

#include "ontology/evidence/evidence.h"

namespace kernelgraph::ontology {

inline constexpr size_t kBuildsThatTime = 10;

// It is shown result files, build by build from the newest, and goes by their listings alone. For one thread.
//
// Where a file counts only for some kernels, each kernel is a lane, and a row replaces only those of its
// lane.
class Replacements {
 public:
  // Those of each row of a chunk.
  using LanesOfRows = std::function<const std::vector<std::vector<size_t>>&(uint64_t chunk)>;
  using CountsFor = absl::FunctionRef<bool(size_t lane)>;

  // What is left of a file.
  struct Rest {
    FilePart part;
    std::vector<const ListedRow*> rows;  // none if all are replaced
  };

  // It borrows the index. Without `lanes_of`, all rows are of one lane.
  explicit Replacements(const EvidenceIndex& index, LanesOfRows lanes_of = {})
      : index_(index), lanes_of_(std::move(lanes_of)) {}

  // Of the first build, whose rows all stay. Most often the others have the same chunks, and so single rows
  // are looked at only once that is not so.
  void TakeOwn(
      const FileEntry& file, CountsFor counts_for = [](size_t /*lane*/) { return true; });
  Rest Take(
      const FileEntry& file, CountsFor counts_for = [](size_t /*lane*/) { return true; });

 private:
  // All rows of one name in a chunk. They stay or go together, since a blemish spoils the others.
  struct Case {
    std::span<const ListedRow> rows;
    uint64_t name = 0;
    uint64_t outcome = 0;
    bool has_time = false;
    bool passed = true;
  };
  struct Lane {
    size_t lane = 0;
    bool has_time = false;
    bool has_others = false;
    std::vector<const Case*> cases;
  };
  struct SortedChunk {
    std::vector<Case> cases;
    std::vector<Lane> lanes;
  };
  struct Sightings {
    uint32_t builds = 0;
    uint32_t last_build = 0;
  };

  // A lane of a chunk that too few later builds have, with the keys of its file's setting.
  struct NewLane {
    const Lane* lane = nullptr;
    const FileEntry* file = nullptr;
    uint64_t of_passes = 0;
    uint64_t of_others = 0;
  };

  std::vector<NewLane> NewLanes(const FileEntry& file, CountsFor counts_for);
  void SeeCases(const NewLane& lane, std::vector<const Case*>& kept);
  const SortedChunk& Sorted(uint64_t chunk);
  // Whether too few later builds have had it to replace it.
  bool See(uint64_t key, bool has_time, const FileEntry& file);
  void NameRows(std::vector<const Case*> kept, Rest& rest);

  const EvidenceIndex& index_;
  const LanesOfRows lanes_of_;
  absl::flat_hash_map<uint64_t, std::unique_ptr<SortedChunk>> chunks_;
  absl::flat_hash_map<uint64_t, Sightings> seen_;
  std::vector<NewLane> put_off_;  // of the first build, without times
};

}  // namespace kernelgraph::ontology
