// A manifest's `records`: structs, and where their numbers lie.
#pragma once

#include <absl/status/statusor.h>

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/yaml.h"
#include "kernels/signature/signature.h"

namespace kernelgraph::kernels {

constexpr size_t AlignedTo(size_t alignment, size_t offset) {
  return (offset + alignment - 1) / alignment * alignment;
}

// A struct. One within it gives its fields to the outer one, and a vector is one with a single field.
struct Record {
  struct Field {
    std::string name;  // "scale", or "block.scale"
    ElementType element;
    std::vector<size_t> extents;  // none for a single number
    std::vector<size_t> offsets;  // in bytes, of each of its numbers in C order

    bool operator==(const Field&) const = default;
  };

  // Adds a member of `count` times the fields of `type`, where C would put it.
  void Append(const std::string& member, const Record& type, std::optional<size_t> count, bool is_packed);
  // Pads it as the last member leaves it.
  void Close();
  // Sets what a signature says of it.
  void Describe(ParameterType& type) const;

  std::string name;
  std::vector<Field> fields;
  size_t size_bytes = 0;
  size_t alignment_bytes = 1;
  Problem place;
};

// The types that one manifest may name. It points into the manifest's YAML.
class Types {
 public:
  struct Item {
    ElementType element = ElementType::kUint8;  // of a number or a vector
    size_t alignment_bytes = 1;
    std::shared_ptr<const Record> record;      // null for a number
    std::vector<const YamlNode*> field_nodes;  // empty but for a struct
  };

  // Reads `records` and `packed`.
  static absl::StatusOr<Types> Read(const YamlNode& root);

  // By a ParameterType::base, which stands at `place`.
  absl::StatusOr<Item> Find(std::string_view name, const YamlNode& place) const;

 private:
  absl::StatusOr<Item> ReadRecord(const YamlNode& node, bool is_packed) const;

  bool is_of_opencl_ = false;
  std::map<std::string, Item, std::less<>> records_;
};

// The `name` of a node, which is that of `what`.
absl::StatusOr<std::string> ReadIdentifier(const YamlNode& node, std::string_view what);

}  // namespace kernelgraph::kernels
