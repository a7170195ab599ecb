#include "server/log/postgres.h"

#include <absl/strings/str_replace.h>
#include <absl/time/clock.h>
#include <endian.h>
#include <poll.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <deque>
#include <vector>

#include "base/status.h"
#include "base/strings.h"
#include "base/text.h"
#include "server/log/libpq.h"

namespace kernelgraph::server {
namespace {

// Longer than the lock_timeout below, whose error says more.
constexpr absl::Duration kLongestSilence = absl::Seconds(30);

// A server that freezes in a transaction must not keep the others from writing for long. And an
// acknowledged receipt has to be on disk, and on that of any synchronous standby, whatever the database's
// default is. Without fresh statistics, the planner would fetch and sort a whole group of records for its
// first few.
constexpr std::string_view kSessionSettings = R"(SELECT
    set_config('lock_timeout', '25s', false),
    set_config('enable_bitmapscan', 'off', false),
    set_config('idle_in_transaction_session_timeout',
               regexp_replace(current_setting('idle_in_transaction_session_timeout'), '^0$', '20s'), false),
    set_config('synchronous_commit',
               CASE current_setting('synchronous_commit') WHEN 'remote_apply' THEN 'remote_apply' ELSE 'on' END, false))";

// That timeout does not end a server that froze while it was sending a statement.
constexpr std::string_view kEndFrozenHolder = R"(SELECT pg_terminate_backend(pid)
    FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE locktype = 'advisory' AND granted AND (classid::BIGINT << 32 | objid::BIGINT) = ?
      AND datname = current_database() AND usename = current_user AND wait_event = 'ClientRead'
      AND clock_timestamp() - state_change > current_setting('idle_in_transaction_session_timeout')::INTERVAL)";

class PostgresRow final : public Database::Row {
 public:
  explicit PostgresRow(const PGresult* result) : result_(result) {}

  // Of any width, the high byte first.
  int64_t Integer(int column) const override {
    const std::string_view bytes = Content(column);
    uint64_t value = !bytes.empty() && static_cast<signed char>(bytes.front()) < 0 ? UINT64_MAX : 0;
    for (const char byte : bytes) value = value << 8 | static_cast<unsigned char>(byte);
    return static_cast<int64_t>(value);
  }

  std::string_view Content(int column) const override {
    return {Pq().PQgetvalue(result_, 0, column), static_cast<size_t>(Pq().PQgetlength(result_, 0, column))};
  }

 private:
  const PGresult* result_;
};

// Parameters in the binary form of the protocol.
class WireParameters {
 public:
  explicit WireParameters(absl::Span<const Database::Value> parameters) {
    constexpr Oid kBytea = 17;
    constexpr Oid kBigint = 20;
    constexpr Oid kText = 25;
    for (const Database::Value& value : parameters) {
      if (const auto* integer = std::get_if<int64_t>(&value)) {
        const uint64_t high_first = htobe64(*integer);
        Add(kBigint, owned_.emplace_back(reinterpret_cast<const char*>(&high_first), sizeof high_first));
      } else if (const auto* text = std::get_if<std::string_view>(&value)) {
        // Its text cannot hold a NUL, as a client's name for itself might.
        Add(kText,
            owned_.emplace_back(absl::StrReplaceAll(std::string(*text), {{std::string(1, '\0'), "\uFFFD"}})));
      } else {
        Add(kBytea, std::get<Database::Bytes>(value).bytes);
      }
    }
  }

  bool SendWith(const std::string& sql, PGconn* connection) const {
    const std::vector<int> binary(types_.size(), 1);
    return Pq().PQsendQueryParams(connection, sql.c_str(), static_cast<int>(types_.size()), types_.data(),
                                  values_.data(), lengths_.data(), binary.data(), /*resultFormat=*/1) == 1;
  }

 private:
  void Add(Oid type, std::string_view bytes) {
    types_.push_back(type);
    // A null pointer would send NULL.
    values_.push_back(bytes.empty() ? "" : bytes.data());
    lengths_.push_back(static_cast<int>(bytes.size()));
  }

  std::deque<std::string> owned_;
  std::vector<Oid> types_;
  std::vector<const char*> values_;
  std::vector<int> lengths_;
};

std::string WithNumberedParameters(std::string_view sql) {
  std::string numbered;
  int count = 0;
  for (const char letter : sql) {
    if (letter == '?') {
      numbered += fmt::format("${}", ++count);
    } else {
      numbered += letter;
    }
  }
  return numbered;
}

std::string GistOf(std::string_view message) { return Printable(Trim(FirstLine(message))); }

