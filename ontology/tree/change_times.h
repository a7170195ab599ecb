// Which of a checkout's files have changed since a result file was put on this machine, by the times of the
// files.
//
// That shows a file which an earlier run has left behind. It says nothing of one that git tracks. A CI job
// may download results before it checks out their commit, so it also says nothing of a file that was there
// before the clone, and of committed changes after a file that lies outside the checkout and is newer than
// the commit.
//
// A deletion leaves no time, and so does not show.
#pragma once

#include <absl/time/time.h>

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "ontology/tree/git.h"

namespace kernelgraph::ontology {

// For one thread. It looks at the tracked files when it is first asked.
class ChangeTimes {
 public:
  ChangeTimes() = default;
  // `tracked` is sorted.
  ChangeTimes(const Git& git, std::vector<std::string> tracked, std::vector<std::string> uncommitted)
      : git_(git), tracked_(std::move(tracked)), uncommitted_(std::move(uncommitted)) {}

  // Sorted.
  std::vector<std::string> ChangedSince(const std::filesystem::path& result_file) const;

 private:
  bool IsTracked(const std::filesystem::path& file) const;
  bool IsWithinCheckout(const std::filesystem::path& file) const;
  absl::Time TimeOfHead() const;
  absl::Time TimeOfEditIn(const std::string& path) const;
  std::set<std::string> WrittenAfter(absl::Time time) const;

  std::optional<Git> git_;
  std::vector<std::string> tracked_;
  std::vector<std::string> uncommitted_;
  mutable std::optional<absl::Time> time_of_head_;
  mutable std::vector<absl::Time> times_;  // of `tracked_`
};

}  // namespace kernelgraph::ontology
