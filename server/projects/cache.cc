#include "server/projects/cache.h"

#include <algorithm>

#include "kernels/machine.h"

namespace kernelgraph::server {

size_t DefaultCacheBytes() { return kernels::TotalMemoryBytes() / 2; }

size_t Cache::size_bytes() const {
  const absl::MutexLock lock(&mutex_);
  return bytes_;
}

std::shared_ptr<const void> Cache::Find(const std::string& key) {
  const absl::MutexLock lock(&mutex_);
  const Place* place = FindOrNull(places_, key);
  if (place == nullptr) return nullptr;
  items_.splice(items_.begin(), items_, *place);
  items_.front().used = age_;
  return items_.front().value;
}

void Cache::Put(const std::string& key, std::shared_ptr<const void> value, size_t bytes, Kind kind) {
  constexpr size_t kBytesOfAnItem = 200;
  bytes += kBytesOfAnItem + 2 * key.size();
  std::list<Item> dropped;  // freed after the lock
  const absl::MutexLock lock(&mutex_);
  if (const Place* place = FindOrNull(places_, key)) Drop(*place, dropped);
  // It would push out all else, and then go itself.
  if (bytes > options_.bytes) return;
  items_.push_front({key, std::move(value), bytes, kind, age_});
  places_[key] = items_.begin();
  bytes_ += bytes;
  while (bytes_ > options_.bytes) Drop(std::prev(items_.end()), dropped);
}

void Cache::Age() {
  // Enough for the builds that CI works on at once.
  constexpr size_t kBuildsOfTheRest = 12;
  std::list<Item> dropped;
  const absl::MutexLock lock(&mutex_);
  ++age_;
  for (auto next = items_.begin(); next != items_.end();) {
    const auto item = next++;
    const size_t life =
        std::max<size_t>(options_.builds_of_rows, item->kind == Kind::kRows ? 0 : kBuildsOfTheRest);
    if (age_ - item->used >= life) Drop(item, dropped);
  }
}

void Cache::Drop(Place place, std::list<Item>& dropped) {
  bytes_ -= place->bytes;
  places_.erase(place->key);
  dropped.splice(dropped.end(), items_, place);
}

}  // namespace kernelgraph::server
