// The file in which all processes of a command count their launches on one back end.
//
// Each process maps it, so a count is there at once and outlasts a crash. It is a hash table that only grows.
// No lock is taken, and an entry is linked only once it is whole, so a process may be killed at any point.
// This needs nothing but the C library.
#pragma once

#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <climits>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <string_view>

namespace kernelgraph::observers {

// Each names a table.
inline constexpr const char* kOpenClTableVariable = "KERNELGRAPH_OPENCL_LAUNCHES";
inline constexpr const char* kCudaTableVariable = "KERNELGRAPH_CUDA_LAUNCHES";
// A copy of OPENCL_LAYERS.
inline constexpr const char* kLayersVariable = "KERNELGRAPH_OPENCL_LAYERS";
// The libcupti for a process that has not loaded one.
inline constexpr const char* kCuptiVariable = "KERNELGRAPH_CUPTI";

// Safe to use from any thread, and in both processes after a fork. If it is not open, it counts nothing.
class LaunchTable {
 public:
  enum class Kind : uint32_t {
    kLaunch,   // the text is a kernel's symbol
    kStart,    // a process is being observed
    kGap,      // the text says why launches may have gone unseen
    kProgram,  // the text is the path of a program or library that such a process had loaded
  };

  struct Key {
    Kind kind;
    std::string_view text;
    std::string_view device;
  };

  using Counter = std::atomic<uint64_t>;

  // A file of zeros is an empty table. Its blocks have to be allocated, or a full disk would be a SIGBUS.
  bool Open(const char* path) {
    const int file = path == nullptr ? -1 : open(path, O_RDWR | O_CLOEXEC);
    if (file < 0) return false;
    struct stat about {};
    if (fstat(file, &about) == 0 && static_cast<size_t>(about.st_size) > sizeof(Head)) {
      void* const start = mmap(nullptr, about.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
      if (start != MAP_FAILED) {
        head_ = static_cast<Head*>(start);
        size_ = about.st_size;
      }
    }
    close(file);
    return head_ != nullptr;
  }

  // An observer never does, since kernels are launched during a process's exit too.
  void Close() {
    if (head_ != nullptr) munmap(head_, size_);
    head_ = nullptr;
  }

  // It starts at 0, and lasts until Close().
  Counter& CounterOf(const Key& key) {
    if (head_ == nullptr) return dropped_;
    const uint32_t hash = HashOf(key);
    std::atomic<uint32_t>& bucket = head_->buckets[hash % kBuckets];
    for (Entry* entry = At(bucket); entry != nullptr; entry = At(entry->next)) {
      const Key held = entry->key();
      if (entry->hash == hash && held.kind == key.kind && held.text == key.text && held.device == key.device)
        return entry->count;
    }
    const uint64_t bytes = (sizeof(Entry) + key.text.size() + key.device.size() + 7) / 8 * 8;
    const uint64_t offset = sizeof(Head) + head_->used_bytes.fetch_add(bytes);
    if (offset + bytes > size_) return dropped_;
    Entry& entry = *EntryAt(offset);
    entry.Fill(key, hash);
    entry.next = bucket;
    while (!bucket.compare_exchange_weak(entry.next, static_cast<uint32_t>(offset))) {
    }
    return entry.count;
  }

  // As CounterOf(). A library that was loaded late shows by a kernel that nobody had launched yet.
  Counter& CounterOfLaunches(std::string_view symbol, std::string_view device) {
    Counter& counter = CounterOf({Kind::kLaunch, symbol, device});
    if (counter == 0 && &counter != &dropped_) NotePrograms();
    return counter;
  }

  void NoteStart() {
    ++CounterOf({Kind::kStart});
    NotePrograms();
  }
  void NoteGap(std::string_view reason) { ++CounterOf({Kind::kGap, reason}); }

  bool is_full() const { return sizeof(Head) + head_->used_bytes > size_; }

  // Calls visit(key, count) for each count above 0. A key comes twice if two threads added it at once.
  // False if a stray write has damaged the table.
  template <typename Visit>
  bool ForEach(Visit visit) const {
    size_t most_entries = size_ / sizeof(Entry);
    for (const std::atomic<uint32_t>& bucket : head_->buckets) {
      for (uint32_t offset = bucket; offset != 0;) {
        const Entry* const entry = At(offset);
        if (entry == nullptr || HashOf(entry->key()) != entry->hash || most_entries-- == 0) return false;
        if (const uint64_t count = entry->count; count > 0) visit(entry->key(), count);
        offset = entry->next;
      }
    }
    return true;
  }

 private:
  static constexpr size_t kBuckets = 8192;
  static_assert(Counter::is_always_lock_free, "a lock would not be shared between processes");

  struct Head {
    Counter used_bytes;
    std::array<std::atomic<uint32_t>, kBuckets> buckets;  // offsets in the file, or 0
  };

  // Its text and device follow it.
  struct Entry {
    Counter count;
    uint32_t next;
    uint32_t hash;
    Kind kind;
    uint32_t text_bytes;
    uint32_t device_bytes;

    Key key() const {
      const char* const text = reinterpret_cast<const char*>(this + 1);
      return {kind, {text, text_bytes}, {text + text_bytes, device_bytes}};
    }

    void Fill(const Key& key, uint32_t key_hash) {
      hash = key_hash;
      kind = key.kind;
      text_bytes = static_cast<uint32_t>(key.text.size());
      device_bytes = static_cast<uint32_t>(key.device.size());
      std::ranges::copy(key.device, std::ranges::copy(key.text, reinterpret_cast<char*>(this + 1)).out);
    }
  };

  void NotePrograms() {
    const auto note = [](dl_phdr_info* loaded, size_t /*size*/, void* table) {
      const char* path = *loaded->dlpi_name == '\0' ? "/proc/self/exe" : loaded->dlpi_name;
      std::array<char, PATH_MAX> whole{};
      if (path != loaded->dlpi_name || *path != '/') path = realpath(path, whole.data());
      if (path != nullptr) ++static_cast<LaunchTable*>(table)->CounterOf({Kind::kProgram, path});
      return 0;
    };
    dl_iterate_phdr(note, this);
  }

  // Eight bytes a step, since it runs for each launch and a template's symbol may have thousands.
  static uint32_t HashOf(const Key& key) {
    auto hash = static_cast<uint64_t>(key.kind) + 1;
    const auto mix = [&hash](uint64_t word) {
      hash = (hash ^ word) * 0x9E3779B97F4A7C15;
      hash ^= hash >> 32;
    };
    for (std::string_view rest : {key.text, key.device}) {
      uint64_t word = 0;
      for (; rest.size() >= sizeof(word); rest.remove_prefix(sizeof(word))) {
        std::memcpy(&word, rest.data(), sizeof(word));
        mix(word);
      }
      for (const char byte : rest) word = word << 8 | static_cast<uint8_t>(byte);
      mix(word);
    }
    return static_cast<uint32_t>(hash);
  }

  Entry* EntryAt(uint64_t offset) const {
    return reinterpret_cast<Entry*>(reinterpret_cast<char*>(head_) + offset);
  }

  // Null unless a whole entry fits there.
  Entry* At(uint64_t offset) const {
    if (offset < sizeof(Head) || offset % alignof(Entry) != 0 || offset + sizeof(Entry) > size_)
      return nullptr;
    Entry* const entry = EntryAt(offset);
    return offset + sizeof(Entry) + entry->text_bytes + entry->device_bytes <= size_ ? entry : nullptr;
  }

  Head* head_ = nullptr;
  size_t size_ = 0;
  Counter dropped_ = 0;
};

}  // namespace kernelgraph::observers
