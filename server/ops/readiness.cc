#include "server/ops/readiness.h"

#include <future>

#include "base/status.h"
#include "server/ops/events.h"

namespace kernelgraph::server {

Readiness::Readiness(std::function<absl::Status()> check_log, std::function<void(bool)> on_change)
    : check_log_(std::move(check_log)),
      on_change_(std::move(on_change)),
      checker_([this] { CheckUntilStopping(); }) {}

Readiness::~Readiness() { BeginStopping(); }

void Readiness::BeginStopping() {
  const absl::MutexLock lock(&mutex_);
  if (stopping_.HasBeenNotified()) return;
  stopping_.Notify();
  on_change_(false);
}

std::string_view Readiness::WhyNot() const {
  const absl::MutexLock lock(&mutex_);
  if (stopping_.HasBeenNotified()) return "the server is stopping";
  return log_is_readable_ ? "" : "the log cannot be read";
}

bool Readiness::LogIsReadable() const {
  const absl::MutexLock lock(&mutex_);
  return log_is_readable_;
}

void Readiness::CheckUntilStopping() {
  constexpr std::chrono::seconds kPatience(10);  // it may have to catch up with a large ingest
  while (!stopping_.WaitForNotificationWithTimeout(absl::Seconds(1))) {
    std::future<absl::Status> answer = std::async(std::launch::async, check_log_);
    if (answer.wait_for(kPatience) == std::future_status::timeout)
      Note(Error(absl::StatusCode::kDeadlineExceeded, "no answer in {} seconds", kPatience.count()));
    Note(answer.get());
  }
}

void Readiness::Note(const absl::Status& answer) {
  const absl::MutexLock lock(&mutex_);
  if (stopping_.HasBeenNotified() || std::exchange(log_is_readable_, answer.ok()) == answer.ok()) return;
  on_change_(answer.ok());
  if (answer.ok()) {
    LogEvent(Severity::kInfo, "the log can be read again");
  } else {
    LogEvent(Severity::kError, "the log cannot be read", {{"error", MessageOf(answer)}});
  }
}

}  // namespace kernelgraph::server
