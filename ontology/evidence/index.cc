#include "ontology/evidence/index.h"

#include <algorithm>

#include "base/status.h"
#include "base/strings.h"
#include "kernels/contract/contract_revision.h"
#include "ontology/evidence/build_name.h"
#include "ontology/evidence/index_tables.h"

namespace kernelgraph::ontology {

namespace tables = index_tables;

uint64_t KeyOfRevision(std::string_view revision) {
  return kernels::ParseRevision(revision).value_or(StableHash(revision));
}

int BranchTier::RankOf(const Build& build, std::string_view name) {
  int rank = 0;
  for (const Branch& branch : build.branches) {
    if (name.empty()) {
      if (branch.is_main()) rank = std::max(rank, branch.kind == Branch::Kind::kShownMain ? 2 : 1);
    } else if (AsciiLower(branch.name) == name) {
      rank = std::max(rank, branch.is_main() ? 2 : 1);
    }
  }
  return rank;
}

std::string BranchTier::Key() const { return fmt::format("{}{:d}{}", rank, is_gated, name); }

EvidenceIndex::Memo& EvidenceIndex::Memo::operator=(const Memo& other) {
  if (this != &other) Clear();
  return *this;
}

void EvidenceIndex::Memo::Clear() { values = {}; }

template <typename Key, typename Value, typename Load>
const Value* EvidenceIndex::Remembered(Memo::Of<Key, Value>& known, const std::type_identity_t<Key>& key,
                                       const Load& load) const {
  {
    const absl::MutexLock lock(&memo_.mutex);
    if (const auto* found = FindOrNull(known, key)) return found->get();
  }
  std::shared_ptr<const Value> loaded = load();
  const absl::MutexLock lock(&memo_.mutex);
  return known.try_emplace(key, std::move(loaded)).first->second.get();
}

template <typename Value>
const Value& EvidenceIndex::Required(const Value* found) const {
  static const Value kNone{};
  if (found != nullptr) return *found;
  Fail(absl::DataLossError("the log's index lacks a record; restore the log from a backup"));
  return kNone;
}

EvidenceIndex EvidenceIndex::WithOwnStatus() const {
  EvidenceIndex copy = *this;
  copy.tables_ = tables_.WithOwnStatus();
  return copy;
}

Totals EvidenceIndex::totals() const {
  const auto totals = tables_.Get(tables::kTotals, "");
  return totals == nullptr ? Totals() : *totals;
}

const Build* EvidenceIndex::BuildCalled(std::string_view name) const {
  if (name.empty()) return nullptr;
  const uint64_t* place =
      Remembered(memo_.values.places, std::string(name), [&] { return tables_.Get(tables::kPlaces, name); });
  return place == nullptr ? nullptr : &Required(BuildAt(*place));
}

const Build* EvidenceIndex::BuildAt(uint64_t place) const {
  if (place == 0) return nullptr;
  return Remembered(memo_.values.builds, place,
                    [&] { return tables_.Get(tables::kBuilds, "", SortableBytes(place)); });
}

const Commit* EvidenceIndex::FindCommit(std::string_view sha) const {
  const std::string key(sha);
  return Remembered(memo_.values.commits, key, [&] { return tables_.Get(tables::kCommits, "", key); });
}

const Build& EvidenceIndex::BuildOf(const FileHeader& file) const {
  static const Build kOfLedgers;
  return file.build.empty() ? kOfLedgers : Required(BuildCalled(file.build));
}

bool EvidenceIndex::IsOnMain(std::string_view sha) const {
  return tables_.Get(tables::kOnMain, sha) != nullptr;
}

void EvidenceIndex::VisitBuilds(Order order, absl::FunctionRef<bool(const Build&)> visit,
                                uint64_t first) const {
  const bool is_up = order == Order::kUp;
  tables_.Scan(
      tables::kBuilds, "", order,
      is_up || first > 0 ? SortableBytes(is_up ? first : first + 1) : kAfterAllItems,
      [&](const std::string& /*item*/, const auto& build) { return build->place == 0 || visit(*build); });
}

void EvidenceIndex::VisitCommits(absl::FunctionRef<void(const Commit&)> visit) const {
  for (const auto& commit : tables_.All(tables::kCommits, "")) visit(*commit);
}

std::vector<std::string> EvidenceIndex::BuildsStartingWith(const std::string& prefix, size_t limit) const {
  std::vector<std::string> names;
  tables_.Scan(tables::kShaNames, "", Order::kUp, prefix, [&](const std::string& item, const auto& name) {
    if (item.starts_with(prefix)) names.push_back(*name);
    return item.starts_with(prefix) && names.size() < limit;
  });
  return names;
}

absl::StatusOr<std::string> EvidenceIndex::ResolveBuild(std::string_view wanted) const {
  std::string name = NormalBuild(wanted);
  if (name.empty()) return InvalidArgument("the build is blank; is the variable that should hold it set?");
  if (IsFullSha(name) || IsScratch(name) || BuildCalled(name) != nullptr) return name;
  // As in git. A shorter prefix, such as a CI run's number, would match some sha by chance.
  constexpr size_t kShortestPrefix = 4;
  constexpr size_t kMostSearched = 10'000;
  const std::string sha = name.substr(0, name.find('+'));
  std::vector<std::string> matches;
  if (sha.size() >= kShortestPrefix && IsHex(sha)) matches = BuildsStartingWith(sha, kMostSearched);
  // A scratch build never speaks for its commit.
  std::erase_if(matches, [&](const std::string& each) {
    return IsScratch(each) ? Abbreviated(each) != name : sha != name;
  });
  const Build* newest = NewestBuild();
  KG_RETURN_IF_ERROR(status());
  if (matches.size() == 1) return matches.front();
  if (matches.size() > 1)
    return InvalidArgument("the build {} fits several: {}", Quoted(name), ListOf(matches));
  return InvalidArgument("no known build is called {}; store its results first, or give its full sha{}",
                         Quoted(name),
                         newest == nullptr ? "" : fmt::format(" (the newest is {})", newest->name));
}

void EvidenceIndex::VisitByAge(const BranchTier& tier, const Build* newer,
                               absl::FunctionRef<bool(const Build&)> visit) const {
  tables_.Scan(
      tables::kBranchesByAge, tier.Key(), Order::kDown,
      newer == nullptr ? kAfterAllItems : tables::ItemOf(newer->commit->time, newer->place),
      [&](const std::string& /*item*/, const auto& name) { return visit(Required(BuildCalled(*name))); });
}

void EvidenceIndex::VisitByUse(const BranchTier& tier, absl::FunctionRef<bool(const Build&)> visit) const {
  tables_.Scan(
      tables::kBranchesByUse, tier.Key(), Order::kDown, kAfterAllItems,
      [&](const std::string& /*item*/, const auto& name) { return visit(Required(BuildCalled(*name))); });
}

std::vector<const Build*> EvidenceIndex::TroubledBuilds() const {
  std::vector<const Build*> builds;
  tables_.Scan(tables::kTroubled, "", Order::kDown, kAfterAllItems,
               [&](const std::string& /*item*/, const auto& place) {
                 builds.push_back(&Required(BuildAt(*place)));
                 return true;
               });
  return builds;
}

bool EvidenceIndex::AllChangesOfMain(uint64_t after,
                                     absl::FunctionRef<bool(const ChangeOfMain&)> fits) const {
  bool all_fit = true;
  tables_.Scan(tables::kMainChanges, "", Order::kUp, SortableBytes(after + 1),
               [&](const std::string& /*item*/, const auto& change) { return all_fit = fits(*change); });
  return all_fit;
}

BuildDeclarations EvidenceIndex::DeclarationsOf(std::string_view build) const {
  const Build* known = BuildCalled(build);
  return known != nullptr && known->declarations.are_its_own() ? known->declarations : totals().current;
}

bool EvidenceIndex::HasSet(std::string_view digest) const {
  const auto is_bound = tables_.Get(tables::kSets, digest);
  return is_bound != nullptr && *is_bound;
}

std::vector<ContractSource> EvidenceIndex::ContractSources() const {
  std::vector<ContractSource> sources;
  for (const auto& source : tables_.All(tables::kContracts, "")) sources.push_back(*source);
  return sources;
}

const FileEntries& EvidenceIndex::FilesOf(std::string_view build) const {
  return *Remembered(memo_.values.files_of_builds, std::string(build), [&] {
    auto files = std::make_shared<FileEntries>(AllFilesOf(build));
    std::erase_if(*files, [](const FileEntry* file) { return file->is_retracted; });
    return files;
  });
}

FileEntries EvidenceIndex::AllFilesOf(std::string_view build) const {
  FileEntries files;
  const Build* known = BuildCalled(build);
  if (known == nullptr && !build.empty()) return files;
  for (const auto& file : tables_.All(tables::kFiles, SortableBytes(known == nullptr ? 0 : known->place)))
    files.push_back(Remembered(memo_.values.files, file->place, [&] { return file; }));
  // The file that is lost may be the one with the failure.
  if (known != nullptr && files.size() != known->files_ever) Required<FileEntry>(nullptr);
  return files;
}

const FileEntry* EvidenceIndex::Find(std::string_view id) const {
  const auto place = tables_.Get(tables::kIds, id);
  return place == nullptr ? nullptr : FileAt(*place);
}

const FileEntry* EvidenceIndex::FileAt(FilePlace place) const {
  return &Required(Remembered(memo_.values.files, place, [&] {
    return tables_.Get(tables::kFiles, SortableBytes(place.build), SortableBytes(place.ordinal));
  }));
}

FileEntries EvidenceIndex::VersionsOf(std::string_view name, const std::string& prefix, size_t limit) const {
  FileEntries files;
  tables_.Scan(tables::kVersions, name, Order::kUp, prefix, [&](const std::string& item, const auto& place) {
    if (item.starts_with(prefix)) files.push_back(FileAt(*place));
    return item.starts_with(prefix) && files.size() < limit;
  });
  return files;
}

std::shared_ptr<const EvidenceFile> EvidenceIndex::RowsOf(const FileEntry& file) const {
  const auto* rows = rows_ == nullptr ? nullptr : FindOrNull(*rows_, file.place);
  return rows == nullptr ? nullptr : *rows;
}

FileEntries EvidenceIndex::LiveFilesAt(std::span<const std::shared_ptr<const FilePlace>> places) const {
  FileEntries files;
  for (const auto& place : places) {
    if (const FileEntry* file = FileAt(*place); !file->is_retracted) files.push_back(file);
  }
  return files;
}

FileEntries EvidenceIndex::ReceiptsAt(uint64_t revision) const {
  return LiveFilesAt(tables_.All(tables::kReceipts, SortableBytes(revision)));
}

const FileEntries& EvidenceIndex::CopiesOf(const FileHeader& file) const {
  return *Remembered(memo_.values.copies, {file.run, file.build}, [&] {
    auto copies = std::make_shared<FileEntries>();
    if (!file.given_host || file.run == RunId::kUnknown) return copies;
    // A file without dates or times may be the same in every build.
    constexpr size_t kAtEachEnd = 8;
    const auto take = [&](Order order) {
      const size_t before = copies->size();
      tables_.Scan(tables::kCopies, SortableBytes(static_cast<uint64_t>(file.run)), order,
                   order == Order::kUp ? "" : kAfterAllItems,
                   [&](const std::string& /*item*/, const auto& place) {
                     if (const FileEntry* copy = FileAt(*place); !copy->is_retracted) copies->push_back(copy);
                     return copies->size() < before + kAtEachEnd;
                   });
    };
    take(Order::kUp);
    if (copies->size() < kAtEachEnd) return copies;
    take(Order::kDown);
    std::ranges::copy_if(FilesOf(file.build), std::back_inserter(*copies),
                         [&](const FileEntry* own) { return own->run == file.run && own->given_host; });
    std::ranges::sort(*copies, {},
                      [](const FileEntry* copy) { return std::pair(copy->address.sequence, copy->place); });
    copies->erase(std::ranges::unique(*copies).begin(), copies->end());
    return copies;
  });
}

FileEntries EvidenceIndex::UnreadableFiles() const {
  return LiveFilesAt(tables_.All(tables::kUnreadable, ""));
}

std::vector<std::string> EvidenceIndex::Hosts() const {
  std::vector<std::string> hosts;
  for (const auto& host : tables_.All(tables::kHosts, "")) hosts.push_back(*host);
  std::ranges::sort(hosts);
  return hosts;
}

bool EvidenceIndex::IsOlderThanItsCommit(const FileHeader& file, const std::optional<absl::Time>& ran) const {
  if (!ran) return false;
  const Commit* commit = FindCommit(IsScratch(file.build) ? CommitOfScratch(file.build) : file.build);
  return commit != nullptr && *ran < commit->time - absl::Hours(24);
}

const Listing& EvidenceIndex::ListingOf(const FileEntry& file) const {
  static const Listing kNone;
  if (file.series == 0) return kNone;
  return Required(Remembered(memo_.values.listings, file.series,
                             [&] { return tables_.Get(tables::kListings, SortableBytes(file.series)); }));
}

const Chunk& EvidenceIndex::ChunkAt(uint64_t digest) const {
  return Required(Remembered(memo_.values.chunks, digest,
                             [&] { return tables_.Get(tables::kChunks, SortableBytes(digest)); }));
}

const std::vector<FilePlace>& EvidenceIndex::SeriesBefore(uint64_t series, FilePlace before) const {
  return *Remembered(memo_.values.series, {series, before}, [&] {
    constexpr size_t kFew = 12;
    auto places = std::make_shared<std::vector<FilePlace>>();
    tables_.Scan(tables::kSeries, SortableBytes(series), Order::kDown, tables::ItemOf(before),
                 [&](const std::string& /*item*/, const auto& place) {
                   places->push_back(*place);
                   return places->size() < kFew;
                 });
    return places;
  });
}

void EvidenceIndex::VisitSeries(uint64_t series, FilePlace last,
                                absl::FunctionRef<bool(const FileEntry&)> visit) const {
  for (FilePlace before{last.build, last.ordinal + 1};;) {
    const std::vector<FilePlace>& places = SeriesBefore(series, before);
    if (places.empty() ||
        !std::ranges::all_of(places, [&](FilePlace place) { return visit(*FileAt(place)); }))
      return;
    before = places.back();
  }
}

void EvidenceIndex::VisitStamped(uint64_t stamp, absl::FunctionRef<bool(const FileEntry&)> visit) const {
  uint64_t series = 0;
  // Of the series: all from here on have been seen, or are not wanted.
  FilePlace done;
  auto ends = tables_.All(tables::kStretches, SortableBytes(stamp));
  std::ranges::reverse(ends);
  for (const auto& end : ends) {
    if (std::exchange(series, end->series) != end->series) done = {UINT64_MAX, UINT64_MAX};
    if (end->last >= done) continue;
    VisitSeries(series, end->last, [&](const FileEntry& file) {
      done = file.place;
      if (!HasStamp(file, stamp)) return false;
      if (file.is_retracted || visit(file)) return true;
      done = {};
      return false;
    });
  }
}

const std::vector<uint64_t>& EvidenceIndex::StampsOf(const FileEntry& file) const {
  static const std::vector<uint64_t> kNone;
  if (file.stamps == 0) return kNone;
  return Required(Remembered(memo_.values.stamps, file.stamps,
                             [&] { return tables_.Get(tables::kStamps, SortableBytes(file.stamps)); }));
}

bool EvidenceIndex::HasStamp(const FileEntry& file, uint64_t stamp) const {
  return std::ranges::binary_search(StampsOf(file), stamp);
}

}  // namespace kernelgraph::ontology
