// A bounded pool of connections to one database, opened as they are needed. Thread-safe.
#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>
#include <absl/synchronization/mutex.h>

#include <functional>
#include <memory>
#include <vector>

#include "server/log/database.h"

namespace kernelgraph::server {

class Connections {
 public:
  using Connector = std::function<absl::StatusOr<std::unique_ptr<Database>>()>;

  Connections(Connector connect, size_t most) : connect_(std::move(connect)), vacancies_(most) {}

  // Lends a connection to `body`, which must not ask this pool for a second one.
  absl::Status With(absl::FunctionRef<absl::Status(Database&)> body);

 private:
  bool HasVacancy() const ABSL_SHARED_LOCKS_REQUIRED(mutex_) { return vacancies_ > 0; }

  absl::StatusOr<std::unique_ptr<Database>> Connect();

  const Connector connect_;
  absl::Mutex mutex_;
  size_t vacancies_ ABSL_GUARDED_BY(mutex_);
  std::vector<std::unique_ptr<Database>> idle_ ABSL_GUARDED_BY(mutex_);
  absl::Status slow_failure_ ABSL_GUARDED_BY(mutex_);
  absl::Time failed_ ABSL_GUARDED_BY(mutex_) = absl::InfinitePast();
};

}  // namespace kernelgraph::server
