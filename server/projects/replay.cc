#include "server/projects/replay.h"

#include <algorithm>

#include "base/status.h"
#include "kernels/contract/contract.h"
#include "server/log/prunings.h"
#include "server/log/schema.h"
#include "server/ops/events.h"
#include "server/projects/stored_files.h"
#include "server/projects/stored_history.h"

namespace kernelgraph::server {
namespace {

constexpr int64_t kEntriesAPage = 64;

// All of an entry that comes before its files.
void BeginEntry(const LogEntry& entry, const storage::DeclarationSet& set, ontology::EvidenceIndex& index) {
  const storage::Change& change = entry.change;
  index.BeginEntry(entry.sequence, entry.time, /*is_of_format_3=*/change.format() == 0);
  for (const storage::Receipts& receipts : change.added()) index.AddBuild(receipts.build());
  const storage::Binding& binding = change.binding();
  if (change.has_binding())
    index.Bind(binding.build(), binding.set_digest(), binding.whole(), binding.rules_digest());
  for (const storage::DeclarationSet::File& file : set.documents()) {
    if (file.name().ends_with(kernels::kContractSuffix))
      index.AddContractSource({file.name(), file.digest()});
  }
  ApplyHistory(entry, index);
  index.Retract(std::vector(change.lifted().begin(), change.lifted().end()));
  index.Retract(std::vector(change.retraction().labels().begin(), change.retraction().labels().end()));
  index.Retract(std::vector(change.pruning().labels().begin(), change.pruning().labels().end()),
                /*is_pruned=*/true);
  for (const std::string& build : change.pruning().builds()) index.Prune(build);
}

// `files` are some of those that the entry added, from its `first` on.
void AddFiles(const LogEntry& entry, int first, const ontology::SharedFiles& files,
              ontology::EvidenceIndex& index) {
  std::vector<ontology::EvidenceIndex::NewFile> added;
  for (const auto& file : files) {
    ontology::FileAddress address = AddressOf(entry.change.added(first++));
    address.sequence = entry.sequence;
    address.time = entry.time;
    added.push_back({file, std::move(address)});
  }
  index.Add(added);
}

// What later entries take back need not be read, and it may be that it cannot.
struct TakenBack {
  static absl::StatusOr<TakenBack> After(uint64_t sequence, const Log& log, const std::string& project) {
    TakenBack all;
    KG_RETURN_IF_ERROR(log.VisitEntries(project, sequence, [&](const LogEntry& entry) {
      for (const std::string& label : entry.change.retraction().labels())
        all.retracted[label] = entry.sequence;
      all.prunings.Note(entry.sequence, entry.change);
      return absl::OkStatus();
    }));
    return all;
  }

  // The labels of those that the entry added.
  StringSet FilesOf(const LogEntry& entry) const {
    StringSet labels;
    for (const storage::Receipts& file : entry.change.added()) {
      const uint64_t* last = FindOrNull(retracted, file.label());
      if ((last != nullptr && *last > entry.sequence) || prunings.HasFile(file.label(), entry.sequence))
        labels.insert(file.label());
    }
    return labels;
  }

