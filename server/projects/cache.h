// The one cache of a server: whatever it has read or derived, and could read or derive again. No answer
// depends on what it holds. Thread-safe.
//
// A value goes when its room is needed, the least recently used first. It also goes once a few builds have
// come without a use of it, so memory follows what is asked, and does not creep up to the limit.
//
// Rows go after `--keep-builds` builds, of any project, and all else after twelve.
#pragma once

#include <absl/synchronization/mutex.h>

#include <list>
#include <memory>
#include <string>

#include "base/string_map.h"

namespace kernelgraph::server {

// Half of what the machine has, or its container.
size_t DefaultCacheBytes();

struct CacheOptions {
  size_t bytes = DefaultCacheBytes();
  // How many builds may come before rows that nobody has asked for go.
  int builds_of_rows = 2;
};

class Cache {
 public:
  // Rows are large, and quickly read again. The rest is kept for longer.
  enum class Kind : uint8_t { kRows, kDerived };

  explicit Cache(CacheOptions options) : options_(options) {}

  size_t capacity_bytes() const { return options_.bytes; }
  size_t size_bytes() const;

  // Null if it is not there. Each type of value has keys of its own.
  template <typename Value>
  std::shared_ptr<Value> Get(const std::string& key) {
    return std::static_pointer_cast<Value>(std::const_pointer_cast<void>(Find(key)));
  }

  // `bytes` is about what it takes.
  void Put(const std::string& key, std::shared_ptr<const void> value, size_t bytes,
           Kind kind = Kind::kDerived);

  // A new build has come, in any project.
  void Age();

 private:
  struct Item {
    std::string key;
    std::shared_ptr<const void> value;
    size_t bytes = 0;
    Kind kind = Kind::kDerived;
    size_t used = 0;  // the age then
  };
  using Place = std::list<Item>::iterator;

  std::shared_ptr<const void> Find(const std::string& key);
  void Drop(Place place, std::list<Item>& dropped) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const CacheOptions options_;
  mutable absl::Mutex mutex_;
  size_t age_ ABSL_GUARDED_BY(mutex_) = 0;
  size_t bytes_ ABSL_GUARDED_BY(mutex_) = 0;
  std::list<Item> items_ ABSL_GUARDED_BY(mutex_);  // the most recently used first
  StringMap<Place> places_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace kernelgraph::server
