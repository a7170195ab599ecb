#include "server/projects/blob_sweep.h"

#include "base/status.h"
#include "kernels/contract/contract.h"
#include "server/log/job_store.h"
#include "server/log/prunings.h"
#include "server/projects/declaration_sets.h"

namespace kernelgraph::server {
namespace {

class Sweep {
 public:
  explicit Sweep(Log& log) : log_(log) {}

  // Three passes, so that only what may go is held in memory.
  absl::StatusOr<uint64_t> Run() {
    KG_RETURN_IF_ERROR(VisitEntries(0, [&](const LogEntry& entry) {
      prunings_[entry.project].Note(entry.sequence, entry.change);
      return absl::OkStatus();
    }));
    KG_RETURN_IF_ERROR(Go(0, /*of_pruned=*/true));
    if (doomed_.empty()) return 0;
    KG_RETURN_IF_ERROR(Go(0, /*of_pruned=*/false));
    uint64_t bytes = 0;
    KG_RETURN_IF_ERROR(log_.Write([&](Database& database) { return Delete(database, bytes); }));
    return bytes;
  }

 private:
  absl::Status VisitEntries(uint64_t after, absl::FunctionRef<absl::Status(const LogEntry&)> visit) {
    uint64_t last = after;
    KG_ASSIGN_OR_RETURN(const std::vector<std::string> projects, log_.ProjectsChangedSince(last));
    for (const std::string& project : projects) KG_RETURN_IF_ERROR(log_.VisitEntries(project, after, visit));
    visited_ = last;
    return absl::OkStatus();
  }

  // Dooms what was pruned, or spares what was not.
  absl::Status Go(uint64_t after, bool of_pruned) {
    return VisitEntries(after, [&](const LogEntry& entry) {
      absl::Status status;
      prunings_[entry.project].VisitUses(entry.sequence, entry.change, [&](const Prunings::Use& use) {
        if (use.is_pruned != of_pruned) return;
        if (use.is_set) {
          status.Update(MarkSet(use.digest, of_pruned));
        } else {
          Mark(use.digest, of_pruned);
        }
      });
      return status;
    });
  }

  void Mark(const std::string& digest, bool is_doomed) {
    is_doomed ? static_cast<void>(doomed_.insert(digest)) : static_cast<void>(doomed_.erase(digest));
  }

  absl::Status MarkSet(const std::string& digest, bool is_doomed) {
    const absl::StatusOr<storage::DeclarationSet> set = ReadSet(log_, digest);
    // An earlier sweep has taken it.
    if (is_doomed && absl::IsDataLoss(set.status())) return absl::OkStatus();
    KG_RETURN_IF_ERROR(set.status());
    Mark(digest, is_doomed);
    for (const storage::DeclarationSet::File& file : set->documents()) {
      // A ledger may have results of any revision that a contract ever had.
      if (file.name().ends_with(kernels::kContractSuffix)) {
        contracts_.insert(file.digest());
      } else {
        Mark(file.digest(), is_doomed);
      }
      for (const storage::DeclarationSet::File& dependency : file.dependencies())
        Mark(dependency.digest(), is_doomed);
    }
    return absl::OkStatus();
  }

  absl::Status Delete(Database& database, uint64_t& bytes) {
    KG_RETURN_IF_ERROR(database.Lock(Log::kLockOfBlobs));
    KG_RETURN_IF_ERROR(Go(visited_, /*of_pruned=*/false));
    KG_ASSIGN_OR_RETURN(const std::vector<StoredJob> jobs, JobsAfter(database, 0, 0));
    for (const StoredJob& job : jobs) {
      for (const std::string* bundle : {&job.detail.bundle(), &job.detail.baseline_bundle()}) {
        if (!job.HasEnded() && !bundle->empty()) KG_RETURN_IF_ERROR(MarkSet(*bundle, /*is_doomed=*/false));
      }
    }
    for (const std::string& digest : doomed_) {
      if (contracts_.contains(digest)) continue;
      KG_ASSIGN_OR_RETURN(
          const int64_t size,
          database.Integer("DELETE FROM blobs WHERE digest = ? RETURNING length(zstd)", {digest}));
      bytes += size;
    }
    return absl::OkStatus();
  }

  Log& log_;
  std::map<std::string, Prunings> prunings_;  // by project
  uint64_t visited_ = 0;                      // all entries up to this one, in the last pass
  StringSet doomed_;
  StringSet contracts_;
};

}  // namespace

absl::StatusOr<uint64_t> SweepBlobs(Log& log) { return Sweep(log).Run(); }

}  // namespace kernelgraph::server
