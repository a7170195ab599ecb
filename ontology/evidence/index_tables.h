// The tables of the index, for the files that implement it. Each comment gives the group, and then the item.
#pragma once

#include "ontology/evidence/listing.h"
#include "ontology/evidence/records.h"
#include "ontology/evidence/tables.h"

namespace kernelgraph::ontology::index_tables {

inline constexpr Table<Totals> kTotals{'T'};
inline constexpr Table<Build> kBuilds{'B'};               // none; its place
inline constexpr Table<uint64_t> kPlaces{'P'};            // a build's name
inline constexpr Table<std::string> kShaNames{'N'};       // none; a name that is a sha or starts with one
inline constexpr Table<uint64_t> kTroubled{'!'};          // none; the place of a build with some trouble
inline constexpr Table<std::string> kBranchesByAge{'A'};  // a branch; the commit's time and the build's place
inline constexpr Table<std::string> kBranchesByUse{'U'};  // a branch; the sequence

inline constexpr Table<FileEntry> kFiles{'F'};       // its build's place; its ordinal
inline constexpr Table<FilePlace> kIds{'I'};         // its id
inline constexpr Table<FilePlace> kVersions{'V'};    // its name; its version
inline constexpr Table<FilePlace> kCopies{'C'};      // its run; its sequence and place
inline constexpr Table<FilePlace> kReceipts{'R'};    // a revision; its place
inline constexpr Table<FilePlace> kUnreadable{'?'};  // none; its place

inline constexpr Table<Listing> kListings{'L'};              // the series
inline constexpr Table<Chunk> kChunks{'K'};                  // its digest
inline constexpr Table<FilePlace> kSeries{'S'};              // the series; the file's place
inline constexpr Table<uint64_t> kResultSeries{'H'};         // a host; the series
inline constexpr Table<uint64_t> kReceiptSeries{'G'};        // likewise
inline constexpr Table<std::string> kHosts{'h'};             // none; a hash of its name
inline constexpr Table<std::vector<uint64_t>> kStamps{'s'};  // their key

// Those of a host's series that may have the latest of its rows.
struct LatestSeries {
  std::vector<uint64_t> series;
  size_t needed = 0;  // how many did when they were last thinned
};
inline constexpr Table<LatestSeries> kLatestSeries{'l'};  // the host; whether they are results or receipts

// Where a stretch of a series' files that were given one stamp ends. Each build repeats nearly all stamps,
// so to list the files themselves would take far more.
struct StretchEnd {
  uint64_t series = 0;
  FilePlace last;  // kOpenEnd if it may still be the newest of the series
};
inline constexpr FilePlace kOpenEnd{UINT64_MAX, 0};
inline constexpr Table<StretchEnd> kStretches{'E'};  // the stamp; the series and the end

inline constexpr Table<Commit> kCommits{'c'};            // none; its sha
inline constexpr Table<absl::Time> kOnMain{'M'};         // a sha; see ChangeOfMain::time
inline constexpr Table<ChangeOfMain> kMainChanges{'X'};  // none; the sequence and the sha
inline constexpr Table<bool> kSets{'D'};                 // a digest
inline constexpr Table<ContractSource> kContracts{'O'};  // none; the sequence and its key
inline constexpr Table<bool> kKnownContracts{'o'};       // its key

inline std::string ItemOf(FilePlace place) {
  return SortableBytes(place.build) + SortableBytes(place.ordinal);
}
inline std::string ItemOf(absl::Time time, uint64_t place) {
  return SortableBytes(std::max<int64_t>(absl::ToUnixSeconds(time), 0)) + SortableBytes(place);
}

}  // namespace kernelgraph::ontology::index_tables
