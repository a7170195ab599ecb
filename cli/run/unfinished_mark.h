// Counts the GoogleTest programs that begin, and those that end.
//
// Each writes a byte to the file that TEST_PREMATURE_EXIT_FILE names before its first test, and deletes the
// file after its last, so not after a crash or exit(0). The system merges the events of two programs that
// write at once, so the file is a pipe, whose bytes are counted.
#pragma once

#include <absl/status/statusor.h>

#include <filesystem>
#include <memory>

#include "cli/run/inbox.h"
#include "cli/run/write_watch.h"

namespace kernelgraph::cli {

class UnfinishedMark {
 public:
  static absl::StatusOr<std::unique_ptr<UnfinishedMark>> Create(const std::filesystem::path& path);

  // Has to be called now and then, and at once when descriptor() is readable.
  void Drain();
  int descriptor() const { return watch_.descriptor(); }

  // At least so many, as of the last Drain().
  int64_t begun() const;
  int64_t ended() const { return watch_.counts().at(path_).removals; }

 private:
  UnfinishedMark(const std::filesystem::path& path, std::unique_ptr<Inbox> pipe);

  std::filesystem::path path_;
  std::unique_ptr<Inbox> pipe_;  // at a path that nobody deletes
  WriteWatch watch_;
};

}  // namespace kernelgraph::cli
