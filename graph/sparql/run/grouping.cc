// GROUP BY and the aggregates. An unbound value or an error spoils its group's result, except in
// COUNT and SAMPLE, which pass over it.
#include <algorithm>
#include <bit>
#include <deque>

#include "graph/sparql/run/operator.h"

namespace kernelgraph::graph::sparql {
namespace {

// The values that each group has had, for DISTINCT. Terms that were stored together have neighbouring
// ids, so neighbours share one entry, with a bit each; that keeps a large set in the cache.
class SeenInGroups {
 public:
  explicit SeenInGroups(Budget& budget) : entries_(budget), memory_(budget) {}

  // Returns the rows that are new to their group.
  RowList Add(const RowList& groups, KeyColumns key) {
    const TermId* const values = key.empty() ? nullptr : key.back();
    const auto bits_at = [&](size_t row) {
      return values == nullptr ? 0 : std::bit_cast<uint64_t>(values[row]);
    };
    Column group_ids(groups.size());
    Column neighbourhoods(groups.size());
    for (size_t row = 0; row < groups.size(); ++row) {
      group_ids[row] = TermId::Integer(groups[row]);
      neighbourhoods[row] = std::bit_cast<TermId>(bits_at(row) / kNeighbours);
    }
    if (!key.empty()) key.back() = neighbourhoods.data();
    key.push_back(group_ids.data());
    RowList rows;
    if (!entries_.Insert(key, groups.size(), rows) ||
        !memory_.Resize(2 * sizeof(members_[0]) * entries_.size()))
      return {};
    members_.resize(entries_.size());
    size_t count = 0;
    for (uint32_t row = 0; row < groups.size(); ++row) {
      auto seen = members_[rows[row]][bits_at(row) % kNeighbours];
      if (!seen) rows[count++] = row;
      seen = true;
    }
    rows.resize(count);
    return rows;
  }

 private:
  static constexpr size_t kNeighbours = 256;

  KeyTable entries_;
  std::vector<std::bitset<kNeighbours>> members_;  // by entry
  Reservation memory_;
};

// One aggregate, for all groups.
class Accumulator {
 public:
  Accumulator(const Aggregate& aggregate, Context& context)
      : aggregate_(aggregate), context_(context), seen_(context.budget), memory_(context.budget) {}

  bool Resize(size_t groups) {
    if (!memory_.Grow(2 * sizeof(State) * (groups - states_.size()))) return false;
    states_.resize(groups);
    return true;
  }

  // `groups` has the number of each row's group.
  bool Add(const Batch& batch, const RowList& groups) {
    if (!aggregate_.distinct) return AddAll(batch, groups);
    const RowList rows = seen_.Add(groups, KeyColumnsOf(batch, aggregate_.arguments));
    if (rows.size() == batch.rows) return AddAll(batch, groups);
    RowList their_groups;
    for (const uint32_t row : rows) their_groups.push_back(groups[row]);
    return AddAll(batch.Pick(rows), their_groups);
  }

  TermId Result(size_t group) {
    const State& state = states_[group];
    Evaluator& evaluator = context_.evaluator;
    if (state.spoiled) return {};
    switch (aggregate_.kind) {
      case Kind::kCountRows:
      case Kind::kCount:
        return TermId::Integer(state.count);
      case Kind::kSum:
        return evaluator.Intern(state.Sum());
      case Kind::kAverage:
        return state.count == 0
                   ? TermId::Integer(0)
                   : evaluator.Intern(Calculate(Op::kDivide, state.Sum(), Value::Integer(state.count)));
      case Kind::kConcat:
        return evaluator.Intern(Value::Of(Term::Literal(state.text)));
      default:
        return state.chosen;
    }
  }

 private:
  using Kind = Aggregate::Kind;

  struct State {
    Decimal exact_sum;
    double real_sum = 0;
    int64_t count = 0;
    TermId chosen;
    Type sum_type = Type::kInteger;
    bool spoiled = false;
    std::string text;

    Value Sum() const {
      return sum_type >= Type::kFloat ? Value::Real(sum_type, real_sum) : Value::Exact(sum_type, exact_sum);
    }
  };

  // Rows of one group often follow each other, and are then taken together.
  bool AddAll(const Batch& batch, const RowList& groups) {
    const bool counts_rows = aggregate_.kind == Kind::kCountRows;
    const auto values = counts_rows ? std::span<const TermId>() : batch.columns[aggregate_.arguments[0]];
    const bool is_all_bound = !values.empty() && IsAllBound(values);
    for (size_t first = 0, end = 0; first < groups.size(); first = end) {
      State& state = states_[groups[first]];
      ++end;
      while ((counts_rows || is_all_bound) && end < groups.size() && groups[end] == groups[first]) ++end;
      if (!counts_rows && (values.empty() || !values[first])) {
        state.spoiled = aggregate_.kind != Kind::kCount && aggregate_.kind != Kind::kSample;
        continue;
      }
      if (!counts_rows) AddValues(state, values.subspan(first, end - first));
      state.count += static_cast<int64_t>(end - first);
    }
    return context_.budget.Spend(batch.rows);
  }

