// The tables of a project: its builds, its commits, and an entry for each file that it was given. They tell
// which files a question needs, and each lookup costs the same however old the project is.
//
// On files they lie in memory. With a log they lie in its database, and a lookup may fail: it then finds
// nothing, so no answer may be used unless status() is OK afterwards.
//
// What a lookup points to lives until the value is changed or gone, so each question takes a copy of its own.
// Copies are cheap. A const value is safe to share between threads.
#pragma once

#include <absl/status/statusor.h>

#include <span>

#include "ontology/evidence/listing.h"
#include "ontology/evidence/records.h"
#include "ontology/evidence/tables.h"

namespace kernelgraph::ontology {

// A hash, the same for each spelling of a contract's revision.
uint64_t KeyOfRevision(std::string_view revision);

// Of the revision of a kernel's `sources`, as a result file is given it.
inline uint64_t KeyOfStamp(std::string_view kernel, std::string_view revision) {
  return Combined(StableHash(kernel), StableHash(revision));
}

using FileEntries = std::vector<const FileEntry*>;

// The builds of a branch that are alike in how they came to it.
struct BranchTier {
  // That of a main branch, and among those, of the one that is shown.
  static constexpr int kBestRank = 2;

  std::string name;  // in lower case; empty for all main branches
  int rank = 0;      // 1 or 2
  bool is_gated = false;

  // Anyone can call the branch of a pull request `main`, so those come last. 0 if it is not on the branch.
  static int RankOf(const Build& build, std::string_view name);
  std::string Key() const;
};

class EvidenceIndex {
 public:
  EvidenceIndex() = default;
  explicit EvidenceIndex(std::shared_ptr<const StoredTables> stored) : tables_(std::move(stored)) {}

  // What a copy looks up goes with it, so that a walk over all builds does not keep them.
  EvidenceIndex Copy() const { return *this; }
  // Other copies share their status.
  EvidenceIndex WithOwnStatus() const;
  absl::Status status() const { return tables_.status(); }
  void Fail(const absl::Status& status) const { tables_.Fail(status); }

  // Changes, in index_changes.cc.

  // What follows is of this entry of the log.
  void BeginEntry(uint64_t sequence, absl::Time time, bool is_of_format_3);
  // Makes a build known before it has files.
  void AddBuild(const std::string& name);
  // Each file has its id. An index that is only in memory keeps the rows too.
  struct NewFile {
    std::shared_ptr<const EvidenceFile> file;
    FileAddress address;
  };
  void Add(std::span<const NewFile> files);
  void Add(std::shared_ptr<const EvidenceFile> file) { Add(std::array{NewFile{std::move(file)}}); }
  // For no build, the set becomes the project's default.
  void Bind(const std::string& build, const std::string& set, bool is_whole_checkout,
            const std::string& rules = "");
  void UseLocalFiles(const std::string& set);
  // A version that is known keeps its place.
  void AddContractSource(const ContractSource& source);
  // Builds keep their places.
  void Retract(std::span<const FileId> ids, bool is_pruned = false);
  // The build loses its checkout, its history and its gate.
  void Prune(const std::string& build);
  // A commit that is known stays as it is.
  void AddCommit(Commit commit);
  // Gives the build its history, if its commit is known.
  void Place(const std::string& build, const Branch& branch);
  void Record(const std::string& build, RecordedGate gate);
  void SetLocalChanges(const std::string& build, LocalChanges changes);
  // All of the above, for the stored tables.
  std::vector<Tables::Change> Changes() const { return tables_.Changes(); }

  // Builds and commits.

  Totals totals() const;
  // These are null if there is none.
  const Build* BuildCalled(std::string_view name) const;
  const Build* BuildAt(uint64_t place) const;
  const Commit* FindCommit(std::string_view sha) const;
  const Build* NewestBuild() const { return BuildAt(totals().builds); }
  // Of a file that is in the index. A ledger's has no name.
  const Build& BuildOf(const FileHeader& file) const;
  // Whether it is a build on a main branch, or a first-parent ancestor of one.
  bool IsOnMain(std::string_view sha) const;
  // For as long as `visit` returns true, from the place `first` on. A build lives only for its visit.
  void VisitBuilds(Order order, absl::FunctionRef<bool(const Build&)> visit, uint64_t first = 0) const;
  void VisitCommits(absl::FunctionRef<void(const Commit&)> visit) const;
  // Those that are shas or scratch builds, sorted. There may be more than `limit`.
  std::vector<std::string> BuildsStartingWith(const std::string& prefix, size_t limit) const;
  // The build that a user means: a known one, any full sha, or the only known sha that starts so.
  absl::StatusOr<std::string> ResolveBuild(std::string_view wanted) const;
  // Backwards, by the time of their commits and from before `newer` if there is one, or else by when each
  // was put there. Some may have left the tier since.
  void VisitByAge(const BranchTier& tier, const Build* newer,
                  absl::FunctionRef<bool(const Build&)> visit) const;
  void VisitByUse(const BranchTier& tier, absl::FunctionRef<bool(const Build&)> visit) const;
  // Those that have had a file of which FileEntry::IsTrouble() holds.
  std::vector<const Build*> TroubledBuilds() const;
  // Whether all changes that came after this sequence fit.
  bool AllChangesOfMain(uint64_t after, absl::FunctionRef<bool(const ChangeOfMain&)> fits) const;

  // Declarations.

