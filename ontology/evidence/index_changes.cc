// The calls that change an index. Each may have looked things up, so it ends by clearing the memo.
#include <algorithm>

#include "base/parallel.h"
#include "base/strings.h"
#include "ontology/evidence/build_name.h"
#include "ontology/evidence/copy_on_write.h"
#include "ontology/evidence/index.h"
#include "ontology/evidence/index_tables.h"

namespace kernelgraph::ontology {

namespace tables = index_tables;

namespace {

FileEntry EntryOf(const EvidenceFile& file, FileAddress address) {
  const Observations& observations = file.observations();
  std::set<Site> sites;
  for (const auto& origin : observations.origins) {
    sites.insert({origin->host, origin->environment, origin->machine, origin->device_index,
                  origin->sha == file.build});
  }
  FileEntry entry{file, {std::move(address), {}, observations.rows.size(), {sites.begin(), sites.end()}}};
  entry.has_revisions = !observations.revisions.empty();
  entry.ran = observations.ran;
  if (file.rejection() != nullptr) entry.rejected = *file.rejection();
  for (const Observation& row : observations.rows) {
    entry.has_times |= row.SpeaksToTiming();
    entry.has_failure |= row.test != nullptr && row.test->status >= TestStatus::kRetried;
  }
  return entry;
}

void CountIn(const FileEntry& file, Build::Contents& contents) {
  ++contents.files;
  contents.rejected_files += file.rejected ? 1 : 0;
  contents.rows += file.rows;
  for (const Site& site : file.sites) contents.hosts.insert(site.host);
}

}  // namespace

void EvidenceIndex::BeginEntry(uint64_t sequence, absl::Time time, bool is_of_format_3) {
  entry_ = {sequence, time, is_of_format_3};
}

void EvidenceIndex::ChangeTotals(absl::FunctionRef<void(Totals&)> change) {
  Totals changed = totals();
  change(changed);
  tables_.Put(tables::kTotals, "", "", std::move(changed));
}

void EvidenceIndex::AddBuild(const std::string& name) {
  if (name.empty() || tables_.Get(tables::kPlaces, name) != nullptr) return;
  Build build{name};
  ChangeTotals([&](Totals& totals) { build.place = ++totals.builds; });
  tables_.Put(tables::kPlaces, name, "", build.place);
  // A database takes no long keys, and no sha is that long.
  constexpr size_t kLongest = 256;
  if (name.size() <= kLongest && (IsHex(name) || IsScratch(name)))
    tables_.Put(tables::kShaNames, "", name, name);
  Store(std::move(build));
}

Build EvidenceIndex::Open(const std::string& name) {
  AddBuild(name);
  const auto place = tables_.Get(tables::kPlaces, name);
  const auto build = tables_.Get(tables::kBuilds, "", SortableBytes(place == nullptr ? 0 : *place));
  return build == nullptr ? Build() : *build;
}

void EvidenceIndex::Store(Build build, bool settles) {
  if (settles) {
    build.settled = entry_.sequence;
    NoteChangeOfMain(build.name);
  }
  const std::string item = SortableBytes(build.place);
  tables_.Put(tables::kBuilds, "", item, std::move(build));
  memo_.Clear();
}

void EvidenceIndex::Add(std::span<const NewFile> files) {
  std::vector<ListedFile> listed(files.size());
  std::vector<FileEntry> entries(files.size());
  ParallelFor(files.size(), [&](size_t i) {
    listed[i] = ListRows(*files[i].file);
    entries[i] = EntryOf(*files[i].file, files[i].address);
  });
  // In memory a lookup costs little, so the chunks of all files are made at once, on all cores.
  if (!tables_.is_stored()) AddChunks(listed);
  for (size_t i = 0; i < files.size(); ++i) AddOne(files[i].file, listed[i], std::move(entries[i]));
}

void EvidenceIndex::AddChunks(std::span<const ListedFile> files) {
  absl::flat_hash_set<uint64_t> seen;
  std::vector<const ListedFile::Rows*> fresh;
  for (const ListedFile& file : files) {
    for (const ListedFile::Rows& chunk : file.chunks) {
      if (seen.insert(chunk.digest).second &&
          tables_.Get(tables::kChunks, SortableBytes(chunk.digest)) == nullptr)
        fresh.push_back(&chunk);
    }
  }
  std::vector<Chunk> chunks(fresh.size());
  ParallelFor(fresh.size(), [&](size_t i) { chunks[i] = ChunkOf(fresh[i]->rows); });
  for (size_t i = 0; i < fresh.size(); ++i)
    tables_.Put(tables::kChunks, SortableBytes(fresh[i]->digest), "", std::move(chunks[i]));
}

void EvidenceIndex::AddOne(const std::shared_ptr<const EvidenceFile>& file, const ListedFile& listed,
                           FileEntry entry) {
  Build build = Open(file->build);
  entry.place = {build.place, build.files_ever++};
  const std::string item = tables::ItemOf(entry.place);
  if (file->given_host && file->run != RunId::kUnknown) {
    entry.may_be_left_over = !file->observations().placement.changed_since.empty() ||
                             (!file->observations().may_repeat && !CopiesOf(*file).empty());
    tables_.Put(tables::kCopies, SortableBytes(static_cast<uint64_t>(file->run)),
                SortableBytes(entry.address.sequence) + item, entry.place);
  }
  if (!file->given_host) {
    for (const std::string& revision : file->observations().revisions)
      tables_.Put(tables::kReceipts, SortableBytes(KeyOfRevision(revision)), item, entry.place);
  }
  AddToSeries(*file, listed, build.commit != nullptr, entry);
  if (entry.rejected && entry.rejected->was_stored) tables_.Put(tables::kUnreadable, "", item, entry.place);
  if (entry.IsTrouble()) tables_.Put(tables::kTroubled, "", SortableBytes(build.place), build.place);
  tables_.Put(tables::kIds, entry.id, "", entry.place);
  tables_.Put(tables::kVersions, entry.name, entry.address.version, entry.place);
  tables_.Put(tables::kFiles, SortableBytes(build.place), SortableBytes(entry.place.ordinal), entry);
  ChangeTotals([&](Totals& totals) {
    totals.rows += entry.rows;
    totals.has_results |= entry.given_host && entry.run != RunId::kUnknown;
  });
  for (const Listing::Part& part : listed.listing.parts) NoteLatestSeries(part.host, entry);
  if (!tables_.is_stored()) Writable(rows_)[entry.place] = file;
  CountIn(entry, build.contents);
  Store(Touched(std::move(build)));
}

void EvidenceIndex::AddToSeries(const EvidenceFile& file, const ListedFile& listed, bool has_history,
                                FileEntry& entry) {
  const Listing& listing = listed.listing;
  if (listing.parts.empty()) return;
  const uint64_t kind = (file.given_host ? 1 : 0) | (has_history ? 2 : 0) | (entry.may_be_left_over ? 4 : 0);
  entry.series = Combined(StableHash(wire::Encode(listing)), kind) | 1;
  const std::string series = SortableBytes(entry.series);
  if (tables_.Get(tables::kListings, series) == nullptr) {
    AddChunks({&listed, 1});
    for (const Listing::Part& part : listing.parts) {
      tables_.Put(file.given_host ? tables::kResultSeries : tables::kReceiptSeries, part.host, series,
                  entry.series);
      const std::string host = SortableBytes(StableHash(part.host));
      if (tables_.Get(tables::kHosts, "", host) == nullptr) tables_.Put(tables::kHosts, "", host, part.host);
    }
    tables_.Put(tables::kListings, series, "", listing);
  }
  // With history, the checkouts tell what a result file measured.
  if (file.given_host && !has_history) {
    std::vector<uint64_t> stamps;
    for (const auto& [kernel, revision] : file.observations().placement.revisions)
      stamps.push_back(KeyOfStamp(kernel, revision));
    std::ranges::sort(stamps);
    if (!stamps.empty()) entry.stamps = StableHash(wire::Encode(stamps)) | 1;
    if (entry.stamps != 0 && tables_.Get(tables::kStamps, SortableBytes(entry.stamps)) == nullptr)
      tables_.Put(tables::kStamps, SortableBytes(entry.stamps), "", std::move(stamps));
    MarkStretches(entry);
  }
  tables_.Put(tables::kSeries, series, tables::ItemOf(entry.place), entry.place);
}

// A mark that a later file outdates stays, and still leads to files with its stamp.
void EvidenceIndex::MarkStretches(const FileEntry& entry) {
  const auto neighbour = [&](Order order) {
    const FileEntry* found = nullptr;
    tables_.Scan(tables::kSeries, SortableBytes(entry.series), order, tables::ItemOf(entry.place),
                 [&](const std::string& /*item*/, const auto& place) {
                   found = FileAt(*place);
                   return false;
                 });
    return found;
  };
  const auto mark = [&](const FileEntry& file, const FileEntry* other, FilePlace last) {
    for (const uint64_t stamp : StampsOf(file)) {
      if (other != nullptr && HasStamp(*other, stamp)) continue;
      tables_.Put(tables::kStretches, SortableBytes(stamp),
                  SortableBytes(entry.series) + tables::ItemOf(last), {entry.series, last});
    }
  };
  const FileEntry* before = neighbour(Order::kDown);
  const FileEntry* after = neighbour(Order::kUp);
  if (before != nullptr) mark(*before, &entry, before->place);
  mark(entry, after != nullptr ? after : before, after != nullptr ? entry.place : tables::kOpenEnd);
}

Build EvidenceIndex::Touched(Build build) const {
  build.sequence = entry_.sequence;
  build.time = entry_.time;
  build.is_of_format_3 = entry_.is_of_format_3;
  return build;
}

void EvidenceIndex::Bind(const std::string& build, const std::string& set, bool is_whole_checkout,
                         const std::string& rules) {
  if (!HasSet(set)) tables_.Put(tables::kSets, set, "", true);
  ChangeTotals([&](Totals& totals) {
    if (build.empty()) {
      totals.current = {set, DeclarationOrigin::kProjectDefault};
    } else if (totals.current.origin == DeclarationOrigin::kLatestUpload && !totals.has_main) {
      totals.current.set = set;
    }
  });
  if (build.empty()) return;
  Build bound = Open(build);
  const DeclarationOrigin origin =
      is_whole_checkout ? DeclarationOrigin::kCheckout : DeclarationOrigin::kPartialUpload;
  bound.declarations = {set, std::max(bound.declarations.origin, origin), rules};
  bound.is_pruned &= !is_whole_checkout;
  Store(Touched(std::move(bound)));
}

void EvidenceIndex::UseLocalFiles(const std::string& set) {
  ChangeTotals([&](Totals& totals) { totals.current = {set, DeclarationOrigin::kLocalFiles}; });
}

void EvidenceIndex::AddContractSource(const ContractSource& source) {
  const std::string key = source.digest + SortableBytes(StableHash(source.name));
  if (tables_.Get(tables::kKnownContracts, key) != nullptr) return;
  tables_.Put(tables::kKnownContracts, key, "", true);
  tables_.Put(tables::kContracts, "", SortableBytes(entry_.sequence) + key, source);
}

void EvidenceIndex::Retract(std::span<const FileId> ids, bool is_pruned) {
  std::map<std::string, size_t> counts;                      // by build
  std::set<std::pair<std::string, bool>> lost_latest_files;  // hosts, and whether of results
  for (const FileId& id : ids) {
    const FileEntry* found = Find(id);
    if (found == nullptr || found->is_pruned || (found->is_retracted && !is_pruned)) continue;
    for (const Listing::Part& part : ListingOf(*found).parts) {
      if (std::ranges::count(LatestFiles(part.host), found) > 0)
        lost_latest_files.emplace(part.host, found->given_host.has_value());
    }
    // It keeps its stamps, since they hold a stretch together.
    FileEntry gone = *found;
    const bool was_live = !std::exchange(gone.is_retracted, true);
    gone.is_pruned = is_pruned;
    const size_t rows = std::exchange(gone.rows, 0);
    gone.sites.clear();
    if (was_live && !gone.given_host && gone.has_revisions) {
      tables_.Put(tables::kMainChanges, "", SortableBytes(entry_.sequence) + tables::ItemOf(gone.place),
                  {.receipt = gone.address.sequence});
    }
    const size_t counted = was_live && !is_pruned && !(gone.rejected && gone.rejected->was_lost) ? 1 : 0;
    counts[gone.build] += counted;
    ChangeTotals([&](Totals& totals) {
      totals.rows -= rows;
      totals.retracted_files += gone.build.empty() ? 0 : counted;
    });
    tables_.Put(tables::kFiles, SortableBytes(gone.place.build), SortableBytes(gone.place.ordinal), gone);
    memo_.Clear();
  }
  for (const auto& [host, of_results] : lost_latest_files) FindLatestSeriesAgain(host, of_results);
  for (const auto& [name, count] : counts) {
    Build build = Open(name);
    build.retracted_files += count;
    build.contents = {};
    for (const FileEntry* file : FilesOf(name)) CountIn(*file, build.contents);
    Store(std::move(build));
  }
}

void EvidenceIndex::Prune(const std::string& build) {
  Build pruned = Open(build);
  pruned.declarations = {};
  pruned.commit = nullptr;
  pruned.branches.clear();
  pruned.gate = nullptr;
  pruned.is_pruned = true;
  Store(std::move(pruned));
}

void EvidenceIndex::NoteChangeOfMain(const std::string& sha) {
  if (const auto time = tables_.Get(tables::kOnMain, sha))
    tables_.Put(tables::kMainChanges, "", SortableBytes(entry_.sequence) + sha, {sha, *time});
}

void EvidenceIndex::AddCommit(Commit commit) {
  if (tables_.Get(tables::kCommits, "", commit.sha) != nullptr) return;
  const std::string sha = commit.sha;
  tables_.Put(tables::kCommits, "", sha, std::move(commit));
  ChangeTotals([](Totals& totals) { ++totals.commits; });
  if (const auto time = tables_.Get(tables::kOnMain, sha)) MarkOnMain(sha, *time);
  memo_.Clear();
}

// With its first-parent ancestors, up to one that is marked already.
void EvidenceIndex::MarkOnMain(std::string sha, absl::Time time) {
  while (true) {
    const auto commit = tables_.Get(tables::kCommits, "", sha);
    if (commit != nullptr) time = std::min(time, commit->time);
    tables_.Put(tables::kOnMain, sha, "", time);
    // One that is not known yet changes nothing until it is.
    if (commit == nullptr) return;
    NoteChangeOfMain(sha);
    if (commit->parents.empty() || IsOnMain(commit->parents.front())) return;
    sha = commit->parents.front();
  }
}

void EvidenceIndex::FollowBranches(const Build& build) {
  if (build.commit == nullptr) return;
  std::set<std::string> names = {""};
  for (const Branch& branch : build.branches) names.insert(AsciiLower(branch.name));
  for (const std::string& name : names) {
    const int rank = BranchTier::RankOf(build, name);
    // The tier of those that are not gated has all, for those who do not care.
    for (const bool is_gated : {false, true}) {
      if (rank == 0 || (is_gated && build.gate == nullptr)) continue;
      const std::string tier = BranchTier{name, rank, is_gated}.Key();
      const std::string age = tables::ItemOf(build.commit->time, build.place);
      const bool is_new = tables_.Get(tables::kBranchesByAge, tier, age) == nullptr;
      if (is_new) tables_.Put(tables::kBranchesByAge, tier, age, build.name);
      if (is_new || is_gated)
        tables_.Put(tables::kBranchesByUse, tier, SortableBytes(entry_.sequence) + age, build.name);
    }
  }
  if (!build.IsMain()) return;
  const bool is_new = !IsOnMain(build.name);
  if (is_new) MarkOnMain(build.name, build.commit->time);
  // Once a project has a main branch, its current declarations are those that main sent last.
  if (totals().has_main &&
      (!is_new || std::ranges::count(build.branches, Branch::Kind::kShownMain, &Branch::kind) == 0))
    return;
  ChangeTotals([&](Totals& totals) {
    totals.has_main = true;
    totals.current = {build.declarations.set};
  });
}

void EvidenceIndex::Place(const std::string& build, const Branch& branch) {
  auto commit =
      tables_.Get(tables::kCommits, "", IsScratch(build) ? std::string(CommitOfScratch(build)) : build);
  if (commit == nullptr) return;
  Build placed = Open(build);
  placed.commit = std::move(commit);
  if (!IsScratch(build) && std::ranges::count(placed.branches, branch) == 0) {
    placed.branches.push_back(branch);
    FollowBranches(placed);
  }
  Store(Touched(std::move(placed)));
}

void EvidenceIndex::Record(const std::string& build, RecordedGate gate) {
  Build gated = Open(build);
  const bool was_main = gated.IsMain();
  const bool repeats = gated.gate != nullptr && gated.gate->verdict == gate.verdict;
  for (Branch& branch : gated.branches) branch.awaits_acceptance &= !gate.flags.accept_changes;
  ChangeTotals([&](Totals& totals) { totals.last_gate = gate.sequence; });
  gated.gate = std::make_shared<RecordedGate>(std::move(gate));
  FollowBranches(gated);
  const bool settles = !repeats || was_main != gated.IsMain();
  Store(Touched(std::move(gated)), settles);
}

void EvidenceIndex::SetLocalChanges(const std::string& build, LocalChanges changes) {
  Build changed = Open(build);
  changed.local_changes = std::make_shared<LocalChanges>(std::move(changes));
  Store(std::move(changed));
}

}  // namespace kernelgraph::ontology
