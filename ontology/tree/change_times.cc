#include "ontology/tree/change_times.h"

#include <algorithm>

#include "base/file_times.h"
#include "base/files.h"

namespace kernelgraph::ontology {
namespace {

// Of a path that git says has changed. A file that was moved keeps the time at which it was written, and one
// that is gone leaves a trace only in its folder.
absl::Time TimeOfChange(std::filesystem::path path) {
  namespace fs = std::filesystem;
  std::error_code error;
  if (fs::is_directory(path, error)) {
    absl::Time latest = absl::InfinitePast();
    for (fs::recursive_directory_iterator entry(path, error), end; !error && entry != end;
         entry.increment(error)) {
      if (entry->path().filename() == ".git") {
        entry.disable_recursion_pending();
      } else {
        latest = std::max(latest, TimeOfEdit(entry->path()));
      }
    }
    return latest;
  }
  while (!Exists(path) && path.has_relative_path()) path = path.parent_path();
  return TimesOfFile(path).touched;
}

}  // namespace

ChangeTimes::ChangeTimes(const Git& git, std::vector<std::string> tracked,
                         std::vector<std::string> uncommitted)
    : git_(git), top_(git.folder()), tracked_(std::move(tracked)), uncommitted_(std::move(uncommitted)) {
  for (auto depth = std::ranges::count(git.prefix(), '/'); depth > 0; --depth) top_ /= "..";
  std::error_code ignored;
  top_ = weakly_canonical(top_, ignored);
}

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
  return IsWithin(file, git_->folder()) || IsWithin(file, top_) ||
         IsWithin(weakly_canonical(file, ignored), top_);
}

absl::Time ChangeTimes::TimeOfHead() const {
  if (!time_of_head_) {
    const std::vector<Commit> head = git_->Ancestry(git_->head(), 1).value_or(std::vector<Commit>());
    time_of_head_ = head.empty() ? absl::InfiniteFuture() : head.front().time;
  }
  return *time_of_head_;
}

std::set<std::string> ChangeTimes::WrittenAfter(absl::Time time) const {
  // The time of a submodule's folder says nothing of its files.
  for (const std::string& path : std::span(tracked_).subspan(times_.size()))
    times_.push_back(path.ends_with('/') ? absl::InfinitePast() : TimeOfEdit(git_->folder() / path));
  std::set<std::string> written;
  for (size_t i = 0; i < tracked_.size(); ++i) {
    if (times_[i] > time) written.insert(tracked_[i]);
  }
  return written;
}

std::vector<std::string> ChangeTimes::ChangedSince(const std::filesystem::path& result_file) const {
  if (!git_ || IsTracked(result_file)) return {};
  const absl::Time arrived = TimesOfFile(result_file).made();
  if (arrived <= TimesOfFile(top_ / ".git").created) return {};
  const bool is_older_than_head = arrived < TimeOfHead();
  const bool may_be_download = !is_older_than_head && !IsWithinCheckout(result_file);
  std::set<std::string> changed = may_be_download ? std::set<std::string>() : WrittenAfter(arrived);
  // A commit's time has whole seconds.
  const absl::Time just_before = arrived - absl::Seconds(1);
  std::vector<std::string> suspects = uncommitted_;
  if (!may_be_download && just_before < TimeOfHead())
    std::ranges::copy(git_->CommittedSince(just_before).value_or(tracked_), std::back_inserter(suspects));
  for (const std::string& path : suspects) {
    if (TimeOfChange(git_->folder() / path) > arrived) changed.insert(path);
  }
  // Other results are no kernel's source.
  std::erase_if(changed, [](const std::string& path) { return path.starts_with("evidence/"); });
  return {changed.begin(), changed.end()};
}

}  // namespace kernelgraph::ontology
