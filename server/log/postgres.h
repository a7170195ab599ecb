// A connection to PostgreSQL. No call waits for good on a database that has stopped answering.
//
// A statement gives up after 30 seconds of silence, and a new connection after 5. A replica that freezes in a
// write is cut off after `idle_in_transaction_session_timeout`, or 20 seconds if that is not set; writes that
// wait for it may fail, and can be sent again.
//
// A standby is refused even for reading. Of several hosts in the URL, the one that takes writes is used, and
// each call checks that it still does. `synchronous_commit` is raised to `on`, so a write waits for any
// synchronous standby. If entries that a replica has seen are gone, it refuses their project with DataLoss,
// and is not ready until it is restarted.
#pragma once

#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include <memory>
#include <string>

#include "server/log/database.h"

struct pg_conn;

namespace kernelgraph::server {

class Postgres final : public Database {
 public:
  // `url` is postgres://..., with any parameter of libpq.
  static absl::StatusOr<std::unique_ptr<Postgres>> Connect(const std::string& url);
  Postgres(const Postgres&) = delete;
  Postgres& operator=(const Postgres&) = delete;
  ~Postgres() override;

  absl::Status Lock(std::string_view name) override;
  absl::Status LockShared(std::string_view name) override;
  absl::Status Announce() override;
  absl::StatusOr<int64_t> Format() override;
  absl::Status SetFormat(int64_t format) override;
  bool IsSound() override;
  const Dialect& dialect() const override;
  std::string name() const override;

  absl::Status CheckIsPrimary();
  absl::Status ListenForAnnouncements();
  // Whether there were any since the last call, or within `patience`.
  absl::StatusOr<bool> AwaitAnnouncement(absl::Duration patience);

 private:
  explicit Postgres(pg_conn* connection) : connection_(connection) {}

  absl::Status Execute(std::string_view sql, absl::Span<const Value> parameters,
                       absl::FunctionRef<void(const Row&)> on_row) override;
  absl::Status Send(std::string_view sql, absl::Span<const Value> parameters);
  // Waits until the socket is ready for `events`, and takes what has come.
  absl::Status Exchange(int events);
  bool AwaitSocket(int events, absl::Duration patience) const;
  absl::Status Break(std::string_view cause);

  pg_conn* connection_;
  absl::Status broken_;
  bool has_log_ = false;
};

}  // namespace kernelgraph::server
