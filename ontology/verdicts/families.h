// Families: sets of kernels by their state, their back end or a team's tag (see docs/families.md).
//
// Each name is a bit of a kernel's 32-bit tag word, the built-in ones first. A project with more tags than
// fit gets further words.
//
// There are 15 built-in names. States are those of the cells that --checks selects. A back end that no kernel
// has, or a state that is also a tag, leaves the gate unproven.
#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "base/string_map.h"
#include "ontology/declarations/declarations.h"
#include "ontology/verdicts/report.h"

namespace kernelgraph::ontology {

// In lower case. They come from declarations alone: by its rows, a kernel that was never measured would drop
// out of its back end's gate.
std::set<std::string> BackendsOf(const Declared& declared, const Declarations& declarations);

// The built-in names, and then the project's own.
std::vector<std::string> FamilyNames(const Declarations& declarations);

// Whether any of the selectors may name a state, so that the kernels have to be judged first.
bool SelectsByState(std::span<const std::string> selectors);

// If the selectors name a built-in back end: how many kernels are left out because theirs is not declared.
size_t KernelsOfNoBackend(const Declarations& declarations, std::span<const std::string> selectors);

// The tag words of all kernels and contracts. It borrows the declarations.
class TagWords {
 public:
  // States come from `cells`.
  TagWords(const Declarations& declarations, std::span<const Cell> cells);

  // The ids of those that fit any selector: a name, or several joined by `+`, all of which have to hold.
  // An unknown name is InvalidArgument.
  absl::StatusOr<StringSet> Select(std::span<const std::string> selectors) const;

 private:
  using NodeSet = std::vector<uint32_t>;

  void Tag(size_t node, std::string_view name);
  absl::StatusOr<NodeSet> AnyOf(std::span<const std::string_view> names) const;
  absl::StatusOr<NodeSet> AllOf(std::span<const std::string_view> names) const;

  std::vector<std::string> names_;
  StringMap<size_t> bits_;
  std::vector<const Declared*> nodes_;
  std::vector<std::vector<uint32_t>> words_;  // by bit / 32, and then by node
};

}  // namespace kernelgraph::ontology