  StringMap<uint64_t> retracted;  // by label: the last entry that did
  Prunings prunings;
};

// Returns how many rows it had.
absl::StatusOr<size_t> ReplayEntry(const LogEntry& entry, const TakenBack& gone, const Log& log,
                                   ontology::EvidenceIndex& index) {
  storage::DeclarationSet set;
  const storage::Binding& binding = entry.change.binding();
  if (!binding.set_digest().empty() && !gone.prunings.HasBuild(binding.build(), entry.sequence)) {
    KG_ASSIGN_OR_RETURN(set, ReadSet(log, binding.set_digest()));
  }
  BeginEntry(entry, set, index);
  // Enough for all cores. One entry may have the files of hundreds of builds.
  constexpr int kFilesAtOnce = 16;
  const auto& added = entry.change.added();
  const StringSet unread = gone.FilesOf(entry);
  size_t rows = 0;
  for (int first = 0; first < added.size(); first += kFilesAtOnce) {
    const std::span some(added.data() + first, std::min(kFilesAtOnce, added.size() - first));
    KG_ASSIGN_OR_RETURN(const ontology::SharedFiles files, ReadStoredFiles(log, some, unread));
    AddFiles(entry, first, files, index);
    for (const auto& file : files) rows += file->observations().rows.size();
  }
  return rows;
}

// Returns the newest moment afterwards. Another server may be doing the same.
absl::StatusOr<std::shared_ptr<const StoredIndex>> IndexNextEntries(
    const std::shared_ptr<const StoredIndex>& stored, const TakenBack& gone, Log& log,
    const std::string& project) {
  constexpr size_t kRowsAtOnce = 1'000'000;
  KG_ASSIGN_OR_RETURN(const std::vector<LogEntry> entries,
                      log.Entries(project, stored->head().sequence, kEntriesAPage));
  if (entries.empty()) return absl::DataLossError("the log has lost entries while it was indexed");
  ontology::EvidenceIndex index(stored);
  Log::Head head;
  size_t rows = 0;
  for (auto entry = entries.begin(); entry != entries.end() && rows < kRowsAtOnce; ++entry) {
    KG_ASSIGN_OR_RETURN(const size_t own, ReplayEntry(*entry, gone, log, index));
    rows += own;
    head = {entry->sequence, entry->time};
  }
  std::shared_ptr<const StoredIndex> next;
  KG_RETURN_IF_ERROR(log.Write([&](Database& database) -> absl::Status {
    KG_RETURN_IF_ERROR(database.Lock("project " + project));
    KG_ASSIGN_OR_RETURN(next, stored->Newest());
    if (next->head() != stored->head()) return absl::OkStatus();
    KG_ASSIGN_OR_RETURN(next, stored->Write(index, head, database));
    return absl::OkStatus();
  }));
  return next;
}

}  // namespace

void ApplyEntry(const LogEntry& entry, const ontology::SharedFiles& files, const storage::DeclarationSet& set,
                ontology::EvidenceIndex& index) {
  BeginEntry(entry, set, index);
  AddFiles(entry, 0, files, index);
}

void Advance(Project& project, const std::shared_ptr<const StoredIndex>& stored) {
  const ProjectState next = ProjectState::Of(stored);
  if (next.index.totals().builds > project.State()->index.totals().builds) project.cache().Age();
  project.Publish(next);
}

absl::Status FollowLog(Log& log, Project& project, bool indexes) {
  const std::string& name = project.name();
  std::shared_ptr<const StoredIndex> stored = project.State()->stored;
  KG_ASSIGN_OR_RETURN(const Log::Head head, log.HeadOf(name));
  if (head == stored->head()) return absl::OkStatus();
  KG_RETURN_IF_ERROR(log.CheckStillHas(name, stored->head()));
  KG_ASSIGN_OR_RETURN(stored, stored->Newest());
  if (stored->head().sequence < head.sequence) {
    if (!indexes) return absl::UnavailableError("the log is being indexed; try again");
    LogEvent(Severity::kInfo, "indexing the log", {{"project", name}});
    KG_RETURN_IF_ERROR(log.Read(CheckNoEntryIsMissing));
    KG_ASSIGN_OR_RETURN(const TakenBack gone, TakenBack::After(stored->head().sequence, log, name));
    while (stored->head().sequence < head.sequence) {
      KG_ASSIGN_OR_RETURN(stored, IndexNextEntries(stored, gone, log, name));
      project.cache().Age();
    }
  }
  if (stored->head() != head) KG_RETURN_IF_ERROR(log.CheckStillHas(name, stored->head()));
  Advance(project, stored);
  return absl::OkStatus();
}

}  // namespace kernelgraph::server
