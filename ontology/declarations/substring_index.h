// Tells which of many strings occur in a text, in a time that does not grow with their number.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <string_view>
#include <utility>
#include <vector>

namespace kernelgraph::ontology {

class SubstringIndex {
 public:
  void Add(std::string_view piece, size_t owner) {
    if (!piece.empty()) starts_[static_cast<uint8_t>(piece.front())] = true;
    size_t node = 0;
    for (const char byte : piece) {
      node = children_.try_emplace({node, byte}, owners_.size()).first->second;
      if (node == owners_.size()) owners_.emplace_back();
    }
    owners_[node].push_back(owner);
  }

  // Appends the owner of each occurrence. The empty piece occurs once.
  void Find(std::string_view text, std::vector<size_t>& found) const {
    const auto take = [&](size_t node) {
      found.insert(found.end(), owners_[node].begin(), owners_[node].end());
    };
    take(0);
    for (; !text.empty(); text.remove_prefix(1)) {
      if (!starts_[static_cast<uint8_t>(text.front())]) continue;
      size_t node = 0;
      for (const char byte : text) {
        const auto child = children_.find({node, byte});
        if (child == children_.end()) break;
        take(node = child->second);
      }
    }
  }

 private:
  std::array<bool, 256> starts_{};  // whether some piece starts with the byte
  // A trie, whose root is node 0.
  absl::flat_hash_map<std::pair<size_t, char>, size_t> children_;
  std::vector<std::vector<size_t>> owners_{1};
};

}  // namespace kernelgraph::ontology