  void AddValues(State& state, std::span<const TermId> ids) {
    if (aggregate_.kind == Kind::kSum || aggregate_.kind == Kind::kAverage) {
      for (size_t i = 0; i < ids.size();) {
        double sum = state.real_sum;
        for (; i < ids.size() && ids[i].is_double() && state.sum_type == Type::kDouble; ++i)
          sum += ids[i].real();
        state.real_sum = sum;
        if (i < ids.size()) AddToSum(state, ids[i++]);
      }
    } else if (aggregate_.kind == Kind::kMin || aggregate_.kind == Kind::kMax) {
      // The ids of doubles are in their order, and above all others.
      const auto [least, greatest] = std::ranges::minmax(ids);
      const TermId best = aggregate_.kind == Kind::kMin ? least : greatest;
      for (const TermId id : least.is_double() ? std::span(&best, 1) : ids) {
        if (!state.chosen || Outranks(id, state.chosen)) state.chosen = id;
      }
    } else if (aggregate_.kind == Kind::kConcat) {
      for (size_t i = 0; i < ids.size(); ++i) AddToText(state, ids[i], /*is_first=*/state.count + i == 0);
    } else {
      state.chosen = ids.back();
    }
  }

  // As in XPath, NaN is both the least and the greatest number, so neither MIN nor MAX hides one.
  bool Outranks(TermId id, TermId chosen) const {
    const std::weak_ordering order = CompareIds(id, chosen, context_.terms);
    if (aggregate_.kind == Kind::kMin) return std::is_lt(order);
    const auto is_nan = [&](TermId term) {
      return !term.is_number() && context_.terms.ValueOf(term).is_nan();
    };
    return !is_nan(chosen) && (std::is_gt(order) || is_nan(id));
  }

  void AddToSum(State& state, TermId id) const {
    const Value sum = Calculate(Op::kAdd, state.Sum(), context_.terms.ValueOf(id));
    if (!sum) {
      state.spoiled = true;
    } else if (state.sum_type = sum.type(); sum.is_exact()) {
      state.exact_sum = sum.exact();
    } else {
      state.real_sum = sum.real();
    }
  }

  void AddToText(State& state, TermId id, bool is_first) {
    std::string scratch;
    const Term term = context_.terms.View(id, scratch);
    state.spoiled |= term.kind == TermKind::kBlank;
    if (!memory_.Grow(2 * (aggregate_.separator.size() + term.value.size()))) return;
    if (!is_first) state.text += aggregate_.separator;
    state.text += term.value;
  }

  const Aggregate& aggregate_;
  Context& context_;
  std::vector<State> states_;
  SeenInGroups seen_;
  Reservation memory_;
};

class GroupingOperator final : public Stage {
 public:
  GroupingOperator(const Grouping& grouping, const Wiring& wiring)
      : Stage(wiring),
        select_(*grouping.select),
        parameters_(grouping.parameters),
        groups_(context().budget) {
    Reset();
  }

  bool Push(Batch& batch) override {
    RowList numbers;
    return groups_.Insert(KeyColumnsOf(batch, select_.keys), batch.rows, numbers) &&
           std::ranges::all_of(accumulators_, [&](Accumulator& accumulator) {
             return accumulator.Resize(groups_.size()) && accumulator.Add(batch, numbers);
           });
  }

  void Finish() override {
    // Without GROUP BY there is one group, even of no rows.
    const size_t groups = select_.keys.empty() ? 1 : groups_.size();
    bool going = std::ranges::all_of(accumulators_, [&](Accumulator& each) { return each.Resize(groups); });
    for (size_t first = 0; first < groups && going && context().budget.ok(); first += context().batch_rows) {
      Batch batch = Results(first, std::min(context().batch_rows, groups - first));
      going = Emit(batch);
    }
    Reset();
    Stage::Finish();
  }

 private:
  void Reset() {
    groups_.Clear();
    accumulators_.clear();
    for (const Aggregate& aggregate : select_.aggregates) accumulators_.emplace_back(aggregate, context());
  }

  Batch Results(size_t first, size_t count) {
    Batch batch = context().NewBatch(count);
    for (size_t i = 0; i < select_.keys.size(); ++i) {
      Column& column = batch.columns[select_.keys[i]];
      column.resize(count);
      for (size_t row = 0; row < count; ++row) column[row] = groups_.Part(first + row, i);
    }
    for (size_t i = 0; i < accumulators_.size(); ++i) {
      Column& column = batch.columns[select_.aggregates[i].result];
      for (size_t row = 0; row < count; ++row) column.push_back(accumulators_[i].Result(first + row));
    }
    for (const Variable parameter : parameters_) {
      if (const TermId value = context().seed.row->At(parameter, 0))
        batch.columns[parameter].assign(count, value);
    }
    return batch;
  }

  const Select& select_;
  const std::vector<Variable>& parameters_;
  KeyTable groups_;
  std::deque<Accumulator> accumulators_;
};

}  // namespace

std::unique_ptr<Operator> MakeOperator(const Grouping& grouping, const Wiring& wiring) {
  return std::make_unique<GroupingOperator>(grouping, wiring);
}

}  // namespace kernelgraph::graph::sparql
