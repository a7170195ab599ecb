// Numbers distinct tuples of ids from 0, in the order of their coming: for joins, groups and DISTINCT.
#pragma once

#include <span>
#include <vector>

#include "graph/sparql/run/batch.h"

namespace kernelgraph::graph::sparql {

// One pointer for each part of a key, to a column; null for one that is unbound throughout.
using KeyColumns = std::vector<const TermId*>;

KeyColumns KeyColumnsOf(const Batch& batch, std::span<const Variable> variables);

class KeyTable {
 public:
  static constexpr uint32_t kAbsent = UINT32_MAX;

  explicit KeyTable(Budget& budget) : memory_(budget) {}

  // Gives the number of each row's key, adding those that are new. False if they might not fit.
  bool Insert(const KeyColumns& key, size_t rows, RowList& numbers);
  uint32_t Find(const KeyColumns& key, size_t row) const;
  void Clear();

  size_t size() const { return size_; }
  TermId Part(size_t number, size_t part) const { return keys_[number * width_ + part]; }

 private:
  // With the hash at hand, neither a collision nor growing has to read a key.
  struct Slot {
    uint32_t hash = 0;
    uint32_t number = kAbsent;
  };

  bool MakeRoom(size_t keys);
  // The slot that has the key, or the free one where it belongs.
  size_t SlotOf(const KeyColumns& key, size_t row, uint32_t hash) const;

  size_t width_ = 0;
  size_t size_ = 0;
  std::vector<TermId> keys_;
  std::vector<Slot> slots_;  // a power of two, at most half full; linear probing
  int shift_ = 0;
  Reservation memory_;
};

}  // namespace kernelgraph::graph::sparql
