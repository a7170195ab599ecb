#include "ontology/evidence/tables.h"

#include "ontology/evidence/copy_on_write.h"

namespace kernelgraph::ontology {

std::string SortableBytes(uint64_t number) {
  std::string bytes(sizeof(number), '\0');
  for (size_t i = bytes.size(); i-- > 0; number >>= 8) bytes[i] = static_cast<char>(number);
  return bytes;
}

Tables Tables::WithOwnStatus() const {
  Tables copy = *this;
  copy.failure_ = std::make_shared<Failure>();
  return copy;
}

absl::Status Tables::status() const {
  const absl::MutexLock lock(&failure_->mutex);
  return failure_->status;
}

void Tables::Fail(const absl::Status& status) const {
  const absl::MutexLock lock(&failure_->mutex);
  failure_->status.Update(status);
}

std::vector<Tables::Change> Tables::Changes() const {
  std::vector<Change> changes;
  if (groups_ == nullptr) return changes;
  for (const auto& [group, records] : *groups_) {
    for (const auto& [item, written] : records)
      changes.push_back({group, item, written.encode(written.value.get())});
  }
  return changes;
}

const Tables::Group& Tables::InMemory(const std::string& group) const {
  static const Group kNone;
  const Group* found = groups_ == nullptr ? nullptr : FindOrNull(*groups_, group);
  return found == nullptr ? kNone : *found;
}

std::shared_ptr<const StoredTables::Page> Tables::ReadStored(const StoredTables::Range& range,
                                                             StoredTables::Decoder decode) const {
  static const auto kEmpty = std::make_shared<const StoredTables::Page>();
  // After one failure the answer is lost, and each further try might take as long.
  if (stored_ == nullptr || !status().ok()) return kEmpty;
  const auto page = stored_->Read(range, decode);
  if (!page.ok()) Fail(page.status());
  return page.value_or(kEmpty);
}

std::shared_ptr<const void> Tables::Find(std::string group, const std::string& item,
                                         StoredTables::Decoder decode) const {
  if (const Written* written = FindOrNull(InMemory(group), item)) return written->value;
  const auto page = ReadStored({std::move(group), item}, decode);
  return page->empty() ? nullptr : page->front().value;
}

void Tables::Walk(StoredTables::Range range, StoredTables::Decoder decode, Visitor visit) const {
  const bool is_up = range.order == Order::kUp;
  const Group& own = InMemory(range.group);
  auto edge = own.lower_bound(range.from);
  const auto next_own = [&]() -> const Group::value_type* {
    if (edge == (is_up ? own.end() : own.begin())) return nullptr;
    return &*(is_up ? edge : std::prev(edge));
  };
  // Those in memory up to a stored item, or all that are left. One with that very item hides the stored one.
  bool is_hidden = false;
  const auto visit_own = [&](const std::string* until) {
    is_hidden = false;
    while (const Group::value_type* next = next_own()) {
      if (until != nullptr && (is_up ? next->first > *until : next->first < *until)) break;
      is_hidden = until != nullptr && next->first == *until;
      std::advance(edge, is_up ? 1 : -1);
      if (!visit(next->first, next->second.value)) return false;
    }
    return true;
  };
  const auto visit_stored = [&](const StoredTables::Record& record) {
    return visit_own(&record.item) && (is_hidden || visit(record.item, record.value));
  };
  if (WalkStored(std::move(range), decode, visit_stored)) visit_own(nullptr);
}

bool Tables::WalkStored(StoredTables::Range range, StoredTables::Decoder decode,
                        absl::FunctionRef<bool(const StoredTables::Record&)> visit) const {
  const bool is_up = range.order == Order::kUp;
  // Most walks end soon, and those downwards after a record or two.
  constexpr size_t kLargestPage = 1024;
  for (range.limit = is_up ? 32 : 12;; range.limit = std::min(range.limit * 4, kLargestPage)) {
    const auto page = ReadStored(range, decode);
    if (!std::ranges::all_of(*page, visit)) return false;
    if (page->size() < range.limit) return true;
    range.from = is_up ? page->back().item + '\0' : page->back().item;
  }
}

void Tables::Set(const std::string& group, const std::string& item, Written written) {
  Writable(groups_)[group][item] = std::move(written);
}

}  // namespace kernelgraph::ontology
