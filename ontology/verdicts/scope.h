// Which rows count.
//
// A row is reused only if its host still reports its environment. A host reports those of its workers, or of
// this machine under `gate --probe`; without either, those of its rows in the build, or else in its newest
// build. For runs, the build's own runs come first, then the workers, then the latest earlier runs.
//
// Builds without history reuse among themselves, by `sources` and their includes alone. They are ordered by
// when each was first heard of, and on files by the names of their documents.
//
// A result file is stale if it says that it ran more than a day before its build's commit was made. On files,
// so is a receipt that names a commit of this repository if the kernel's sources have changed since, or if a
// shallow clone lacks that commit and so cannot tell. For a kernel with outside sources, any file counts.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "ontology/declarations/declarations.h"
#include "ontology/declarations/hosts.h"
#include "ontology/evidence/evidence.h"
#include "ontology/verdicts/lineage.h"
#include "ontology/verdicts/listed_owners.h"
#include "ontology/verdicts/report.h"

namespace kernelgraph::ontology {

struct Scope {
  enum class Kind : uint8_t {
    kAllRows,  // for receipts that are kept in the repository
    kBuild,    // one build, and what it may reuse of others
    kNewest,   // each kernel and host's newest build
  };

  Kind kind = Kind::kAllRows;
  std::string build;   // resolved, for kBuild
  bool fresh = false;  // nothing of other builds is reused
  HostDevices devices;

  bool knows_sources = true;  // of the build
  // Null if the build has no history.
  std::shared_ptr<const Lineage> lineage;

  bool reuses() const { return kind == Kind::kBuild && !fresh && knows_sources; }
};

enum class RowEligibility : uint8_t {
  kCounts,
  kReused,
  kShaMismatch,
  kNoHost,
  kOtherRevision,
  kOtherDevice,
  kOtherBuild,
  kOtherEnvironment,
  kOlderThanCommit,
  kOtherSources,
};

// "no host", "another revision" and so on.
std::string_view NameOf(RowEligibility eligibility);
inline bool Counts(RowEligibility eligibility) { return eligibility <= RowEligibility::kReused; }

inline Aspect AspectOf(Check check) { return check == Check::kParity ? Aspect::kParity : Aspect::kTiming; }

// The id of the kernel that stands in for a name that none has.
inline std::string IdOfUndeclared(const std::string& name) { return name.empty() ? "(no name)" : name; }

// For one thread. It borrows its arguments.
class RowFilter {
 public:
  RowFilter(const Declarations& declarations, const Evidence& evidence, const Scope& scope)
      : declarations_(declarations), evidence_(evidence), scope_(scope) {}

  // For all who judge by these declarations, so that each name is matched once.
  RowOwners& owners() const { return row_owners_; }

  // All files that may hold a row that counts, oldest build first.
  std::vector<FilePart> Parts() const;
  Evidence::Files Files() const;

  // Whether the row's file is the one to go by for the kernel on the row's host. A sha mismatch or
  // an orphan matters only then.
  bool InScope(const Kernel& kernel, RowRef ref) const;
  RowEligibility EligibilityOf(const Kernel& kernel, RowRef ref) const;
  // The same by an index into Declarations::kernels, and quicker for many rows.
  RowEligibility EligibilityOfDeclared(size_t kernel, RowRef ref) const;
  // Of a file that `kernelgraph run` made, as a whole.
  RowEligibility EligibilityOfRun(const Kernel& kernel, const EvidenceFile& run) const;
  // Whether a test that no kernel takes would count, if one did.
  bool SpeaksForBuild(const Kernel& undeclared, RowRef ref) const;
  // The builds whose passes a kernel reuses on a host, by these rows. With them are those with some trouble
  // whose passes were replaced, and the ancestors since then that lost a file of that host.
  std::set<std::string> BuildsBehind(const Kernel& kernel, const std::string& host,
                                     const Evidence::Files& reused) const;

  // Why a row does not count; empty if it does.
  std::string Objection(const Kernel& kernel, RowRef ref) const;

