// The running form of a plan. Each step is an operator that pushes batches to the next.
#pragma once

#include <functional>
#include <memory>

#include "graph/sparql/plan/plan.h"
#include "graph/sparql/run/evaluator.h"

namespace kernelgraph::graph::sparql {

// What all operators of one query share.
struct Context {
  Context(const Query& query, const Plan& plan, Terms& run_terms, Budget& run_budget);

  Batch NewBatch(size_t rows) const { return {width, rows}; }

  const Terms& terms;
  Budget& budget;
  Evaluator evaluator;
  size_t width;
  size_t batch_rows;
  std::vector<uint64_t> actual_rows;  // by step

  struct Seed {
    const Batch* row = nullptr;
    uint64_t serial = 0;  // differs from that of every other seed
  };
  Seed seed;
  uint64_t seeds = 0;
};

class Operator {
 public:
  virtual ~Operator() = default;

  // May change the batch. False once no more rows are wanted, or the budget is spent. Only the
  // modifiers of a SELECT hold rows back; all other operators have passed them on when this returns.
  virtual bool Push(Batch& batch) = 0;
  // The input has ended. Afterwards the operator is ready for another.
  virtual void Finish() {}
};

// Which of the rows that were numbered in the column `tag` have found a partner.
struct MatchedRows {
  Variable tag = 0;
  std::vector<uint8_t> by_number;
};

struct Wiring {
  Context& context;
  Operator& next;
  size_t step = 0;
  // Inside EXISTS: a row that has one partner needs no more.
  const MatchedRows* settled = nullptr;
};

class Stage : public Operator {
 public:
  explicit Stage(const Wiring& wiring) : wiring_(wiring) {}
  void Finish() override { wiring_.next.Finish(); }

  Context& context() const { return wiring_.context; }
  const MatchedRows* settled() const { return wiring_.settled; }

  // These return as Push() does.
  bool Emit(Batch& batch);
  // `chosen` is in rising order.
  bool EmitRows(Batch& batch, const RowList& chosen);

 private:
  Wiring wiring_;
};

class Chain {
 public:
  // Takes what comes out of the last step, and returns as Operator::Push() does.
  using Sink = std::function<bool(Batch&)>;

  Chain(const Pipeline& pipeline, Context& context, Sink sink, const MatchedRows* settled = nullptr);

  bool Push(Batch& batch) { return operators_.back()->Push(batch); }
  // Runs it on that one row, to the end.
  void Run(Batch row);

 private:
  std::vector<std::unique_ptr<Operator>> operators_;  // the last step first
};

// A step that has nothing to do when its input ends. `push(stage, batch)` is its Push().
template <typename Callable>
std::unique_ptr<Operator> MakeStage(const Wiring& wiring, Callable push) {
  struct FunctionStage final : Stage {
    FunctionStage(const Wiring& own, Callable function) : Stage(own), call(std::move(function)) {}
    bool Push(Batch& batch) override { return call(*this, batch); }

    Callable call;
  };
  return std::make_unique<FunctionStage>(wiring, std::move(push));
}

// The output of a join for one batch: each match is a row of the input and values for some variables.
class Matches {
 public:
  // A match has a value for each node. Those of constants are not used.
  Matches(Stage& stage, const Batch& input, std::span<const Node> nodes);

  // Whether more matches of that row are of any use.
  bool Wants(size_t row) const { return going_ && (tags_ == nullptr || settled_[tags_[row].integer()] == 0); }

  // Returns Wants(row).
  template <size_t Count>
  bool Add(size_t row, std::span<const TermId, Count> values) {
    for (size_t i = 0; i < values.size(); ++i) values_[i * capacity_ + count_] = values[i];
    rows_[count_++] = static_cast<uint32_t>(row);
    if (count_ < capacity_) return true;
    Flush();
    return Wants(row);
  }

  // Adds `count` matches of one row, whether or not it is settled. There is a column of values for each node,
  // which for a constant may be null.
  void AddMany(size_t row, size_t count, std::span<const TermId* const> columns);

  // As Add(), unless the row binds one of the variables otherwise. An unbound value fits anything.
  bool AddIfCompatible(size_t row, std::span<TermId> values);

  // Pays for work that gave no match.
  void Spend(size_t work) { going_ = going_ && stage_.context().budget.Spend(work); }

  // Passes on what is left, and returns as Operator::Push() does.
  bool Flush();

 private:
  Stage& stage_;
  const Batch& input_;
  std::span<const Node> nodes_;
  const TermId* tags_ = nullptr;
  const uint8_t* settled_ = nullptr;
  size_t capacity_;
  size_t count_ = 0;
  RowList rows_;
  std::vector<TermId> values_;  // a stretch of `capacity_` for each node
  bool going_ = true;
};

// What a batch gives one place of a pattern.
class Place {
 public:
  Place(Node node, const Batch& batch, const Terms& terms)
      : constant_(terms.IdOf(node)),
        column_(node.is_variable() && !batch.columns[node.index].empty() ? batch.columns[node.index].data()
                                                                         : nullptr) {}

  TermId operator[](size_t row) const { return column_ == nullptr ? constant_ : column_[row]; }

 private:
  TermId constant_;
  const TermId* column_;
};

std::unique_ptr<Operator> MakeOperator(const Scan& scan, const Wiring& wiring);
std::unique_ptr<Operator> MakeOperator(const Walk& walk, const Wiring& wiring);
std::unique_ptr<Operator> MakeOperator(const Inline& table, const Wiring& wiring);
std::unique_ptr<Operator> MakeOperator(const Filter& filter, const Wiring& wiring);
std::unique_ptr<Operator> MakeOperator(const Extend& extend, const Wiring& wiring);
std::unique_ptr<Operator> MakeOperator(const Equate& equate, const Wiring& wiring);
std::unique_ptr<Operator> MakeOperator(const HashJoin& join, const Wiring& wiring);
std::unique_ptr<Operator> MakeOperator(const LeftJoin& join, const Wiring& wiring);
std::unique_ptr<Operator> MakeOperator(const SemiJoin& join, const Wiring& wiring);
std::unique_ptr<Operator> MakeOperator(const Branches& branches, const Wiring& wiring);
std::unique_ptr<Operator> MakeOperator(const Grouping& grouping, const Wiring& wiring);
std::unique_ptr<Operator> MakeOperator(const Sort& sort, const Wiring& wiring);
std::unique_ptr<Operator> MakeOperator(const Distinct& distinct, const Wiring& wiring);
std::unique_ptr<Operator> MakeOperator(const Slice& slice, const Wiring& wiring);

}  // namespace kernelgraph::graph::sparql