// The codes are those of the manual's appendix "PostgreSQL Error Codes".
absl::Status ErrorOfResult(const PGresult* result) {
  const char* const field = Pq().PQresultErrorField(result, PG_DIAG_SQLSTATE);
  const std::string_view state = field == nullptr ? "" : field;
  if (state == "53100")
    return absl::ResourceExhaustedError("the database's disk is full, so nothing was stored");
  const absl::StatusCode code = state == "XX001" || state == "XX002" ? absl::StatusCode::kDataLoss
                                : state.starts_with("42")            ? absl::StatusCode::kFailedPrecondition
                                                                     : absl::StatusCode::kUnavailable;
  return Error(code, "PostgreSQL: {}", GistOf(Pq().PQresultErrorMessage(result)));
}

// libpq's own complaint would quote the URL, password and all.
absl::Status CheckUrl(const std::string& url) {
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> parsed(
      Pq().PQconninfoParse(url.c_str(), nullptr), Pq().PQconninfoFree);
  const std::string_view before_query = std::string_view(url).substr(0, url.find('?'));
  // A bare `@` or `/` in a password would make its rest a name, which messages do quote.
  const size_t start = url.find("://") + 3;
  const size_t at = before_query.rfind('@');
  const bool is_ambiguous = at != std::string::npos && before_query.find_first_of("@/", start) != at;
  if (parsed != nullptr && !is_ambiguous &&
      (url.starts_with("postgres://") || url.starts_with("postgresql://")))
    return absl::OkStatus();
  return InvalidArgument(
      "expected the database as postgres://USER:PASSWORD@HOST:PORT/NAME, with special characters "
      "percent-encoded");
}

}  // namespace

absl::StatusOr<std::unique_ptr<Postgres>> Postgres::Connect(const std::string& url) {
  KG_RETURN_IF_ERROR(LoadLibpq());
  KG_RETURN_IF_ERROR(CheckUrl(url));
  // The URL overrides those before it. A standby may lag, and so is never used, not even to read.
  const std::array<const char*, 7> keys = {"fallback_application_name",
                                           "connect_timeout",
                                           "keepalives_idle",
                                           "dbname",
                                           "client_encoding",
                                           "target_session_attrs",
                                           nullptr};
  const std::array<const char*, 7> values = {"kernelgraph", "5",          "30",   url.c_str(),
                                             "UTF8",        "read-write", nullptr};
  std::unique_ptr<Postgres> database(
      new Postgres(Pq().PQconnectdbParams(keys.data(), values.data(), /*expand_dbname=*/1)));
  PGconn* const connection = database->connection_;
  if (Pq().PQstatus(connection) != CONNECTION_OK || Pq().PQsetnonblocking(connection, 1) != 0)
    return database->Break(Pq().PQerrorMessage(connection));
  Pq().PQsetNoticeProcessor(
      connection, [](void*, const char*) {}, nullptr);
  KG_RETURN_IF_ERROR(database->Run(kSessionSettings));
  return database;
}

Postgres::~Postgres() { Pq().PQfinish(connection_); }

absl::Status Postgres::Lock(std::string_view name) {
  int64_t key = 0;
  bool is_held = false;
  KG_RETURN_IF_ERROR(
      Run("SELECT key, pg_try_advisory_xact_lock(key) FROM hashtextextended(current_schema() || ' ' || ?, 0) "
          "AS key",
          {name}, [&](const Row& row) {
            key = row.Integer(0);
            is_held = row.Integer(1) != 0;
          }));
  if (is_held) return absl::OkStatus();
  KG_RETURN_IF_ERROR(Run(kEndFrozenHolder, {key}));
  return Run("SELECT pg_advisory_xact_lock(?)", {key});
}

absl::Status Postgres::LockShared(std::string_view name) {
  return Run("SELECT pg_advisory_xact_lock_shared(hashtextextended(current_schema() || ' ' || ?, 0))",
             {name});
}

absl::Status Postgres::Announce() { return Run("NOTIFY kernelgraph"); }

absl::Status Postgres::ListenForAnnouncements() { return Run("LISTEN kernelgraph"); }

absl::StatusOr<bool> Postgres::AwaitAnnouncement(absl::Duration patience) {
  if (AwaitSocket(POLLIN, patience) && Pq().PQconsumeInput(connection_) == 0)
    return Break(Pq().PQerrorMessage(connection_));
  bool heard = false;
  while (PGnotify* const announcement = Pq().PQnotifies(connection_)) {
    Pq().PQfreemem(announcement);
    heard = true;
  }
  return heard;
}

absl::StatusOr<int64_t> Postgres::Format() {
  if (!has_log_) {
    KG_ASSIGN_OR_RETURN(const int64_t tables,
                        Integer("SELECT count(*) FROM pg_tables WHERE schemaname = current_schema() AND "
                                "tablename = 'kernelgraph'"));
    if (tables == 0) return 0;
    has_log_ = true;
  }
  return Integer("SELECT format FROM kernelgraph");
}

