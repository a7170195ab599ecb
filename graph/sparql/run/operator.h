// The running form of a plan. Each step is an operator that pushes batches to the next.
#pragma once

#include <functional>
#include <memory>

#include "graph/sparql/plan/plan.h"
#include "graph/sparql/run/batch.h"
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

// The end of a pipeline.
class Sink final : public Operator {
 public:
  explicit Sink(std::function<bool(Batch&)> take) : take_(std::move(take)) {}
  bool Push(Batch& batch) override { return take_(batch); }

 private:
  std::function<bool(Batch&)> take_;
};

// Which of the rows that were numbered in the column `tag` have found a partner.
struct Partnered {
  Variable tag = 0;
  std::vector<uint8_t> by_number;
};

struct Wiring {
  Context& context;
  Operator& next;
  size_t step = 0;
  // Inside EXISTS: a row that has one partner needs no more.
  const Partnered* settled = nullptr;
};

class Stage : public Operator {
 public:
  explicit Stage(const Wiring& wiring) : wiring_(wiring) {}
  void Finish() override { wiring_.next.Finish(); }

  Context& context() const { return wiring_.context; }
  const Partnered* settled() const { return wiring_.settled; }

  // These return as Push() does.
  bool Emit(Batch& batch);
  // `chosen` is in rising order.
  bool EmitRows(Batch& batch, const RowList& chosen);

 private:
  Wiring wiring_;
};

class Chain {
 public:
  Chain(const Pipeline& pipeline, Context& context, Operator& sink, const Partnered* settled = nullptr);

  bool Push(Batch& batch) { return first_->Push(batch); }
  // Runs it on that one row, to the end.
  void Run(Batch row);

 private:
  std::vector<std::unique_ptr<Operator>> operators_;
  Operator* first_;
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
