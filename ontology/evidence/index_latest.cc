// The part of an index that knows which series have a host's latest rows. Names come and go, so without it
// only a walk through all series could tell that there is no older name.
#include <algorithm>

#include "ontology/evidence/index.h"
#include "ontology/evidence/index_tables.h"

namespace kernelgraph::ontology {

namespace tables = index_tables;

namespace {

std::string ItemOfKind(bool of_results) { return of_results ? "results" : "receipts"; }

// Of all that decides which kernels take the row.
uint64_t HashOfIdentity(const ListedRow& row) {
  if (row.test == nullptr) return StableHash(row.kernel);
  const TestResult& test = *row.test;
  const uint64_t kind = (test.is_test ? 1 : 0) | (test.is_benchmark ? 2 : 0) | (test.is_module ? 4 : 0);
  return Combined(Combined(StableHash(test.name), StableHash(test.family)),
                  Combined(StableHash(test.spelling), kind));
}

// What a host's files have shown so far.
class Seen {
 public:
  // Whether the file adds to it.
  bool Take(const EvidenceIndex& index, const FileEntry& file, const std::string& host) {
    bool adds = false;
    for (const Listing::Part& part : index.ListingOf(file).parts) {
      if (part.host != host) continue;
      adds |= settings_.insert(part.setting).second;
      for (const uint64_t chunk : part.chunks) {
        if (!chunks_.insert(chunk).second) continue;
        for (const ListedRow& row : index.ChunkAt(chunk)) {
          uint8_t& aspects = aspects_[HashOfIdentity(row)];
          adds |= (row.aspects & ~aspects) != 0;
          aspects |= row.aspects;
        }
      }
    }
    return adds;
  }

 private:
  absl::flat_hash_set<uint64_t> settings_;
  absl::flat_hash_set<uint64_t> chunks_;
  absl::flat_hash_map<uint64_t, uint8_t> aspects_;
};

}  // namespace

FileEntries EvidenceIndex::LatestFiles(const std::string& host, bool only_receipts) const {
  std::vector<uint64_t> series;
  for (const bool of_results : {false, true}) {
    if (of_results && only_receipts) break;
    if (const auto latest = tables_.Get(tables::kLatestSeries, host, ItemOfKind(of_results)))
      series.insert(series.end(), latest->series.begin(), latest->series.end());
  }
  return NewestOfEach(series);
}

FileEntries EvidenceIndex::NewestOfEach(std::span<const uint64_t> series) const {
  FileEntries files;
  for (const uint64_t one : series) {
    VisitSeries(one, tables::kOpenEnd, [&](const FileEntry& file) {
      if (!file.is_retracted) files.push_back(&file);
      return file.is_retracted;
    });
  }
  std::ranges::sort(files, std::greater(), &FileEntry::place);
  return files;
}

void EvidenceIndex::NoteLatestSeries(const std::string& host, const FileEntry& added) {
  const bool of_results = added.given_host.has_value();
  const auto known = tables_.Get(tables::kLatestSeries, host, ItemOfKind(of_results));
  tables::LatestSeries latest = known == nullptr ? tables::LatestSeries() : *known;
  if (std::ranges::count(latest.series, added.series) > 0) return;
  latest.series.push_back(added.series);
  // So each file pays for reading about two listings, however many there are.
  constexpr size_t kSlack = 6;
  if (latest.series.size() >= 2 * latest.needed + kSlack)
    return ThinLatestSeries(host, of_results, latest.series);
  tables_.Put(tables::kLatestSeries, host, ItemOfKind(of_results), std::move(latest));
}

void EvidenceIndex::ThinLatestSeries(const std::string& host, bool of_results,
                                     std::span<const uint64_t> series) {
  memo_.Clear();
  tables::LatestSeries latest;
  Seen seen;
  for (const FileEntry* file : NewestOfEach(series)) {
    if (seen.Take(Copy(), *file, host)) latest.series.push_back(file->series);
  }
  latest.needed = latest.series.size();
  tables_.Put(tables::kLatestSeries, host, ItemOfKind(of_results), std::move(latest));
}

void EvidenceIndex::FindLatestSeriesAgain(const std::string& host, bool of_results) {
  std::vector<uint64_t> series;
  for (const auto& one : tables_.All(of_results ? tables::kResultSeries : tables::kReceiptSeries, host))
    series.push_back(*one);
  ThinLatestSeries(host, of_results, series);
}

}  // namespace kernelgraph::ontology
