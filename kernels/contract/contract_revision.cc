#include "kernels/contract/contract_revision.h"

#include <algorithm>
#include <charconv>

#include "base/status.h"
#include "kernels/contract/fields.h"

namespace kernelgraph::kernels {
namespace {

class CanonicalRecords {
 public:
  absl::StatusOr<HashedFields> Read(const YamlNode& block, std::string_view revision_base) && {
    hashed_.entry_point = read_.Text(&block, "entry_point");
    hashed_.revision_base = Trim(revision_base);
    for (const char* key : {"op_kind", "fused_op", "backend", "kernel_source", "entry_point", "determinism"})
      Add(key, read_.Raw(&block, key));

    const YamlNode* accept = read_.Map(&block, "accept");
    size_t index = 0;
    for (const YamlNode& input : read_.Maps(accept, "inputs")) AddInput(fmt::format("in{}.", index++), input);
    if (const YamlNode* parameters = read_.Map(accept, "op_params"))
      Add("op_params.variant", read_.Raw(parameters, "variant"));
    if (const YamlNode* cost = read_.Map(&block, "cost")) {
      for (const std::string key : {"flops", "bytes_moved", "class", "provenance"})
        Add("cost." + key, read_.Raw(cost, key));
    }
    KG_RETURN_IF_ERROR(read_.status());
    return std::move(hashed_);
  }

 private:
  void Add(std::string key, std::string_view value) {
    hashed_.records.emplace_back(std::move(key), Trim(value));
  }

  void AddJoined(std::string key, const YamlNode* map, std::initializer_list<std::string_view> parts) {
    if (map == nullptr) return;
    std::vector<std::string> values;
    for (const std::string_view part : parts) values.push_back(read_.Raw(map, part));
    Add(std::move(key), Join(values, "|"));
  }

  void AddInput(const std::string& prefix, const YamlNode& input) {
    Add(prefix + "name", read_.Raw(&input, "name"));
    Add(prefix + "dtypes", Join(read_.RawList(&input, "dtypes"), ","));
    Add(prefix + "dtype_class", read_.Raw(&input, "dtype_class"));
    AddJoined(prefix + "layout", read_.Map(&input, "layout"),
              {"contiguous", "strided", "broadcast_stride0", "start_offset", "reverse_strides"});
    AddJoined(prefix + "quant", read_.Map(read_.Map(&input, "fdx"), "quant"),
              {"family", "ggml_dtype", "granularity", "role", "scale_operand"});
  }

  FieldReader read_;
  HashedFields hashed_;
};

}  // namespace

uint64_t Fnv1a(std::string_view bytes) {
  constexpr uint64_t kBasis = 0xcbf29ce484222325;
  constexpr uint64_t kPrime = 0x100000001b3;
  uint64_t hash = kBasis;
  for (const char byte : bytes) hash = (hash ^ static_cast<unsigned char>(byte)) * kPrime;
  return hash;
}

std::string FormatRevision(uint64_t revision) { return fmt::format("0x{:016x}", revision); }

std::optional<uint64_t> ParseRevision(std::string_view text) {
  text = Trim(text);
  if (text.starts_with("0x") || text.starts_with("0X")) text.remove_prefix(2);
  uint64_t revision = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), revision, 16);
  return error == std::errc() && end == text.end() ? std::optional(revision) : std::nullopt;
}

absl::StatusOr<HashedFields> HashedFields::Of(const YamlNode& block, std::string_view revision_base) {
  return CanonicalRecords().Read(block, revision_base);
}

uint64_t HashedFields::Hash() const {
  constexpr char kUnitSeparator = '\x1f';
  constexpr char kRecordSeparator = '\x1e';
  std::string bytes = entry_point + kUnitSeparator + revision_base + kUnitSeparator;
  for (const auto& [key, value] : records) bytes.append(key).append("=").append(value) += kRecordSeparator;
  return Fnv1a(bytes);
}

std::vector<FieldChange> ChangesBetween(const HashedFields& before, const HashedFields& now) {
  std::vector<FieldChange> changes = {{"revision_base", before.revision_base, now.revision_base}};
  for (const auto& [key, value] : now.records) changes.push_back({key, "", value});
  for (const auto& [key, value] : before.records) {
    const auto kept = std::ranges::find(changes, key, &FieldChange::field);
    (kept == changes.end() ? changes.emplace_back(FieldChange{key}) : *kept).before = value;
  }
  std::erase_if(changes, [](const FieldChange& change) { return change.before == change.now; });
  return changes;
}

}  // namespace kernelgraph::kernels
