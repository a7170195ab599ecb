// Which kernels the listed rows of files are of, without reading the files. For one thread.
#pragma once

#include <absl/container/node_hash_map.h>

#include "ontology/declarations/owners.h"
#include "ontology/evidence/index.h"

namespace kernelgraph::ontology {

class ListedOwners {
 public:
  // It borrows all.
  ListedOwners(const Declarations& declarations, const EvidenceIndex& index, RowOwners& owners)
      : declarations_(declarations), index_(index), owners_(owners) {}

  // Indexes into Declarations::kernels.
  std::span<const size_t> Of(const ListedRow& row) {
    return row.test != nullptr ? owners_.Of(*row.test) : declarations_.KernelsNamedByRow(row.kernel);
  }

  // Those of each of its rows.
  const std::vector<std::vector<size_t>>& OfChunk(uint64_t digest) {
    const auto [known, is_new] = by_chunk_.try_emplace(digest);
    for (const ListedRow& row : is_new ? index_.ChunkAt(digest) : std::span<const ListedRow>()) {
      const std::span<const size_t> kernels = Of(row);
      known->second.emplace_back(kernels.begin(), kernels.end());
    }
    return known->second;
  }

  // Those that have a row of the file on the host.
  const absl::flat_hash_set<size_t>& OfFile(const FileEntry& file, const std::string& host) {
    const auto [known, is_new] = by_series_.try_emplace({file.series, host});
    for (const Listing::Part& part : index_.ListingOf(file).parts) {
      if (!is_new || part.host != host) continue;
      for (const uint64_t chunk : part.chunks) {
        for (const std::vector<size_t>& kernels : OfChunk(chunk))
          known->second.insert(kernels.begin(), kernels.end());
      }
    }
    return known->second;
  }

 private:
  const Declarations& declarations_;
  const EvidenceIndex& index_;
  RowOwners& owners_;
  absl::node_hash_map<uint64_t, std::vector<std::vector<size_t>>> by_chunk_;
  absl::node_hash_map<std::pair<uint64_t, std::string>, absl::flat_hash_set<size_t>> by_series_;
};

}  // namespace kernelgraph::ontology
