// Which blobs the entries of a log refer to, and whether a pruning has let go of them since.
#pragma once

#include <absl/functional/function_ref.h>

#include <string>

#include "base/string_map.h"
#include "log/change.pb.h"

namespace kernelgraph::server {

// The prunings of one project. A name that was pruned may be used again, so each goes by its sequence.
class Prunings {
 public:
  // In the order of the entries.
  void Note(uint64_t sequence, const storage::Change& change) {
    for (const std::string& label : change.pruning().labels()) labels_[label] = sequence;
    for (const std::string& build : change.pruning().builds()) builds_[build] = sequence;
  }

  // Whether what the entry with this sequence added or bound was pruned afterwards.
  bool HasFile(const std::string& label, uint64_t sequence) const {
    return IsAfter(labels_, label, sequence);
  }
  bool HasBuild(const std::string& build, uint64_t sequence) const {
    return IsAfter(builds_, build, sequence);
  }

  struct Use {
    const std::string& digest;
    bool is_set = false;  // a DeclarationSet, which refers to more
    bool is_pruned = false;
  };
  void VisitUses(uint64_t sequence, const storage::Change& change,
                 absl::FunctionRef<void(const Use&)> visit) const {
    const storage::Binding& binding = change.binding();
    if (!binding.set_digest().empty())
      visit({binding.set_digest(), true, HasBuild(binding.build(), sequence)});
    for (const storage::Receipts& file : change.added()) {
      const bool is_pruned = HasFile(file.label(), sequence);
      if (file.refusal().empty()) visit({file.digest(), false, is_pruned});
      if (!file.files_digest().empty()) visit({file.files_digest(), false, is_pruned});
    }
  }

 private:
  static bool IsAfter(const StringMap<uint64_t>& all, const std::string& name, uint64_t sequence) {
    const uint64_t* last = FindOrNull(all, name);
    return last != nullptr && *last > sequence;
  }

  StringMap<uint64_t> labels_;
  StringMap<uint64_t> builds_;
};

}  // namespace kernelgraph::server
