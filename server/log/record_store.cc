#include "server/log/record_store.h"

#include <absl/strings/escaping.h>

#include "base/digest.h"
#include "base/status.h"

namespace kernelgraph::server {
namespace {

// A group may have a user's text of any length, and no project may reach another's by its choice of one.
std::string KeyOfGroup(std::string_view project, std::string_view group) {
  constexpr size_t kDigits = 32;
  return absl::HexStringToBytes(Sha256(fmt::format("{} {}", project, group)).substr(0, kDigits));
}

std::string_view StatementFor(RecordRange::Kind kind) {
  switch (kind) {
    case RecordRange::Kind::kUp:
      return "SELECT item, value FROM records r WHERE grp = ? AND item >= ? AND sequence = (SELECT "
             "max(sequence) FROM records WHERE grp = r.grp AND item = r.item AND sequence <= ?) "
             "ORDER BY item LIMIT ?";
    case RecordRange::Kind::kDown:
      return "SELECT item, value FROM records r WHERE grp = ? AND item < ? AND sequence = (SELECT "
             "max(sequence) FROM records WHERE grp = r.grp AND item = r.item AND sequence <= ?) "
             "ORDER BY item DESC LIMIT ?";
    case RecordRange::Kind::kItem:
    case RecordRange::Kind::kVersions:
      break;
  }
  return "SELECT item, value FROM records WHERE grp = ? AND item = ? AND sequence <= ? "
         "ORDER BY sequence DESC LIMIT ?";
}

}  // namespace

absl::StatusOr<std::vector<StoredRecord>> ReadRecords(Database& database, std::string_view project,
                                                      const RecordRange& range) {
  std::vector<StoredRecord> records;
  const std::string group = KeyOfGroup(project, range.group);
  KG_RETURN_IF_ERROR(database.Run(StatementFor(range.kind),
                                  {Database::Bytes{group}, Database::Bytes{range.from},
                                   static_cast<int64_t>(range.sequence), range.limit},
                                  [&](const Database::Row& row) {
                                    records.push_back({"", std::string(row.Content(0)), row.Unpacked(1)});
                                  }));
  return records;
}

absl::Status WriteRecords(Database& database, std::string_view project, uint64_t sequence,
                          std::span<const StoredRecord> records) {
  // Each statement is a round trip.
  constexpr size_t kAtOnce = 128;
  for (size_t count = 0; !records.empty(); records = records.subspan(count)) {
    count = std::min(kAtOnce, records.size());
    std::vector<std::string> owned;
    owned.reserve(2 * count);
    std::vector<Database::Value> values;
    std::string rows;
    for (const StoredRecord& record : records.first(count)) {
      rows += rows.empty() ? "(?, ?, ?, ?)" : ", (?, ?, ?, ?)";
      values.insert(values.end(), {Database::Bytes{owned.emplace_back(KeyOfGroup(project, record.group))},
                                   Database::Bytes{record.item}, static_cast<int64_t>(sequence),
                                   Database::Bytes{owned.emplace_back(Packed(record.bytes))}});
    }
    KG_RETURN_IF_ERROR(database.Run(
        fmt::format("INSERT INTO records VALUES {} ON CONFLICT (grp, item, sequence) DO UPDATE SET value = "
                    "excluded.value",
                    rows),
        values));
  }
  return absl::OkStatus();
}

}  // namespace kernelgraph::server