  // The build's own, or else the project's current ones.
  BuildDeclarations DeclarationsOf(std::string_view build) const;
  // Whether it was ever bound.
  bool HasSet(std::string_view digest) const;
  // Oldest first.
  std::vector<ContractSource> ContractSources() const;

  // Files. Unless it says so, a lookup leaves out those that are retracted.

  // In the order in which they came. The build without a name has the ledgers.
  const FileEntries& FilesOf(std::string_view build) const;
  // These know retracted files too.
  FileEntries AllFilesOf(std::string_view build) const;
  const FileEntry* Find(std::string_view id) const;
  const FileEntry* FileAt(FilePlace place) const;
  FileEntries VersionsOf(std::string_view name, const std::string& prefix, size_t limit) const;
  // Null unless the index is only in memory.
  std::shared_ptr<const EvidenceFile> RowsOf(const FileEntry& file) const;
  // Those with a row that states the revision.
  FileEntries ReceiptsAt(uint64_t revision) const;
  // The files of one run that users gave hosts, oldest first. Of many, it gives the first, the last and those
  // of this file's build.
  const FileEntries& CopiesOf(const FileHeader& file) const;
  // Those that were stored, and that today's readers reject.
  FileEntries UnreadableFiles() const;
  // All that ever had a witness or a run, sorted.
  std::vector<std::string> Hosts() const;
  // Most files name no time zone, and clocks are off, so this goes by a day.
  bool IsOlderThanItsCommit(const FileHeader& file, const std::optional<absl::Time>& ran) const;

  // Series.

  const Listing& ListingOf(const FileEntry& file) const;
  const Chunk& ChunkAt(uint64_t digest) const;
  // A few files, newest first. Among them are those with each name's latest row of each aspect on the host,
  // and the latest from each of its environments.
  FileEntries LatestFiles(const std::string& host, bool only_receipts = false) const;
  // The result files of builds without history that were given the stamp, series by series and newest
  // first. When `visit` returns false, it goes on with the next series.
  void VisitStamped(uint64_t stamp, absl::FunctionRef<bool(const FileEntry&)> visit) const;
  bool HasStamp(const FileEntry& file, uint64_t stamp) const;
  const std::vector<uint64_t>& StampsOf(const FileEntry& file) const;

 private:
  // What lookups point to. A copy starts without any.
  struct Memo {
    Memo() = default;
    Memo(const Memo& /*other*/) {}
    Memo& operator=(const Memo& other);
    void Clear();

    template <typename Key, typename Value>
    using Of = absl::flat_hash_map<Key, std::shared_ptr<const Value>>;

    absl::Mutex mutex;
    struct Values {
      Of<std::string, uint64_t> places;
      Of<uint64_t, Build> builds;
      Of<std::string, Commit> commits;
      Of<FilePlace, FileEntry> files;
      Of<std::string, FileEntries> files_of_builds;
      Of<std::pair<RunId, std::string>, FileEntries> copies;
      Of<std::pair<uint64_t, FilePlace>, std::vector<FilePlace>> series;
      Of<uint64_t, Listing> listings;
      Of<uint64_t, Chunk> chunks;
      Of<uint64_t, std::vector<uint64_t>> stamps;
    } values;
  };
  struct Entry {
    uint64_t sequence = 0;
    absl::Time time;
    bool is_of_format_3 = false;
  };

  template <typename Key, typename Value, typename Load>
  const Value* Remembered(Memo::Of<Key, Value>& known, const std::type_identity_t<Key>& key,
                          const Load& load) const;
  // For a record that another one names.
  template <typename Value>
  const Value& Required(const Value* found) const;
  FileEntries LiveFilesAt(std::span<const std::shared_ptr<const FilePlace>> places) const;
  // The next few files of a series, backwards.
  const std::vector<FilePlace>& SeriesBefore(uint64_t series, FilePlace before) const;
  void VisitSeries(uint64_t series, FilePlace last, absl::FunctionRef<bool(const FileEntry&)> visit) const;

  // A copy to change, and to hand to Store().
  Build Open(const std::string& name);
  // As one that the present entry of the log is about.
  Build Touched(Build build) const;
  // `settles` is false if no build after it can be judged otherwise for that.
  void Store(Build build, bool settles = true);
  void ChangeTotals(absl::FunctionRef<void(Totals&)> change);
  void AddChunks(std::span<const ListedFile> files);
  void AddOne(const std::shared_ptr<const EvidenceFile>& file, const ListedFile& listed, FileEntry entry);
  void AddToSeries(const EvidenceFile& file, const ListedFile& listed, bool has_history, FileEntry& entry);
  void MarkStretches(const FileEntry& entry);
  void NoteChangeOfMain(const std::string& sha);
  void MarkOnMain(std::string sha, absl::Time time);
  void FollowBranches(const Build& build);

  // These are in index_latest.cc.
  FileEntries NewestOfEach(std::span<const uint64_t> series) const;
  void NoteLatestSeries(const std::string& host, const FileEntry& added);
  // Keeps those of these series that LatestFiles() needs.
  void ThinLatestSeries(const std::string& host, bool of_results, std::span<const uint64_t> series);
  // After one of LatestFiles() has gone, any series may be needed.
  void FindLatestSeriesAgain(const std::string& host, bool of_results);

  Tables tables_;
  std::shared_ptr<const absl::flat_hash_map<FilePlace, std::shared_ptr<const EvidenceFile>>> rows_;
  Entry entry_;
  mutable Memo memo_;
};

}  // namespace kernelgraph::ontology
