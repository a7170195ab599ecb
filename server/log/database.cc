#include "server/log/database.h"

#include <google/protobuf/message_lite.h>
#include <zstd.h>

#include <new>
#include <optional>

#include "base/digest.h"
#include "base/status.h"

namespace kernelgraph::server {

namespace {

// No message of ours starts so.
constexpr std::string_view kStartOfFrame = "\x28\xb5\x2f\xfd";

std::string Compressed(std::string_view bytes) {
  std::string buffer(ZSTD_compressBound(bytes.size()), '\0');
  const size_t size =
      ZSTD_compress(buffer.data(), buffer.size(), bytes.data(), bytes.size(), ZSTD_CLEVEL_DEFAULT);
  // With a buffer of that size, only a lack of memory can make it fail.
  if (ZSTD_isError(size) != 0) throw std::bad_alloc();
  return buffer.substr(0, size);
}

std::optional<std::string> Decompressed(std::string_view frame) {
  // Far above any document, and below zstd's marks for a damaged header.
  constexpr uint64_t kPlausibleBytes = uint64_t{1} << 31;
  const uint64_t size = ZSTD_getFrameContentSize(frame.data(), frame.size());
  if (size >= kPlausibleBytes) return std::nullopt;
  std::string bytes(size, '\0');
  if (ZSTD_decompress(bytes.data(), bytes.size(), frame.data(), frame.size()) != size) return std::nullopt;
  return bytes;
}

}  // namespace

std::string Packed(std::string_view bytes) {
  constexpr size_t kWorthIt = 2048;
  return bytes.size() < kWorthIt && !bytes.starts_with(kStartOfFrame) ? std::string(bytes)
                                                                      : Compressed(bytes);
}

std::string Database::Row::Unpacked(int column) const {
  const std::string_view stored = Content(column);
  std::optional<std::string> bytes =
      stored.starts_with(kStartOfFrame) ? Decompressed(stored) : std::string(stored);
  if (!bytes) damage_.Update(absl::DataLossError("a compressed value in the log is damaged"));
  return std::move(bytes).value_or("");
}

void Database::Row::Parse(int column, google::protobuf::MessageLite& message) const {
  if (message.ParseFromString(Unpacked(column))) return;
  damage_.Update(Error(absl::StatusCode::kDataLoss, "a {} in the log is damaged", message.GetTypeName()));
}

absl::Status Database::Run(std::string_view sql, absl::Span<const Value> parameters,
                           absl::FunctionRef<void(const Row&)> on_row) {
  absl::Status damage;
  KG_RETURN_IF_ERROR(Execute(sql, parameters, [&](const Row& row) {
    on_row(row);
    damage.Update(row.damage_);
  }));
  return damage;
}

absl::StatusOr<int64_t> Database::Integer(std::string_view sql, absl::Span<const Value> parameters) {
  int64_t value = 0;
  KG_RETURN_IF_ERROR(Run(sql, parameters, [&](const Row& row) { value = row.Integer(0); }));
  return value;
}

absl::Status Database::InTransaction(absl::FunctionRef<absl::Status()> body) {
  return Enclose(dialect().begin_writing, body);
}

absl::Status Database::InSnapshot(absl::FunctionRef<absl::Status()> body) {
  return Enclose(dialect().begin_snapshot, body);
}

absl::Status Database::Enclose(std::string_view begin, absl::FunctionRef<absl::Status()> body) {
  KG_RETURN_IF_ERROR(Run(begin));
  absl::Status status = body();
  if (status.ok()) status = Run("COMMIT");
  // This fails only where the transaction is gone already.
  if (!status.ok()) Run("ROLLBACK").IgnoreError();
  return status;
}

Blob Blob::Of(std::string_view bytes) { return {Sha256(bytes), Compressed(bytes)}; }

absl::StatusOr<std::string> Blob::Open() const {
  if (std::optional<std::string> bytes = Decompressed(compressed); bytes && Sha256(*bytes) == digest)
    return *std::move(bytes);
  return Error(absl::StatusCode::kDataLoss,
               "the log's copy of {} is damaged; restore the data folder from a backup", digest);
}

}  // namespace kernelgraph::server
