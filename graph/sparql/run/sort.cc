// ORDER BY. Under a LIMIT it holds little more than the rows that it will give.
#include <algorithm>
#include <bit>
#include <numeric>

#include "graph/sparql/run/operator.h"

namespace kernelgraph::graph::sparql {
namespace {

// The numbers below `count`, in a stable order. A merge sort in passes, so that the budget can end it.
template <typename Less>
RowList SortedNumbers(size_t count, Budget& budget, const Less& less) {
  RowList order(count);
  std::iota(order.begin(), order.end(), 0);
  const auto at = [&](size_t position) {
    return order.begin() + static_cast<ptrdiff_t>(std::min(position, count));
  };
  constexpr size_t kPiece = 16'384;
  for (size_t first = 0; first < count && budget.Spend(std::min(kPiece, count)); first += kPiece) {
    std::stable_sort(at(first), at(first + kPiece), less);
  }
  for (size_t sorted = kPiece; sorted < count; sorted *= 2) {
    for (size_t first = 0; first < count && budget.Spend(sorted); first += 2 * sorted) {
      std::inplace_merge(at(first), at(first + sorted), at(first + 2 * sorted), less);
    }
  }
  return order;
}

// Numbers that are in the order of the column's terms, so that no comparison has to read one.
std::vector<uint64_t> Ranks(const Column& column, Context& context) {
  std::vector<uint64_t> ranks(column.size());
  if (std::ranges::all_of(column, &TermId::is_double) || std::ranges::all_of(column, &TermId::is_integer)) {
    std::ranges::transform(column, ranks.begin(), [](TermId id) {
      return std::bit_cast<uint64_t>(id == TermId::Double(-0.0) ? TermId::Double(0) : id);
    });
    return ranks;
  }
  KeyTable distinct(context.budget);
  RowList numbers;
  Reservation memory(context.budget);
  if (!distinct.Insert({column.data()}, column.size(), numbers) ||
      !memory.Resize(distinct.size() * (sizeof(Value) + 3 * sizeof(uint32_t)))) {
    return ranks;
  }
  std::vector<Value> values(distinct.size());
  for (size_t i = 0; i < values.size() && context.budget.Spend(8); ++i) {
    values[i] = context.terms.ValueOf(distinct.Part(i, 0));
  }
  const auto less = [&](uint32_t a, uint32_t b) { return std::is_lt(SortOrder(values[a], values[b])); };
  const RowList order = SortedNumbers(values.size(), context.budget, less);
  RowList rank_of(values.size());
  for (size_t i = 1; i < order.size() && context.budget.Spend(8); ++i) {
    rank_of[order[i]] = rank_of[order[i - 1]] + (less(order[i - 1], order[i]) ? 1 : 0);
  }
  std::ranges::transform(numbers, ranks.begin(), [&](uint32_t number) { return rank_of[number]; });
  return ranks;
}

class SortOperator final : public Stage {
 public:
  SortOperator(const Sort& sort, const Wiring& wiring)
      : Stage(wiring), sort_(sort), table_(sort.columns, context().budget) {}

  bool Push(Batch& batch) override {
    if (sort_.keep == 0) return false;
    if (!worst_kept_.empty()) {
      RowList better;
      for (uint32_t row = 0; row < batch.rows; ++row) {
        if (BeatsWorstKept(batch, row)) better.push_back(row);
      }
      batch = batch.Pick(better);
    }
    if (sort_.keep && batch.rows / 4 > *sort_.keep) DropOutranked(batch);
    if (!table_.Append(batch)) return false;
    constexpr size_t kFewestToPrune = 64;
    if (sort_.keep && table_.rows() / 2 >= std::max<uint64_t>(*sort_.keep, kFewestToPrune)) {
      table_.Keep(Order());
      worst_kept_.clear();
      for (const SortKey& key : sort_.keys) worst_kept_.push_back(table_.ColumnOf(key.variable).back());
    }
    return context().budget.ok();
  }

  void Finish() override {
    const RowList order = Order();
    bool going = context().budget.ok();
    for (std::span<const uint32_t> left = order; going && !left.empty();) {
      Batch batch = context().NewBatch(std::min(left.size(), context().batch_rows));
      for (size_t i = 0; i < sort_.columns.size(); ++i) {
        batch.columns[sort_.columns[i]] = Gather(table_.columns()[i], left.first(batch.rows));
      }
      left = left.subspan(batch.rows);
      going = Emit(batch);
    }
    table_.Clear();
    worst_kept_.clear();
    Stage::Finish();
  }

 private:
  // Where the first key is a double, that alone rules out most rows, and no text has to be read for them.
  void DropOutranked(Batch& batch) const {
    const SortKey& key = sort_.keys.front();
    const Column& column = batch.columns[key.variable];
    if (column.empty() || !std::ranges::all_of(column, &TermId::is_double)) return;
    const auto rank = [&](TermId id) { return key.descending ? -id.real() : id.real(); };
    std::vector<double> ranks(column.size());
    std::ranges::transform(column, ranks.begin(), rank);
    const auto last = ranks.begin() + static_cast<ptrdiff_t>(*sort_.keep - 1);
    std::ranges::nth_element(ranks, last);
    RowList kept;
    for (uint32_t row = 0; row < batch.rows; ++row) {
      if (rank(column[row]) <= *last) kept.push_back(row);
    }
    batch = batch.Pick(kept);
  }

  bool BeatsWorstKept(const Batch& batch, size_t row) const {
    for (size_t i = 0; i < sort_.keys.size(); ++i) {
      const auto order = CompareIds(batch.At(sort_.keys[i].variable, row), worst_kept_[i], context().terms);
      if (std::is_neq(order)) return std::is_lt(order) != sort_.keys[i].descending;
    }
    return false;
  }

  // The rows that are needed, best first. Never none of some.
  RowList Order() {
    Reservation memory(context().budget);
    if (!memory.Resize(table_.rows() * sizeof(uint64_t) * (sort_.keys.size() + 2)) ||
        !context().budget.ok()) {
      return RowList(std::min<size_t>(table_.rows(), 1));
    }
    std::vector<std::vector<uint64_t>> ranks;
    ranks.reserve(sort_.keys.size());
    for (const SortKey& key : sort_.keys) ranks.push_back(Ranks(table_.ColumnOf(key.variable), context()));
    RowList order = SortedNumbers(table_.rows(), context().budget, [&](uint32_t a, uint32_t b) {
      for (size_t i = 0; i < ranks.size(); ++i) {
        if (ranks[i][a] != ranks[i][b]) return (ranks[i][a] < ranks[i][b]) != sort_.keys[i].descending;
      }
      return false;
    });
    order.resize(std::min<uint64_t>(order.size(), sort_.keep.value_or(UINT64_MAX)));
    return order;
  }

  const Sort& sort_;
  Table table_;
  Column worst_kept_;  // its keys, once enough rows have been seen
};

}  // namespace

std::unique_ptr<Operator> MakeOperator(const Sort& sort, const Wiring& wiring) {
  return std::make_unique<SortOperator>(sort, wiring);
}

}  // namespace kernelgraph::graph::sparql
