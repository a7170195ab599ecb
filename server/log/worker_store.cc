#include "server/log/worker_store.h"

#include "base/status.h"
#include "server/log/timestamps.h"

namespace kernelgraph::server {

namespace {

absl::StatusOr<std::vector<v1::Worker>> StoredAt(const WorkerPlace& place, Database& database) {
  return database.Messages<v1::Worker>("SELECT worker FROM workers WHERE host = ? AND machine = ?",
                                       {place.first, place.second});
}

}  // namespace

WorkerPlace PlaceOf(const v1::Worker& worker) {
  return {worker.host(),
          worker.project().empty() ? worker.machine() : worker.machine() + '\n' + worker.project()};
}

// Heartbeats are no part of the log: a crash of the database may drop them, so writing one costs no
// sync. Their times are by the database's clock, since those of the servers may differ.
absl::Status WorkerStore::Prepare() {
  if (!is_shared()) return absl::OkStatus();
  return log_.Write([](Database& database) {
    KG_RETURN_IF_ERROR(database.Lock("schema"));
    KG_RETURN_IF_ERROR(database.Run(R"(CREATE UNLOGGED TABLE IF NOT EXISTS heartbeats (
        worker_id TEXT PRIMARY KEY,
        server TEXT NOT NULL,
        attendance BIGINT NOT NULL,
        heard TIMESTAMPTZ NOT NULL,
        heartbeat BYTEA NOT NULL))"));
    // Those that were left by a server that crashed.
    return database.Run("DELETE FROM heartbeats WHERE heard < now() - interval '8 days'");
  });
}

absl::Status WorkerStore::Save(const v1::Worker& worker) {
  const WorkerPlace place = PlaceOf(worker);
  return log_.Write([&](Database& database) {
    KG_RETURN_IF_ERROR(database.Lock(fmt::format("worker {} {}", place.first, place.second)));
    const auto stored = StoredAt(place, database);
    // A damaged one is replaced, as is one from the future, which is of a clock that has been set back since.
    if (!absl::IsDataLoss(stored.status())) KG_RETURN_IF_ERROR(stored.status());
    const absl::Time seen =
        stored.ok() && !stored->empty() ? FromProto(stored->front().last_seen()) : absl::InfinitePast();
    if (FromProto(worker.last_seen()) < seen && seen <= log_.clock().Now()) return absl::OkStatus();
    return database.Run(
        "INSERT INTO workers VALUES (?, ?, ?) ON CONFLICT (host, machine) DO UPDATE SET worker = "
        "excluded.worker",
        {place.first, place.second, Database::Bytes{worker.SerializeAsString()}});
  });
}

absl::Status WorkerStore::Forget(const v1::Worker& worker) {
  const WorkerPlace place = PlaceOf(worker);
  return log_.Write([&](Database& database) -> absl::Status {
    KG_RETURN_IF_ERROR(database.Lock(fmt::format("worker {} {}", place.first, place.second)));
    KG_ASSIGN_OR_RETURN(const std::vector<v1::Worker> stored, StoredAt(place, database));
    if (stored.empty() || FromProto(stored.front().last_seen()) > FromProto(worker.last_seen()))
      return absl::OkStatus();
    return database.Run("DELETE FROM workers WHERE host = ? AND machine = ?", {place.first, place.second});
  });
}

absl::StatusOr<std::vector<v1::Worker>> WorkerStore::LastOfEachMachine() const {
  return log_.Read(
      [](Database& database) { return database.Messages<v1::Worker>("SELECT worker FROM workers"); });
}

absl::Status WorkerStore::Share(const v1::AttendRequest& heartbeat, uint64_t attendance) {
  if (!is_shared()) return absl::OkStatus();
  // Not by Write(), where it could wait behind large batches until the worker's leases have ended.
  return log_.Read([&](Database& database) {
    return database.Run(
        "INSERT INTO heartbeats VALUES (?, ?, ?, now(), ?) ON CONFLICT (worker_id) DO UPDATE SET server = "
        "excluded.server, attendance = excluded.attendance, heard = excluded.heard, heartbeat = "
        "excluded.heartbeat",
        {heartbeat.worker().id(), this_server_, static_cast<int64_t>(attendance),
         Database::Bytes{heartbeat.SerializeAsString()}});
  });
}

absl::Status WorkerStore::Withdraw(const std::string& worker_id, uint64_t attendance) {
  if (!is_shared()) return absl::OkStatus();
  return log_.Write([&](Database& database) {
    return database.Run("DELETE FROM heartbeats WHERE worker_id = ? AND server = ? AND attendance = ?",
                        {worker_id, this_server_, static_cast<int64_t>(attendance)});
  });
}

absl::StatusOr<std::vector<v1::AttendRequest>> WorkerStore::HeardElsewhere(absl::Duration within) const {
  std::vector<v1::AttendRequest> heartbeats;
  const auto add = [&](const Database::Row& row) {
    row.Parse(0, heartbeats.emplace_back());
    *heartbeats.back().mutable_worker()->mutable_last_seen() =
        ToProto(log_.clock().Now() - absl::Milliseconds(row.Integer(1)));
  };
  KG_RETURN_IF_ERROR(log_.Read([&](Database& database) {
    return database.Run(
        "SELECT heartbeat, (1000 * extract(epoch FROM now() - heard))::BIGINT FROM heartbeats "
        "WHERE server <> ? AND heard > now() - ? * interval '1 millisecond'",
        {this_server_, absl::ToInt64Milliseconds(within)}, add);
  }));
  return heartbeats;
}

}  // namespace kernelgraph::server
