// A git checkout, as the `git` program sees it. Paths are from the folder that it was opened at.
#pragma once

#include <absl/status/statusor.h>

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ontology/evidence/commit.h"
#include "ontology/formats/tracked_files.h"

namespace kernelgraph::ontology {

struct WorkTree {
  // Sorted; as in the index. A submodule's path ends with a slash.
  std::vector<TrackedFile> tracked;
  // Tracked files that are not as in HEAD.
  std::vector<std::string> changed;
  std::string branch;     // empty if it is detached
  bool is_ahead = false;  // of its upstream

  // Null if it is not tracked.
  const TrackedFile* Find(const std::string& path) const;
  // That which has the path; null if none does.
  const TrackedFile* SubmoduleOf(const std::string& path) const;
};

// Whether git would find a checkout from there, without asking it.
bool IsBelowDotGit(const std::filesystem::path& folder);

class Git {
 public:
  // Absent if the folder is in no checkout, is ignored by it, or that has no commit. It is an error if there
  // is a checkout that cannot be read, since nobody could then say what was built.
  static absl::StatusOr<std::optional<Git>> Open(const std::filesystem::path& folder);

  const std::filesystem::path& folder() const { return folder_; }
  // The folder, from the top of the checkout: empty, or with a slash at its end.
  const std::string& prefix() const { return prefix_; }
  const std::string& head() const { return head_; }
  bool is_shallow() const { return is_shallow_; }
  std::filesystem::path Top() const;
  // When this checkout was made.
  absl::Time TimeOfClone() const;

  // The commit that a user means by a branch, a tag, `HEAD~3` or at least 7 digits of a sha.
  std::optional<std::string> Resolve(const std::string& name) const;
  // Locally, or at any remote.
  bool HasBranch(const std::string& name) const;
  // The commit and its first parents, as far as this clone has them.
  absl::StatusOr<std::vector<Commit>> Ancestry(const std::string& sha, size_t limit) const;
  // Likewise, by all parents, and of several commits. Those that the clone lacks are passed over.
  absl::StatusOr<std::vector<Commit>> AllAncestry(std::span<const std::string> shas, size_t limit) const;
  // The paths that differ between that commit and HEAD.
  absl::StatusOr<std::vector<std::string>> ChangedSince(const std::string& sha) const;

  // Likewise, for its newest first parent from before that time, or else the oldest that this clone has.
  absl::StatusOr<std::vector<std::string>> CommittedSince(absl::Time time) const;

  // Writes the commit's files below `empty`, with those of its submodules that this checkout has. Returns the
  // folder there that stands for ours. The work tree, the index and HEAD stay as they are.
  absl::StatusOr<std::filesystem::path> Export(const std::string& sha,
                                               const std::filesystem::path& empty) const;

  absl::StatusOr<WorkTree> ReadWorkTree() const;
  // As they would be tracked if they were added now. One that is gone has no id.
  absl::StatusOr<std::vector<TrackedFile>> Identify(std::span<const std::string> paths) const;
  // Those of the files that git neither tracks nor ignores.
  absl::StatusOr<std::vector<std::string>> Untracked(std::span<const std::string> paths,
                                                     const WorkTree& tree) const;

  // Runs git in the folder, and returns what it printed.
  absl::StatusOr<std::string> Run(const std::vector<std::string>& arguments) const;

 private:
  explicit Git(std::filesystem::path folder) : folder_(std::move(folder)) {}

  // From a path that starts at the top of the checkout.
  std::string Local(std::string_view path) const;
  // As Run(), with the paths after `--`, however many they are.
  absl::StatusOr<std::string> RunOn(const std::vector<std::string>& arguments,
                                    std::span<const std::string> paths) const;
  absl::StatusOr<std::vector<Commit>> ListCommits(std::vector<std::string> selection, size_t limit) const;
  absl::Status ReadStatus(WorkTree& tree) const;
  absl::Status ReadIndex(WorkTree& tree, std::vector<std::string>& unwatched) const;
  absl::StatusOr<std::string> IdOfSubmodule(const std::string& path) const;

  std::filesystem::path folder_;
  std::string prefix_;
  std::string head_;
  bool is_shallow_ = false;
};

}  // namespace kernelgraph::ontology
