#include "cli/run/unfinished_mark.h"

#include <array>

#include "base/status.h"

namespace kernelgraph::cli {

absl::StatusOr<std::unique_ptr<UnfinishedMark>> UnfinishedMark::Create(const std::filesystem::path& path) {
  KG_ASSIGN_OR_RETURN(std::unique_ptr<Inbox> pipe, Inbox::Create(path.native() + ".pipe"));
  return std::unique_ptr<UnfinishedMark>(new UnfinishedMark(path, std::move(pipe)));
}

UnfinishedMark::UnfinishedMark(const std::filesystem::path& path, std::unique_ptr<Inbox> pipe)
    : path_(path), pipe_(std::move(pipe)), watch_(std::array{path}) {
  Drain();
}

void UnfinishedMark::Drain() {
  watch_.Drain();
  pipe_->Drain();
  // So that a program which is still running has one to delete. A rename is not counted as a creation.
  std::error_code ignored;
  if (is_fifo(path_, ignored)) return;
  const std::filesystem::path next = path_.native() + ".next";
  create_hard_link(pipe_->path(), next, ignored);
  rename(next, path_, ignored);
}

// One that begins just after another has deleted the mark creates a plain file.
int64_t UnfinishedMark::begun() const { return pipe_->size_bytes() + watch_.counts().at(path_).creations; }

}  // namespace kernelgraph::cli
