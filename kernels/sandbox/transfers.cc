#include "kernels/sandbox/transfers.h"

#include "base/status.h"
#include "base/strings.h"

namespace kernelgraph::kernels {
namespace {

// Up to this size, one more copy on the host is cheaper than one more transfer.
constexpr size_t kSmallSpanBytes = size_t{96} << 10;

}  // namespace

absl::Status WriteInOrder(Memory& memory, size_t offset, std::initializer_list<std::string_view> pieces) {
  size_t total = 0;
  for (const std::string_view piece : pieces) total += piece.size();
  if (total <= kSmallSpanBytes) return memory.Write(offset, Join(pieces, ""));
  for (const std::string_view piece : pieces) {
    KG_RETURN_IF_ERROR(memory.Write(offset, piece));
    offset += piece.size();
  }
  return absl::OkStatus();
}

absl::StatusOr<SpanReader> SpanReader::Of(Memory& memory, size_t begin, size_t end) {
  SpanReader reader(memory, begin);
  if (end - begin > kSmallSpanBytes) return reader;
  reader.copy_.resize(end - begin);
  KG_RETURN_IF_ERROR(memory.Read(begin, reader.copy_));
  return reader;
}

absl::Status SpanReader::Read(size_t offset, std::span<char> bytes) const {
  if (copy_.empty()) return memory_->Read(offset, bytes);
  copy_.copy(bytes.data(), bytes.size(), offset - begin_);
  return absl::OkStatus();
}

}  // namespace kernelgraph::kernels
