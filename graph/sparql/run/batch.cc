#include "graph/sparql/run/batch.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

namespace kernelgraph::graph::sparql {
namespace {

TermId PartAt(const TermId* column, size_t row) { return column == nullptr ? TermId() : column[row]; }

// Fibonacci hashing: the high bits of the product depend on all bits of the id.
uint32_t HashOfRow(const auto& key, size_t row) {
  uint64_t hash = 0;
  for (const TermId* column : key) {
    hash = (std::rotl(hash, 29) ^ std::bit_cast<uint64_t>(PartAt(column, row))) * 0x9e3779b97f4a7c15;
  }
  return static_cast<uint32_t>(hash >> 32);
}

// Most keys have one or two parts, and loops that know as much are several times quicker.
void WithWidthKnown(const KeyColumns& key, const auto& use) {
  if (key.size() == 1) return use(std::array{key[0]});
  if (key.size() == 2) return use(std::array{key[0], key[1]});
  use(key);
}

}  // namespace

bool IsAllBound(std::span<const TermId> column) {
  // Without an early way out, the compiler takes many at once.
  uint64_t any_unbound = 0;
  for (const TermId id : column) {
    const auto bits = std::bit_cast<uint64_t>(id);
    any_unbound |= (bits - 1) & ~bits;
  }
  return any_unbound >> 63 == 0;
}

Column Gather(const Column& column, std::span<const uint32_t> rows) {
  Column gathered(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) gathered[i] = column[rows[i]];
  return gathered;
}

Batch Batch::Pick(std::span<const uint32_t> chosen) const {
  Batch picked(columns.size(), chosen.size());
  for (size_t i = 0; i < columns.size(); ++i) {
    if (!columns[i].empty()) picked.columns[i] = Gather(columns[i], chosen);
  }
  return picked;
}

Table::Table(std::vector<Variable> variables, Budget& budget)
    : variables_(std::move(variables)), columns_(variables_.size()), memory_(budget) {}

bool Table::Append(const Batch& batch) {
  const size_t rows = rows_ + batch.rows;
  if (rows > capacity_) {
    const size_t capacity = std::max(rows, capacity_ + capacity_ / 2);
    // One more column than there is: while a column moves, it exists twice. Rows are numbered in 32 bits.
    const uint64_t bytes =
        capacity > INT32_MAX ? INT64_MAX : capacity * sizeof(TermId) * (columns_.size() + 1);
    if (!memory_.Resize(bytes)) return false;
    capacity_ = capacity;
  }
  for (size_t i = 0; i < columns_.size(); ++i) {
    const Column& added = batch.columns[variables_[i]];
    columns_[i].reserve(capacity_);
    columns_[i].insert(columns_[i].end(), added.begin(), added.end());
    columns_[i].resize(rows);
  }
  rows_ = rows;
  return true;
}

const Column& Table::ColumnOf(Variable variable) const {
  return columns_[std::ranges::find(variables_, variable) - variables_.begin()];
}

void Table::Keep(std::span<const uint32_t> chosen) {
  for (Column& column : columns_) column = Gather(column, chosen);
  rows_ = chosen.size();
}

void Table::Clear() { TakeColumns(); }

std::vector<Column> Table::TakeColumns() {
  rows_ = 0;
  capacity_ = 0;
  memory_.Resize(0);
  return std::exchange(columns_, std::vector<Column>(variables_.size()));
}

KeyColumns KeyColumnsOf(const Batch& batch, std::span<const Variable> variables) {
  KeyColumns key;
  for (const Variable variable : variables) {
    key.push_back(batch.columns[variable].empty() ? nullptr : batch.columns[variable].data());
  }
  return key;
}

template <typename Key>
inline size_t KeyTable::SlotOf(const Key& key, size_t row, uint32_t hash) const {
  for (size_t at = hash >> shift_;; at = (at + 1) & (slots_.size() - 1)) {
    const Slot slot = slots_[at];
    if (slot.number == kAbsent) return at;
    if (slot.hash != hash) continue;
    size_t part = 0;
    while (part < key.size() && keys_[slot.number * key.size() + part] == PartAt(key[part], row)) ++part;
    if (part == key.size()) return at;
  }
}

bool KeyTable::MakeRoom(size_t keys) {
  if (2 * keys < slots_.size()) return true;
  const size_t count = std::bit_ceil(2 * keys + 2);
  // While they move, the old slots and keys take half as much again.
  const size_t bytes = count * (sizeof(Slot) + width_ * sizeof(TermId) / 2) * 3 / 2;
  if (!memory_.Resize(count > INT32_MAX ? INT64_MAX : bytes)) return false;
  keys_.reserve(count / 2 * width_);
  shift_ = std::countl_zero(static_cast<uint32_t>(count - 1));
  for (const Slot slot : std::exchange(slots_, std::vector<Slot>(count))) {
    if (slot.number == kAbsent) continue;
    size_t at = slot.hash >> shift_;
    while (slots_[at].number != kAbsent) at = (at + 1) & (count - 1);
    slots_[at] = slot;
  }
  return true;
}

bool KeyTable::Insert(const KeyColumns& key, size_t rows, RowList& numbers) {
  width_ = key.size();
  if (!MakeRoom(size_ + rows)) return false;
  // The hashes stand in for the numbers at first, so that slots can be fetched before they are needed.
  constexpr size_t kLookAhead = 16;
  numbers.resize(rows);
  WithWidthKnown(key, [&](const auto& parts) {
    for (size_t row = 0; row < rows; ++row) numbers[row] = HashOfRow(parts, row);
    for (size_t row = 0; row < rows; ++row) {
      const auto repeats = [&](const TermId* column) {
        return PartAt(column, row) == PartAt(column, row - 1);
      };
      if (row > 0 && std::ranges::all_of(parts, repeats)) {
        numbers[row] = numbers[row - 1];
        continue;
      }
      if (row + kLookAhead < rows) __builtin_prefetch(&slots_[numbers[row + kLookAhead] >> shift_]);
      Slot& slot = slots_[SlotOf(parts, row, numbers[row])];
      if (slot.number == kAbsent) {
        slot = {numbers[row], static_cast<uint32_t>(size_++)};
        for (const TermId* column : parts) keys_.push_back(PartAt(column, row));
      }
      numbers[row] = slot.number;
    }
  });
  return true;
}

uint32_t KeyTable::Find(const KeyColumns& key, size_t row) const {
  return size_ == 0 ? kAbsent : slots_[SlotOf(key, row, HashOfRow(key, row))].number;
}

RowList KeyTable::FindAll(const KeyColumns& key, size_t rows) const {
  RowList numbers(rows, kAbsent);
  WithWidthKnown(key, [&](const auto& parts) {
    for (size_t row = 0; row < rows && size_ > 0; ++row)
      numbers[row] = slots_[SlotOf(parts, row, HashOfRow(parts, row))].number;
  });
  return numbers;
}

void KeyTable::Clear() {
  size_ = 0;
  keys_ = Column();
  slots_ = std::vector<Slot>();
  memory_.Resize(0);
}

}  // namespace kernelgraph::graph::sparql
