// What the index knows of a build and of a file.
//
// A log stores these as wire.h spells them. To change one, or what it means, takes a new format of the log,
// whose upgrade drops the stored index.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "ontology/evidence/commit.h"
#include "ontology/evidence/file.h"

namespace kernelgraph::ontology {

// Where a store has a file.
struct FileAddress {
  std::string digest;     // of its bytes
  std::string version;    // of its bytes with all that was decided for them
  uint64_t sequence = 0;  // of the log's entry that added it
  absl::Time time;
};

// Where the index has it. Older files are less.
struct FilePlace {
  uint64_t build = 0;    // see Build::place; 0 for a ledger
  uint64_t ordinal = 0;  // among the build's files, in the order in which they came

  auto operator<=>(const FilePlace&) const = default;
  template <typename Hash>
  friend Hash AbslHashValue(Hash hash, const FilePlace& place) {
    return Hash::combine(std::move(hash), place.build, place.ordinal);
  }
};

// Where some rows of a file were measured.
struct Site {
  std::string host;
  Environment environment;
  std::string machine;
  std::string device_index;
  bool is_witness = false;

  auto operator<=>(const Site&) const = default;
};

struct FileFacts {
  FileAddress address;
  FilePlace place;
  size_t rows = 0;
  std::vector<Site> sites;
  // The key of its listing. Files that share one differ only in their numbers and messages.
  uint64_t series = 0;
  // The key of the revisions that a result file was given, if its build had no history then; else 0.
  uint64_t stamps = 0;
  bool has_revisions = false;
  bool has_times = false;    // some row speaks to timing
  bool has_failure = false;  // of a test, or a retry
  // It is older than a tracked file, or a copy of a run that came before and could not have been repeated.
  bool may_be_left_over = false;
  bool is_retracted = false;
  bool is_pruned = false;  // it is retracted too, and its bytes are gone
  std::optional<absl::Time> ran;
  std::optional<RejectedFile> rejected;
};

struct FileEntry : FileHeader, FileFacts {
  const RejectedFile* rejection() const { return rejected ? &*rejected : nullptr; }
  // Of a file that was rejected when it came, a store has only the reason.
  bool has_bytes() const { return !is_pruned && (!rejected || rejected->was_stored); }
  // Whether it stands against the passes of its build, where another would reuse them.
  bool IsTrouble() const {
    return rejected || (record != nullptr && record->flaw.lost_tests) || (has_failure && !has_revisions);
  }

  auto Fields() { return std::tie(static_cast<FileHeader&>(*this), static_cast<FileFacts&>(*this)); }
};

// Where the declarations of a build come from, the least certain first.
enum class DeclarationOrigin : uint8_t {
  kLatestUpload,    // of any build, which says nothing of this one's sources
  kProjectDefault,  // a set that was ingested for no build
  kPartialUpload,   // some files of its own, over those that it had before
  kCheckout,        // all of its own
  kLocalFiles,      // those that a command on files was given, for whichever build it judges
};

struct BuildDeclarations {
  std::string set;  // its digest; that of the empty set is empty
  DeclarationOrigin origin = DeclarationOrigin::kLatestUpload;
  // The same for all sets that differ only in `sources` and tracked files. Empty unless the set lists those.
  std::string rules;

  bool are_its_own() const {
    return origin == DeclarationOrigin::kPartialUpload || origin == DeclarationOrigin::kCheckout;
  }
};

// On files in a git checkout: how that differs from the commit which some receipts name.
struct LocalChanges {
  std::vector<std::string> files;
  bool is_head = false;
  bool is_cut_off = false;  // the clone is shallow, and lacks the commit
};

struct Build {
  // Of the files that are not retracted.
  struct Contents {
    size_t files = 0;
    size_t rejected_files = 0;
    size_t rows = 0;
    std::set<std::string> hosts;
  };

  std::string name;
  // From 1, by when each was first heard of, so a late upload does not make a build new again.
  uint64_t place = 0;
  BuildDeclarations declarations;  // only if they are its own
  Contents contents;
  size_t files_ever = 0;
  size_t retracted_files = 0;
  // Null if it has no history. That of a scratch build is the commit which it has changed.
  std::shared_ptr<const Commit> commit;
  std::vector<Branch> branches;
  std::shared_ptr<const RecordedGate> gate;  // the last; may be null
  std::shared_ptr<const LocalChanges> local_changes;
  // Of the last entry of the log that was about it.
  uint64_t sequence = 0;
  absl::Time time;
  // Likewise, but for gates that only said again what the last one did.
  uint64_t settled = 0;
  // All of those were written in format 3, and so it keeps the verdict that it had then.
  bool is_of_format_3 = false;
  // Until its checkout is sent again, what is left of it proves nothing.
  bool is_pruned = false;

  bool IsRetracted() const { return contents.files == 0 && retracted_files > 0; }
  // Checked out as a main branch, and not only an ancestor of such a build.
  bool IsMain() const { return std::ranges::any_of(branches, &Branch::is_main); }
};

// Of a project.
struct Totals {
  size_t builds = 0;
  size_t commits = 0;
  size_t rows = 0;  // of the files that are not retracted
  size_t retracted_files = 0;
  uint64_t last_gate = 0;  // its sequence
  bool has_results = false;
  bool has_main = false;
  BuildDeclarations current;
};

// Something has changed that the builds on main from some time on may have handed on.
struct ChangeOfMain {
  std::string sha;  // of the commit that it is about; empty for a retracted receipt
  absl::Time time;  // at most that of any descendant which was known
  // A receipt counts for any build at its revision, once it has come: this is its sequence. Else 0.
  uint64_t receipt = 0;
};

// One version of a file with contracts.
struct ContractSource {
  std::string name;
  std::string digest;
};

}  // namespace kernelgraph::ontology
