// A document that is no declaration, as it was read: a header, and one of three bodies.
#pragma once

#include <absl/time/time.h>

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "base/problem.h"
#include "ontology/evidence/observation.h"
#include "ontology/evidence/run.h"

namespace kernelgraph::ontology {

// Unique in a project: the document's name, with `@DIGEST` if other bytes had that name first.
using FileId = std::string;

// Shared by all copies of one run, whatever their names.
enum class RunId : uint64_t { kUnknown };

struct FileHeader {
  FileId id;
  std::string name;   // the document's
  std::string build;  // in lower case; empty for a ledger, which is of no build
  bool build_assumed = false;
  // The host that the user gave it for, which may be empty. Absent if its rows name their own.
  std::optional<std::string> given_host;
  RunId run = RunId::kUnknown;
  std::shared_ptr<const Run> record;  // null unless `kernelgraph run` made it
};

// A back end's answer to whether it accepts an operation. Nothing ran, so it proves nothing.
struct OperationSupport {
  std::string operation;
  std::string parameters;
  std::string device;
  std::string backend;
  bool supported = false;
};

// What was decided for a file that does not say it itself (see formats/placement.h).
struct Placement {
  std::map<std::string, std::string> hosts_by_device;  // where that is not the given host
  std::map<std::string, std::string> revisions;        // of the sources that were measured, by kernel id
  std::vector<std::string> changed_since;              // the checkout's files that are newer than it
};

struct Observations {
  std::vector<Observation> rows;
  std::vector<std::shared_ptr<Origin>> origins;  // which the rows point to
  std::set<std::string> revisions;               // of all rows
  std::vector<OperationSupport> support;
  Placement placement;
  std::string commit;       // perhaps abbreviated; empty if the file names none
  bool may_repeat = false;  // it has no date, duration or time, so two honest runs write the same bytes
  // When its program started, if the file says; a date with no zone is taken as UTC.
  std::optional<absl::Time> ran;
  Launches launches;
  // If it has only some of its document's rows: where those stand there. Else empty.
  std::vector<size_t> indexes;
};

// One result of a contract ledger.
struct Verification {
  uint64_t revision = 0;
  std::string backend;
  std::set<std::string> dtypes;  // in upper case
  std::string claim;
  std::string result;  // as written; it may be neither a pass nor a failure
  bool passed = false;
  bool failed = false;
  std::optional<double> bound;
  int64_t unix_seconds = 0;  // 0 if it does not say
};

using Ledger = std::vector<Verification>;

// What stays of a file that could not be read.
struct RejectedFile {
  std::string reason;
  // It was accepted once, by a reader that was less strict. Its rows may have counted for other builds.
  bool was_stored = false;
  // It came with an upload that failed, so its bytes may well have been sound.
  bool was_lost = false;
  // With `was_lost`: they never came whole, so they may have been those of a file that is stored.
  bool was_unseen = false;
};

struct EvidenceFile : FileHeader {
  std::variant<Observations, Ledger, RejectedFile> body;
  std::vector<Problem> warnings;

  // These two are empty if the body is another.
  const Observations& observations() const { return BodyOrEmpty<Observations>(); }
  const Ledger& ledger() const { return BodyOrEmpty<Ledger>(); }
  const RejectedFile* rejection() const { return std::get_if<RejectedFile>(&body); }

  // The same file with only the rows whose names have one of these hashes, which are sorted.
  EvidenceFile WithOnly(std::span<const uint64_t> names) const;

  // Of a file that has a given host.
  const std::string& HostOf(const std::string& device) const;

 private:
  template <typename Body>
  const Body& BodyOrEmpty() const {
    if (const Body* found = std::get_if<Body>(&body)) return *found;
    static const Body kEmpty;
    return kEmpty;
  }
};

// A row and its place. It lives as long as the file.
struct RowRef {
  const EvidenceFile* file = nullptr;
  const Observation* observation = nullptr;

  explicit operator bool() const { return file != nullptr; }
  const Observation& row() const { return *observation; }
  size_t index() const;
  const std::string& host() const { return row().origin->host; }
  // Whether the row has its file's sha. One that does not is no evidence of anything.
  bool is_witness() const { return row().origin->sha == file->build; }
  // "a.json row 3", counted from 0.
  std::string Place() const;
};

// Whether the two are one run under two names, which has one vote.
inline bool AreOneRun(const FileHeader& file, const FileHeader& other) {
  return &file == &other || (file.run != RunId::kUnknown && file.run == other.run);
}

// These hashes are stored, so unlike Abseil's they are the same in every process.
inline uint64_t StableHash(std::string_view text) { return std::hash<std::string_view>()(text); }
uint64_t Combined(uint64_t hash, uint64_t more);

// `measured` is all that tells a run from another.
RunId RunIdOf(std::string_view measured);

}  // namespace kernelgraph::ontology
