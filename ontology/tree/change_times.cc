#include "ontology/tree/change_times.h"

#include <algorithm>

#include "base/file_times.h"
#include "base/files.h"
#include "base/strings.h"

namespace kernelgraph::ontology {

bool ChangeTimes::IsTracked(const std::filesystem::path& file) const {
  const std::string own = file.lexically_relative(git_->folder());
  const auto next = std::ranges::upper_bound(tracked_, own);
  if (next == tracked_.begin()) return false;
  const std::string& path = *std::prev(next);
  return path.ends_with('/') ? own.starts_with(path) : path == own;
}

// `build` may well be a link to another disk.
bool ChangeTimes::IsWithinCheckout(const std::filesystem::path& file) const {
  std::error_code ignored;
  return IsWithin(file, git_->folder()) || IsWithin(file, git_->Top()) ||
         IsWithin(weakly_canonical(file, ignored), git_->Top());
}

absl::Time ChangeTimes::TimeOfHead() const {
  if (!time_of_head_) {
    const std::vector<Commit> head = git_->Ancestry(git_->head(), 1).value_or(std::vector<Commit>());
    time_of_head_ = head.empty() ? absl::InfiniteFuture() : head.front().time;
  }
  return *time_of_head_;
}

absl::Time ChangeTimes::TimeOfEditIn(const std::string& path) const {
  if (!path.ends_with('/')) return TimeOfEdit(git_->folder() / path);
  // A submodule may also hold what a build or a test has made.
  const std::string files = git_->Run({"ls-files", "-z", "--recurse-submodules", "--", path}).value_or("");
  absl::Time latest = absl::InfinitePast();
  for (const std::string_view file : Split(files, '\0')) {
    if (!file.empty()) latest = std::max(latest, TimeOfEdit(git_->folder() / file));
  }
  return latest;
}

std::set<std::string> ChangeTimes::WrittenAfter(absl::Time time) const {
  for (const std::string& path : std::span(tracked_).subspan(times_.size()))
    times_.push_back(TimeOfEditIn(path));
  std::set<std::string> written;
  for (size_t i = 0; i < tracked_.size(); ++i) {
    if (times_[i] > time) written.insert(tracked_[i]);
  }
  return written;
}

std::vector<std::string> ChangeTimes::ChangedSince(const std::filesystem::path& result_file) const {
  if (!git_ || IsTracked(result_file)) return {};
  const FileTimes times = TimesOfFile(result_file);
  const absl::Time arrived = times.made();
  if (arrived <= git_->TimeOfClone()) return {};
  const bool is_older_than_head = arrived < TimeOfHead();
  const bool may_be_download = !is_older_than_head && !IsWithinCheckout(result_file);
  std::set<std::string> changed = may_be_download ? std::set<std::string>() : WrittenAfter(arrived);
  // A commit's time has whole seconds.
  const absl::Time just_before = arrived - absl::Seconds(1);
  std::vector<std::string> suspects = uncommitted_;
  if (!may_be_download && just_before < TimeOfHead())
    std::ranges::copy(git_->CommittedSince(just_before).value_or(tracked_), std::back_inserter(suspects));
  // A file that was moved keeps the time at which it was written, and is only touched. So is every file by a
  // `chown -R`, which the result file then shows too.
  const bool shows_moves = times.touched <= arrived;
  for (const std::string& path : suspects) {
    const bool was_moved =
        shows_moves && !path.ends_with('/') && TimesOfFile(git_->folder() / path).touched > arrived;
    if (was_moved || TimeOfEditIn(path) > arrived) changed.insert(path);
  }
  // Other results are no kernel's source.
  std::erase_if(changed, [](const std::string& path) { return path.starts_with("evidence/"); });
  return {changed.begin(), changed.end()};
}

}  // namespace kernelgraph::ontology
