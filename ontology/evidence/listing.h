// Which rows a file has, and how its tests ended, without their numbers and messages. That is all it takes to
// tell whose a row is and whether a later one replaces it, so most old files are never read again.
//
// Rows are listed in chunks that are known by their digests. A chunk ends where a name's hash says so, and so
// files with nearly the same rows share nearly all chunks, whatever their build, host or order.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "ontology/evidence/file.h"

namespace kernelgraph::ontology {

// What a row may speak to. The latest row with a time need not be the latest with a parity.
enum class Aspect : uint8_t { kAny, kParity, kTiming, kRegisters };
inline constexpr size_t kAspects = 4;

constexpr uint64_t BitOf(Aspect aspect) { return uint64_t{1} << static_cast<int>(aspect); }
uint64_t AspectsOf(const Observation& row);

struct ListedRow {
  std::shared_ptr<const TestResult> test;  // without its message and numbers; null for a receipt's row
  std::string kernel;                      // as a receipt's row names it
  bool has_time = false;
  uint8_t aspects = 0;

  const std::string& name() const { return test == nullptr ? kernel : test->name; }
  const std::string& family() const { return test == nullptr ? kernel : test->family; }
};

// Rows of one name lie next to each other, and in one chunk.
using Chunk = std::vector<ListedRow>;

// Of the witnesses alone.
struct Listing {
  struct Part {
    std::string host;
    uint64_t setting = 0;  // a hash of the host, its environment and a run's drivers
    std::vector<uint64_t> chunks;
  };

  std::vector<Part> parts;
  // Of a run: the functions that it launched, and a hash that has their devices and what was observed too.
  std::set<std::string> launched;
  uint64_t launches = 0;
};

// It points into the file.
struct ListedFile {
  struct Rows {
    uint64_t digest = 0;
    std::vector<const Observation*> rows;
  };

  Listing listing;
  std::vector<Rows> chunks;
};
ListedFile ListRows(const EvidenceFile& file);
Chunk ChunkOf(std::span<const Observation* const> rows);

}  // namespace kernelgraph::ontology
