// What one query may spend. Every long loop pays here, and ends once the budget is spent.
#pragma once

#include <absl/status/status.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>

namespace kernelgraph::graph::sparql {

// Memory that queries share, so that many large ones cannot together take more than one machine has.
// Thread-safe.
class MemoryPool {
 public:
  explicit MemoryPool(uint64_t bytes) : free_bytes_(static_cast<int64_t>(bytes)) {}

  // Gives back what it has when it ends, which has to be before the pool does.
  class Loan {
   public:
    explicit Loan(MemoryPool& pool) : pool_(pool) {}
    Loan(const Loan&) = delete;
    Loan& operator=(const Loan&) = delete;
    ~Loan() { pool_.free_bytes_ += bytes_; }

    // Grows to at least `bytes`, if the pool has them.
    bool Cover(int64_t bytes);

   private:
    MemoryPool& pool_;
    int64_t bytes_ = 0;
  };

 private:
  std::atomic<int64_t> free_bytes_;
};

struct Limits {
  std::chrono::milliseconds time = std::chrono::seconds(30);
  // For the result, hash tables, sort buffers and computed terms together.
  uint64_t memory_bytes = uint64_t{1} << 30;
  // If there is one, all but the first few MiB come from it, so that a small query always runs.
  MemoryPool* pool = nullptr;
  // Asked every few milliseconds, on the thread that runs the query.
  std::function<bool()> cancelled;
};

// For one thread. Its time runs from its making.
class Budget {
 public:
  explicit Budget(Limits limits = {});

  // Counts `work`, in units of about a row. False once the query has to end.
  bool Spend(size_t work = 1) {
    until_check_ -= static_cast<int64_t>(work);
    return until_check_ > 0 || Check();
  }

  // Whether that much more memory would fit. If not, the query ends.
  bool Allows(uint64_t bytes);

  // Ends the query. The first reason is kept.
  void Stop(absl::Status reason);

  bool ok() const { return status_.ok(); }
  // DeadlineExceeded, ResourceExhausted, Unavailable (the pool is empty), Cancelled, or what Stop() was
  // given.
  const absl::Status& status() const { return status_; }
  // Null if the query has taken nothing from a pool.
  const std::shared_ptr<MemoryPool::Loan>& loan() const { return loan_; }

 private:
  friend class Reservation;

  bool Check();

  Limits limits_;
  std::chrono::steady_clock::time_point start_;
  std::chrono::steady_clock::time_point last_asked_;
  int64_t until_check_ = 0;
  uint64_t reserved_bytes_ = 0;
  std::shared_ptr<MemoryPool::Loan> loan_;
  absl::Status status_;
};

// Memory that counts against a budget, which has to outlive it.
class Reservation {
 public:
  explicit Reservation(Budget& budget) : budget_(budget) {}
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;
  ~Reservation() { budget_.reserved_bytes_ -= bytes_; }

  // False if that is too much, which ends the query.
  bool Resize(uint64_t bytes);
  bool Grow(uint64_t bytes) { return Resize(bytes_ + bytes); }

 private:
  Budget& budget_;
  uint64_t bytes_ = 0;
};

}  // namespace kernelgraph::graph::sparql
