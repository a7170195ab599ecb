#include "graph/sparql/budget.h"

#include "base/status.h"

namespace kernelgraph::graph::sparql {
namespace {

// Reading the clock then costs under a hundredth of the work.
constexpr int64_t kWorkBetweenChecks = 2048;
// Asking whether the client is still there may take a system call.
constexpr std::chrono::milliseconds kTimeBetweenAsking{10};

constexpr uint64_t kUnpooledBytes = 16 << 20;

}  // namespace

bool MemoryPool::Loan::Cover(int64_t bytes) {
  const int64_t more = bytes - bytes_;
  if (more <= 0) return true;
  if (pool_.free_bytes_.fetch_sub(more) < more) {
    pool_.free_bytes_ += more;
    return false;
  }
  bytes_ = bytes;
  return true;
}

Budget::Budget(Limits limits)
    : limits_(std::move(limits)), start_(std::chrono::steady_clock::now()), last_asked_(start_) {}

bool Budget::Allows(uint64_t bytes) {
  if (reserved_bytes_ + bytes > limits_.memory_bytes) {
    Stop(Error(absl::StatusCode::kResourceExhausted,
               "the query needs more than its limit of {} MiB of memory; narrow it, or look for patterns "
               "that share no variable",
               limits_.memory_bytes >> 20));
  } else if (limits_.pool != nullptr && reserved_bytes_ + bytes > kUnpooledBytes) {
    if (loan_ == nullptr) loan_ = std::make_shared<MemoryPool::Loan>(*limits_.pool);
    if (!loan_->Cover(static_cast<int64_t>(reserved_bytes_ + bytes - kUnpooledBytes))) {
      Stop(absl::UnavailableError("other queries hold the memory that this one needs; try again"));
    }
  }
  return ok();
}

void Budget::Stop(absl::Status reason) {
  if (ok()) status_ = std::move(reason);
  until_check_ = 0;
}

bool Budget::Check() {
  if (!ok()) return false;
  until_check_ = kWorkBetweenChecks;
  const auto now = std::chrono::steady_clock::now();
  if (now - start_ > limits_.time) {
    Stop(Error(absl::StatusCode::kDeadlineExceeded,
               "the query ran past its limit of {} s; narrow it, or look for patterns that share no variable",
               std::chrono::duration<double>(limits_.time).count()));
  } else if (limits_.cancelled && now - last_asked_ > kTimeBetweenAsking) {
    last_asked_ = now;
    if (limits_.cancelled()) Stop(absl::CancelledError("the query was cancelled"));
  }
  return ok();
}

bool Reservation::Resize(uint64_t bytes) {
  if (bytes > bytes_ && !budget_.Allows(bytes - bytes_)) return false;
  budget_.reserved_bytes_ += bytes - bytes_;
  bytes_ = bytes;
  return true;
}

}  // namespace kernelgraph::graph::sparql
