#include "graph/sparql/run/key_table.h"

#include <algorithm>
#include <bit>

namespace kernelgraph::graph::sparql {
namespace {

TermId PartAt(const TermId* column, size_t row) { return column == nullptr ? TermId() : column[row]; }

// Fibonacci hashing: the high bits of the product depend on all bits of the id.
uint64_t Mixed(uint64_t hash, TermId id) {
  return (std::rotl(hash, 29) ^ std::bit_cast<uint64_t>(id)) * 0x9e3779b97f4a7c15;
}

}  // namespace

KeyColumns KeyColumnsOf(const Batch& batch, std::span<const Variable> variables) {
  KeyColumns key;
  for (const Variable variable : variables) {
    key.push_back(batch.columns[variable].empty() ? nullptr : batch.columns[variable].data());
  }
  return key;
}

RowList FirstOccurrences(const RowList& numbers, size_t known) {
  RowList rows;
  for (uint32_t row = 0; row < numbers.size(); ++row) {
    if (numbers[row] == known + rows.size()) rows.push_back(row);
  }
  return rows;
}

inline size_t KeyTable::SlotOf(const KeyColumns& key, size_t row) const {
  uint64_t hash = 0;
  for (const TermId* column : key) hash = Mixed(hash, PartAt(column, row));
  for (size_t slot = hash >> shift_;; slot = (slot + 1) & (slots_.size() - 1)) {
    if (slots_[slot] == kAbsent) return slot;
    size_t part = 0;
    while (part < width_ && Part(slots_[slot], part) == PartAt(key[part], row)) ++part;
    if (part == width_) return slot;
  }
}

bool KeyTable::MakeRoom(size_t keys) {
  if (2 * keys < slots_.size()) return true;
  const size_t slots = std::bit_ceil(2 * keys + 2);
  if (!memory_.Resize(slots * (sizeof(uint32_t) + width_ * sizeof(TermId) / 2))) return false;
  keys_.reserve(slots / 2 * width_);
  slots_.assign(slots, kAbsent);
  shift_ = std::countl_zero(slots - 1);
  for (uint32_t number = 0; number < size_; ++number) {
    uint64_t hash = 0;
    for (size_t part = 0; part < width_; ++part) hash = Mixed(hash, Part(number, part));
    size_t slot = hash >> shift_;
    while (slots_[slot] != kAbsent) slot = (slot + 1) & (slots - 1);
    slots_[slot] = number;
  }
  return true;
}

bool KeyTable::Insert(const KeyColumns& key, size_t rows, RowList& numbers) {
  width_ = key.size();
  if (!MakeRoom(size_ + rows)) return false;
  numbers.resize(rows);
  for (size_t row = 0; row < rows; ++row) {
    uint32_t& number = slots_[SlotOf(key, row)];
    if (number == kAbsent) {
      number = static_cast<uint32_t>(size_++);
      for (const TermId* column : key) keys_.push_back(PartAt(column, row));
    }
    numbers[row] = number;
  }
  return true;
}

uint32_t KeyTable::Find(const KeyColumns& key, size_t row) const {
  return size_ == 0 ? kAbsent : slots_[SlotOf(key, row)];
}

void KeyTable::Clear() {
  size_ = 0;
  keys_ = Column();
  slots_ = RowList();
  memory_.Resize(0);
}

}  // namespace kernelgraph::graph::sparql
