// One connection to SQLite or PostgreSQL, for one thread at a time. Statements are in the SQL that
// both understand, with `?` for each parameter.
//
// A full disk is ResourceExhausted, damage is DataLoss, and a database that does not answer is
// Unavailable.
#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>
#include <absl/types/span.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/status.h"

namespace google::protobuf {
class MessageLite;
}

namespace kernelgraph::server {

class Database {
 public:
  // As a parameter, a std::string_view is text, and this is binary.
  struct Bytes {
    std::string_view bytes;
  };
  using Value = std::variant<int64_t, std::string_view, Bytes>;

  // Valid during one call of a row callback. NULL reads as 0, or as empty.
  class Row {
   public:
    virtual ~Row() = default;
    virtual int64_t Integer(int column) const = 0;
    virtual std::string_view Content(int column) const = 0;
    // Both undo Packed(). If the column is damaged, the statement ends in DataLoss.
    std::string Unpacked(int column) const;
    void Parse(int column, google::protobuf::MessageLite& message) const;

   private:
    friend class Database;

    mutable absl::Status damage_;
  };

  // Where the two differ in spelling.
  struct Dialect {
    std::string_view begin_writing;
    std::string_view begin_snapshot;
    std::string_view integer_type;
    std::string_view bytes_type;
    std::string_view table_options;
    // Ends a SELECT, which then locks its rows and passes over those that another has locked.
    std::string_view claim_rows;
  };

  virtual ~Database() = default;

  absl::Status Run(
      std::string_view sql, absl::Span<const Value> parameters = {},
      absl::FunctionRef<void(const Row&)> on_row = [](const Row&) {});

  // The first column of the last row that a statement gives, or 0.
  absl::StatusOr<int64_t> Integer(std::string_view sql, absl::Span<const Value> parameters = {});

  // The message in the first column of each row.
  template <typename Message>
  absl::StatusOr<std::vector<Message>> Messages(std::string_view sql,
                                                absl::Span<const Value> parameters = {}) {
    std::vector<Message> messages;
    KG_RETURN_IF_ERROR(Run(sql, parameters, [&](const Row& row) { row.Parse(0, messages.emplace_back()); }));
    return messages;
  }

  // Runs `body` and commits, or rolls back. After Unavailable it may have been committed all the same.
  absl::Status InTransaction(absl::FunctionRef<absl::Status()> body);
  // Runs `body`, whose statements all see one moment.
  absl::Status InSnapshot(absl::FunctionRef<absl::Status()> body);

  // In a transaction: waits for others that hold the name, and holds it to the end. Later statements
  // see all that they committed.
  virtual absl::Status Lock(std::string_view name) = 0;
  // Likewise, but it waits only for Lock(), and only that waits for it.
  virtual absl::Status LockShared(std::string_view name) = 0;
  // In a transaction: wakes the other servers once it is committed.
  virtual absl::Status Announce() = 0;

  // The version of the log's format; 0 if there is no log yet.
  virtual absl::StatusOr<int64_t> Format() = 0;
  virtual absl::Status SetFormat(int64_t format) = 0;

  // Whether an idle connection is fit for another use.
  virtual bool IsSound() = 0;
  virtual const Dialect& dialect() const = 0;
  // For messages; it has no password.
  virtual std::string name() const = 0;

 private:
  virtual absl::Status Execute(std::string_view sql, absl::Span<const Value> parameters,
                               absl::FunctionRef<void(const Row&)> on_row) = 0;

  absl::Status Enclose(std::string_view begin, absl::FunctionRef<absl::Status()> body);
};

// Bytes as the log keeps them: one zstd frame, named by the SHA-256 of what it holds.
struct Blob {
  std::string digest;
  std::string compressed;

  static Blob Of(std::string_view bytes);

  // DataLoss if the bytes do not have the digest.
  absl::StatusOr<std::string> Open() const;
};

// As one zstd frame if that is worth it, and else as they are.
std::string Packed(std::string_view bytes);

// These three are in sqlite.cc.

// The log's file in a data folder.
std::filesystem::path LogFileIn(const std::filesystem::path& folder);

// The file has to exist, and is not changed.
absl::StatusOr<std::unique_ptr<Database>> OpenSqliteToRead(const std::filesystem::path& file);
// Makes the file if need be. Every commit is synced.
absl::StatusOr<std::unique_ptr<Database>> OpenSqlite(const std::filesystem::path& file);

// Where a log is kept.
struct LogLocation {
  // SQLite, for one server.
  std::filesystem::path folder = "kernelgraph-data";
  // If set, PostgreSQL instead, for any number of servers. It may hold a password.
  std::string url;
};

}  // namespace kernelgraph::server
