// The revision hash of a contract. It is stored in other people's files, so it may never change.
#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace kernelgraph {
class YamlNode;
}

namespace kernelgraph::kernels {

uint64_t Fnv1a(std::string_view bytes);

// "0x" and 16 hex digits.
std::string FormatRevision(uint64_t revision);
// Hex that fits in 64 bits, with or without "0x".
std::optional<uint64_t> ParseRevision(std::string_view text);

// All that the hash covers.
struct HashedFields {
  std::string entry_point;
  std::string revision_base;
  // The keys and values of the canonical form, in its order.
  std::vector<std::pair<std::string, std::string>> records;

  static absl::StatusOr<HashedFields> Of(const YamlNode& block, std::string_view revision_base);

  uint64_t Hash() const;
};

// An empty side is absent.
struct FieldChange {
  std::string field;
  std::string before;
  std::string now;
};

std::vector<FieldChange> ChangesBetween(const HashedFields& before, const HashedFields& now);

}  // namespace kernelgraph::kernels
