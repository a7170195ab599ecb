#include "ontology/tree/change_times.h"

#include <algorithm>

#include "base/file_times.h"
#include "base/files.h"

namespace kernelgraph::ontology {

ChangeTimes::ChangeTimes(const Git& git, std::vector<std::string> tracked,
                         std::vector<std::string> uncommitted)
    : git_(git), top_(git.folder()), tracked_(std::move(tracked)), uncommitted_(std::move(uncommitted)) {
  for (auto depth = std::ranges::count(git.prefix(), '/'); depth > 0; --depth) top_ /= "..";
  std::error_code ignored;
  top_ = weakly_canonical(top_, ignored);
}

bool ChangeTimes::MayBeDownload(const std::filesystem::path& result_file, absl::Time arrived) const {
  std::error_code ignored;
  if (IsWithin(weakly_canonical(result_file, ignored), top_)) return false;
  if (!committed_) {
    const std::vector<Commit> head = git_->Ancestry(git_->head(), 1).value_or(std::vector<Commit>());
    committed_ = head.empty() ? absl::InfiniteFuture() : head.front().time;
  }
  return *committed_ <= arrived;
}

std::vector<std::string> ChangeTimes::ChangedSince(const std::filesystem::path& result_file) const {
  if (!git_) return {};
  // The times of a submodule's folder say nothing of its files, and evidence is no kernel's source.
  for (const std::string& path : std::span(tracked_).subspan(times_.size())) {
    const bool counts = !path.ends_with('/') && !path.starts_with("evidence/");
    latest_ = std::max(
        latest_, times_.emplace_back(counts ? TimeOfEdit(git_->folder() / path) : absl::InfinitePast()));
  }
  const absl::Time arrived = TimesOfFile(result_file).touched;
  if (arrived >= latest_ || arrived <= TimesOfFile(top_ / ".git").created) return {};
  const std::string own = result_file.lexically_relative(git_->folder());
  const auto holds_it = [&](const std::string& path) {
    return path.ends_with('/') ? own.starts_with(path) : path == own;
  };
  if (std::ranges::any_of(tracked_, holds_it)) return {};
  const bool may_be_download = MayBeDownload(result_file, arrived);
  std::vector<std::string> changed;
  for (size_t i = 0; i < tracked_.size(); ++i) {
    if (times_[i] > arrived && (!may_be_download || std::ranges::count(uncommitted_, tracked_[i]) > 0))
      changed.push_back(tracked_[i]);
  }
  return changed;
}

}  // namespace kernelgraph::ontology