absl::Status Postgres::SetFormat(int64_t format) {
  KG_RETURN_IF_ERROR(Run("CREATE TABLE IF NOT EXISTS kernelgraph (format BIGINT NOT NULL)"));
  KG_RETURN_IF_ERROR(Run("DELETE FROM kernelgraph"));
  return Run("INSERT INTO kernelgraph VALUES (?)", {format});
}

// An idle connection has something to read only once the database has closed it.
bool Postgres::IsSound() {
  return broken_.ok() && Pq().PQtransactionStatus(connection_) == PQTRANS_IDLE &&
         !AwaitSocket(POLLIN, absl::ZeroDuration()) && CheckIsPrimary().ok();
}

// libpq asks only as it connects, and a session outlives the fencing of its database in a failover.
absl::Status Postgres::CheckIsPrimary() {
  KG_ASSIGN_OR_RETURN(const int64_t is_read_only,
                      Integer("SELECT current_setting('transaction_read_only')::BOOLEAN"));
  return is_read_only == 0 ? absl::OkStatus() : Break("it is no longer the primary");
}

const Database::Dialect& Postgres::dialect() const {
  static constexpr Dialect kDialect{.begin_writing = "BEGIN ISOLATION LEVEL READ COMMITTED",
                                    .begin_snapshot = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
                                    .integer_type = "BIGINT",
                                    .bytes_type = "BYTEA",
                                    .claim_rows = "FOR UPDATE SKIP LOCKED"};
  return kDialect;
}

std::string Postgres::name() const {
  return Printable(fmt::format("the database {} at {}", Pq().PQdb(connection_), Pq().PQhost(connection_)));
}

absl::Status Postgres::Execute(std::string_view sql, absl::Span<const Value> parameters,
                               absl::FunctionRef<void(const Row&)> on_row) {
  KG_RETURN_IF_ERROR(broken_);
  KG_RETURN_IF_ERROR(Send(sql, parameters));
  absl::Status status;
  while (true) {
    while (Pq().PQisBusy(connection_) != 0) KG_RETURN_IF_ERROR(Exchange(POLLIN));
    const std::unique_ptr<PGresult, decltype(&PQclear)> result(Pq().PQgetResult(connection_), Pq().PQclear);
    if (result == nullptr) return status;
    const ExecStatusType kind = Pq().PQresultStatus(result.get());
    if (kind == PGRES_SINGLE_TUPLE) {
      on_row(PostgresRow(result.get()));
    } else if (kind != PGRES_TUPLES_OK && kind != PGRES_COMMAND_OK) {
      status.Update(ErrorOfResult(result.get()));
    } else if (sql == "COMMIT" && Pq().PQcmdStatus(result.get()) != sql) {
      // After an error that someone passed over, COMMIT succeeds by rolling back.
      status.Update(absl::UnavailableError("PostgreSQL rolled the transaction back"));
    }
  }
}

absl::Status Postgres::Send(std::string_view sql, absl::Span<const Value> parameters) {
  // Row by row, so that a table need not fit in memory.
  if (!WireParameters(parameters).SendWith(WithNumberedParameters(sql), connection_) ||
      Pq().PQsetSingleRowMode(connection_) == 0) {
    return Break(Pq().PQerrorMessage(connection_));
  }
  int unsent = Pq().PQflush(connection_);
  for (; unsent == 1; unsent = Pq().PQflush(connection_)) KG_RETURN_IF_ERROR(Exchange(POLLIN | POLLOUT));
  return unsent == 0 ? absl::OkStatus() : Break(Pq().PQerrorMessage(connection_));
}

absl::Status Postgres::Exchange(int events) {
  if (!AwaitSocket(events, kLongestSilence))
    return Break("it was silent for " + absl::FormatDuration(kLongestSilence));
  return Pq().PQconsumeInput(connection_) == 1 ? absl::OkStatus() : Break(Pq().PQerrorMessage(connection_));
}

bool Postgres::AwaitSocket(int events, absl::Duration patience) const {
  pollfd socket{Pq().PQsocket(connection_), static_cast<short>(events)};
  // poll() passes over a closed socket, of which the next call will tell.
  if (socket.fd < 0) return true;
  const absl::Time deadline = absl::Now() + patience;
  int ready = 0;
  do {
    const int64_t left_ms = std::max<int64_t>(absl::ToInt64Milliseconds(deadline - absl::Now()), 0);
    ready = poll(&socket, 1, static_cast<int>(left_ms));
  } while (ready < 0 && errno == EINTR);
  return ready > 0;
}

absl::Status Postgres::Break(std::string_view cause) {
  broken_ = Error(absl::StatusCode::kUnavailable, "cannot reach PostgreSQL: {}", GistOf(cause));
  return broken_;
}

}  // namespace kernelgraph::server
