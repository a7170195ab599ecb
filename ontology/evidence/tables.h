// Where the index keeps its records. A record has a table, a group and an item, and the records of a group
// are sorted by the bytes of their items. They lie in memory, over a moment of the stored tables if there are
// any.
//
// A lookup that fails finds nothing and sets status(), which the copies of a value share. A const value is
// safe to share between threads.
#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>
#include <absl/synchronization/mutex.h>

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/string_map.h"
#include "base/wire.h"

namespace kernelgraph::ontology {

template <typename Value>
struct Table {
  char letter;
};

// Eight bytes that sort as the number does.
std::string SortableBytes(uint64_t number);

// A group's records from the first item that is at least `from`, or down from the last that is less.
enum class Order : uint8_t { kUp, kDown };
inline const std::string kAfterAllItems(64, '\xff');

class StoredTables {
 public:
  struct Record {
    std::string item;
    std::shared_ptr<const void> value;
  };
  using Page = std::vector<Record>;
  struct Range {
    std::string group;  // with its table's letter
    std::string from;
    Order order = Order::kUp;
    size_t limit = 0;  // 0 asks for the item `from` alone
  };
  // Gives null for bytes that are damaged.
  using Decoder = std::shared_ptr<const void> (*)(std::string_view bytes);

  virtual ~StoredTables() = default;
  virtual absl::StatusOr<std::shared_ptr<const Page>> Read(const Range& range, Decoder decode) const = 0;
};

class Tables {
 public:
  Tables() = default;
  explicit Tables(std::shared_ptr<const StoredTables> stored) : stored_(std::move(stored)) {}

  // The same records, with a status of their own.
  Tables WithOwnStatus() const;
  absl::Status status() const;
  void Fail(const absl::Status& status) const;
  bool is_stored() const { return stored_ != nullptr; }

  // Null if there is none.
  template <typename Value>
  std::shared_ptr<const Value> Get(Table<Value> table, std::string_view group,
                                   const std::string& item = "") const {
    return std::static_pointer_cast<const Value>(Find(KeyOf(table, group), item, Decode<Value>));
  }

  // For as long as `visit(item, value)` returns true. It must not change the tables.
  template <typename Value, typename Visit>
  void Scan(Table<Value> table, std::string_view group, Order order, std::string from,
            const Visit& visit) const {
    Walk({KeyOf(table, group), std::move(from), order}, Decode<Value>,
         [&](const std::string& item, const std::shared_ptr<const void>& value) {
           return visit(item, std::static_pointer_cast<const Value>(value));
         });
  }

  // The whole group, upwards.
  template <typename Value>
  std::vector<std::shared_ptr<const Value>> All(Table<Value> table, std::string_view group) const {
    std::vector<std::shared_ptr<const Value>> all;
    Scan(table, group, Order::kUp, "", [&](const std::string& /*item*/, auto value) {
      all.push_back(std::move(value));
      return true;
    });
    return all;
  }

  template <typename Value>
  void Put(Table<Value> table, std::string_view group, const std::string& item,
           std::type_identity_t<Value> value) {
    Set(KeyOf(table, group), item, {std::make_shared<Value>(std::move(value)), [](const void* own) {
                                      return wire::Encode(*static_cast<const Value*>(own));
                                    }});
  }

  // Those that lie in memory.
  struct Change {
    std::string group;
    std::string item;
    std::string bytes;
  };
  std::vector<Change> Changes() const;

 private:
  struct Written {
    std::shared_ptr<const void> value;
    std::string (*encode)(const void*) = nullptr;
  };
  using Group = std::map<std::string, Written>;
  struct Failure {
    absl::Mutex mutex;
    absl::Status status ABSL_GUARDED_BY(mutex);
  };
  using Visitor = absl::FunctionRef<bool(const std::string&, const std::shared_ptr<const void>&)>;

  template <typename Value>
  static std::string KeyOf(Table<Value> table, std::string_view group) {
    return table.letter + std::string(group);
  }
  template <typename Value>
  static std::shared_ptr<const void> Decode(std::string_view bytes) {
    std::optional<Value> value = wire::Decode<Value>(bytes);
    return value ? std::make_shared<Value>(*std::move(value)) : nullptr;
  }

  const Group& InMemory(const std::string& group) const;
  std::shared_ptr<const StoredTables::Page> ReadStored(const StoredTables::Range& range,
                                                       StoredTables::Decoder decode) const;
  std::shared_ptr<const void> Find(std::string group, const std::string& item,
                                   StoredTables::Decoder decode) const;
  void Walk(StoredTables::Range range, StoredTables::Decoder decode, Visitor visit) const;
  // False if `visit` was.
  bool WalkStored(StoredTables::Range range, StoredTables::Decoder decode,
                  absl::FunctionRef<bool(const StoredTables::Record&)> visit) const;
  void Set(const std::string& group, const std::string& item, Written written);

  std::shared_ptr<const StoredTables> stored_;
  std::shared_ptr<const StringMap<Group>> groups_;  // may be null
  std::shared_ptr<Failure> failure_ = std::make_shared<Failure>();
};

}  // namespace kernelgraph::ontology
