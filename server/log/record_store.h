// The table `records`, which has what is derived from the log, so that a start need not derive it again. A
// record has a group and an item, and a version for each entry that changed it; so a reader at any sequence
// sees that moment.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "server/log/database.h"

namespace kernelgraph::server {

struct StoredRecord {
  std::string group;
  std::string item;
  std::string bytes;
};

struct RecordRange {
  enum class Kind : uint8_t {
    kItem,      // the item `from`
    kUp,        // from the first item that is at least `from`
    kDown,      // from the last that is less
    kVersions,  // of the item `from`, newest first
  };

  std::string_view group;
  std::string_view from;
  Kind kind = Kind::kItem;
  int64_t limit = 1;
  uint64_t sequence = INT64_MAX;  // of the moment
};

// Without their group.
absl::StatusOr<std::vector<StoredRecord>> ReadRecords(Database& database, std::string_view project,
                                                      const RecordRange& range);

// A version that is there is replaced.
absl::Status WriteRecords(Database& database, std::string_view project, uint64_t sequence,
                          std::span<const StoredRecord> records);

}  // namespace kernelgraph::server
