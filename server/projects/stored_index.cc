#include "server/projects/stored_index.h"

#include <algorithm>
#include <set>

#include "base/status.h"
#include "server/log/record_store.h"

namespace kernelgraph::server {
namespace {

constexpr std::string_view kHeadGroup = "@";

struct HeadRecord {
  Log::Head head;
  uint64_t before = 0;  // the sequence of the one before
  std::set<uint16_t> changed_slots;

  auto Fields() { return std::tie(head.sequence, head.time, before, changed_slots); }
};

struct CachedPage {
  uint64_t changed_at = 0;
  ontology::StoredTables::Page page;
};

uint64_t HashOfGroup(const std::string& group) { return ontology::StableHash(group); }
uint64_t HashOfKey(const std::string& group, const std::string& item) {
  return ontology::Combined(HashOfGroup(group), ontology::StableHash(item));
}

absl::Status DamagedIndex() {
  return absl::DataLossError("the log's index is damaged; restore the log from a backup");
}

}  // namespace

absl::StatusOr<std::shared_ptr<const StoredIndex>> StoredIndex::Newest() const {
  auto newest = std::make_shared<StoredIndex>(*this);
  // Most often one entry has come. After many, it is cheaper to forget what is cached.
  for (const int64_t limit : {2, 64}) {
    KG_ASSIGN_OR_RETURN(const std::vector<StoredRecord> records, log_.Read([&](Database& database) {
      return ReadRecords(database, project_, {kHeadGroup, "", RecordRange::Kind::kVersions, limit});
    }));
    if (records.empty() && head_.sequence > 0) return DamagedIndex();
    for (const StoredRecord& record : records) {
      const std::optional<HeadRecord> one = wire::Decode<HeadRecord>(record.bytes);
      if (!one) return DamagedIndex();
      if (one->head.sequence <= head_.sequence) return newest;
      if (&record == &records.front()) newest->head_ = one->head;
      for (const uint16_t slot : one->changed_slots) {
        uint64_t& changed_at = newest->changed_at_[slot % kSlots];
        changed_at = std::max(changed_at, one->head.sequence);
      }
      if (one->before == head_.sequence) return newest;
    }
    if (head_.sequence == 0) break;
  }
  newest->changed_at_.fill(newest->head_.sequence);
  return newest;
}

absl::StatusOr<std::shared_ptr<const StoredIndex>> StoredIndex::Write(const ontology::EvidenceIndex& changed,
                                                                      const Log::Head& head,
                                                                      Database& database) const {
  KG_RETURN_IF_ERROR(changed.status());
  HeadRecord own{head, head_.sequence};
  std::vector<StoredRecord> records;
  for (auto& [group, item, bytes] : changed.Changes()) {
    own.changed_slots.insert(HashOfKey(group, item) % kSlots);
    // No group that is scanned has an empty item.
    if (!item.empty()) own.changed_slots.insert(HashOfGroup(group) % kSlots);
    records.push_back({std::move(group), std::move(item), std::move(bytes)});
  }
  records.push_back({std::string(kHeadGroup), "", wire::Encode(own)});
  KG_RETURN_IF_ERROR(WriteRecords(database, project_, head.sequence, records));
  auto next = std::make_shared<StoredIndex>(*this);
  next->head_ = head;
  for (const uint16_t slot : own.changed_slots) next->changed_at_[slot] = head.sequence;
  return next;
}

absl::StatusOr<std::shared_ptr<const StoredIndex::Page>> StoredIndex::Read(const Range& range,
                                                                           Decoder decode) const {
  if (head_.sequence == 0) return std::make_shared<const Page>();
  const bool is_scan = range.limit > 0;
  const uint64_t changed_at =
      changed_at_[(is_scan ? HashOfGroup(range.group) : HashOfKey(range.group, range.from)) % kSlots];
  const std::string key = fmt::format("index {} {} {} {} {}{}", project_, static_cast<int>(range.order),
                                      range.limit, range.group.size(), range.group, range.from);
  std::shared_ptr<const CachedPage> cached = cache_.Get<const CachedPage>(key);
  if (cached != nullptr && cached->changed_at == changed_at)
    return std::shared_ptr<const Page>(cached, &cached->page);

  using enum RecordRange::Kind;
  const RecordRange::Kind of_scan = range.order == ontology::Order::kUp ? kUp : kDown;
  KG_ASSIGN_OR_RETURN(std::vector<StoredRecord> records, log_.Read([&](Database& database) {
    return ReadRecords(database, project_,
                       {range.group, range.from, is_scan ? of_scan : kItem,
                        is_scan ? static_cast<int64_t>(range.limit) : 1, head_.sequence});
  }));
  auto read = std::make_shared<CachedPage>(CachedPage{changed_at});
  size_t bytes = 0;
  for (StoredRecord& record : records) {
    read->page.push_back({std::move(record.item), decode(record.bytes)});
    if (read->page.back().value == nullptr) return DamagedIndex();
    bytes += 128 + 4 * record.bytes.size();
  }
  cache_.Put(key, read, bytes);
  return std::shared_ptr<const Page>(read, &read->page);
}

}  // namespace kernelgraph::server