  // The file with the kernel's latest row that has the aspect, whether or not it counts; null if there is
  // none.
  const FileEntry* LatestFileOf(const Kernel& kernel, const std::string& host, Aspect aspect) const;
  // `stale`, if the kernel's latest row with the aspect does not count. The second takes the first host that
  // has such a row.
  std::optional<CheckResult> Staleness(const Kernel& kernel, const std::string& host, Aspect aspect) const;
  std::optional<CheckResult> Staleness(const Kernel& kernel, Aspect aspect) const;
  // Likewise, of the host's latest run among the build's ancestors.
  std::optional<CheckResult> StalenessOfRuns(const Kernel& kernel, const std::string& host) const;

 private:
  // The search for the files with a host's latest witnesses, whether or not those count.
  struct LatestSearch {
    StringMap<std::array<const FileEntry*, kAspects>> by_kernel;
    size_t files = 0;  // that it has been through
    absl::flat_hash_set<uint64_t> chunks;
  };

  RowEligibility EligibilityForReuse(const Kernel& kernel, RowRef ref) const;
  std::string WhyNotReused(const Kernel& kernel, RowRef ref) const;
  std::optional<CheckResult> StalenessOf(const Kernel& kernel, RowRef latest) const;
  // Nobody knows which test of a run launched what, so its results depend on every kernel that it launched.
  // This gives one that has changed since, or null.
  const Kernel* ChangedKernelOf(const EvidenceFile& run) const;
  // How the host's devices or drivers differ from those of the run; empty if they do not.
  std::string ChangeOfDrivers(const Run& run) const;
  // As the build's own runs have them; else as its workers do; else as the latest runs before.
  const std::set<Environment>& DriversOf(const std::string& host) const;
  // On files: why a receipt of one of the checkout's commits does not speak for the kernel as it is now; or
  // empty.
  const std::string& LocalChangeOf(const Kernel& kernel, RowRef ref) const;

  // These two are in latest_rows.cc. The files are newest first, and have all of the host's latest rows. For
  // a build with history, results are sought only among its ancestors.
  const FileEntries& LatestFiles(const std::string& host) const;
  void NoteLatest(const FileEntry& file, uint64_t chunk, LatestSearch& search) const;
  // For as long as `visit` returns true: the build, and then those that may tell what the host had before.
  void VisitBuildsWith(const std::string& host, bool for_results,
                       absl::FunctionRef<bool(const Build&)> visit) const;
  // What the host has now: as its devices report it; else as its rows in the build do; else as those in its
  // newest build. A result file tells only a model, so for such a file only that is compared.
  const std::set<Environment>& EnvironmentsFor(RowRef ref) const;

  const Declarations& declarations_;
  const Evidence& evidence_;
  const Scope& scope_;
  mutable std::map<std::pair<std::string_view, bool>, std::set<Environment>> environments_;
  mutable RowOwners row_owners_{declarations_};
  mutable ListedOwners listed_owners_{declarations_, evidence_.index(), row_owners_};
  mutable std::optional<std::vector<std::string>> hosts_;
  mutable std::map<std::string, FileEntries> latest_files_;
  mutable StringMap<LatestSearch> searches_;  // by host
  // By file and host, and then by kernel.
  mutable std::map<std::pair<const FileEntry*, std::string>,
                   StringMap<std::array<const Observation*, kAspects>>>
      last_rows_;
  // All rows of a result file that share an origin are alike to a kernel.
  mutable absl::flat_hash_map<std::tuple<size_t, const EvidenceFile*, const Origin*>, RowEligibility>
      eligibilities_;
  mutable std::optional<std::vector<const Build*>> troubled_;
  mutable std::map<const EvidenceFile*, const Kernel*> changed_kernels_;
  mutable std::map<std::string, std::set<Environment>> drivers_;
  mutable std::map<std::pair<const Kernel*, const Build*>, std::string> local_changes_;
};

}  // namespace kernelgraph::ontology
