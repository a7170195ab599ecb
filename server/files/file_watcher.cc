#include "server/files/file_watcher.h"

#include <absl/hash/hash.h>
#include <absl/time/clock.h>
#include <sys/stat.h>

#include <future>

#include "base/status.h"
#include "ontology/tree/git.h"
#include "ontology/tree/tree.h"
#include "server/files/local_project.h"
#include "server/ops/events.h"

namespace kernelgraph::server {
namespace {

size_t FingerprintOfFile(const ontology::DocumentFile& file) {
  if (ontology::IsDeclaration(file.name)) {
    const absl::StatusOr<ontology::Document> document = file.Load();
    return document.ok() ? absl::HashOf(document->bytes, document->dependencies)
                         : absl::HashOf(MessageOf(document.status()));
  }
  // Unlike the time of modification, that of change cannot be set back.
  struct stat about {};
  stat(file.path.c_str(), &about);
  return absl::HashOf(about.st_ino, about.st_size, about.st_ctim.tv_sec, about.st_ctim.tv_nsec);
}

// A large tree takes a while to read, and meanwhile its old verdict must not stand.
void WithdrawVerdict(Project& project, const std::string& path) {
  ProjectState state = *project.State();
  ++state.sequence;
  state.rejected.push_back({path, {}, "has changed, and is being read again"});
  project.Publish(std::move(state));
}

}  // namespace

size_t Fingerprint(const std::vector<std::string>& paths) {
  const absl::StatusOr<ontology::FoundDocuments> found = ontology::FindDocuments(paths);
  if (!found.ok()) return absl::HashOf(MessageOf(found.status()));
  // Which results are stale goes by the commit too.
  const auto git = ontology::Git::Open(ontology::FolderOf(paths)).value_or(std::nullopt);
  size_t fingerprint = git ? absl::HashOf(git->head()) : 0;
  for (const ontology::DocumentFile& file : found->files)
    fingerprint = absl::HashOf(fingerprint, file.name, FingerprintOfFile(file));
  for (const Problem& problem : found->rejected) fingerprint = absl::HashOf(fingerprint, problem.ToString());
  return fingerprint;
}

FileWatcher::FileWatcher(Project& project, DeclarationSets& sets, LocalFiles files, size_t fingerprint)
    : project_(project),
      sets_(sets),
      files_(std::move(files)),
      thread_([this, fingerprint] { Watch(fingerprint); }) {}

void FileWatcher::Watch(size_t fingerprint) {
  constexpr absl::Duration kShortestPause = absl::Milliseconds(500);
  constexpr absl::Duration kLongestPause = absl::Seconds(2);
  for (absl::Duration pause = kShortestPause; !stop_.WaitForNotificationWithTimeout(pause);) {
    const absl::Time start = absl::Now();
    const size_t now = Fingerprint(files_.paths);
    pause = std::clamp(10 * (absl::Now() - start), kShortestPause, kLongestPause);
    if (std::exchange(fingerprint, now) == now) continue;
    ReadAgain();
  }
}

void FileWatcher::ReadAgain() {
  LocalFiles files = files_;
  files.progress = nullptr;

  auto reading = std::async(std::launch::async, [&] { return ReadLocalProject(files); });
  if (reading.wait_for(std::chrono::milliseconds(200)) == std::future_status::timeout)
    WithdrawVerdict(project_, files_.paths.front());
  absl::StatusOr<LocalProject> fresh = reading.get();
  if (!fresh.ok()) {
    fresh = LocalProject{.declarations = Declare(DeclarationDocuments()),
                         .rejected = {Problem::From(fresh.status(), files_.paths.front())}};
  }
  std::move(*fresh).Publish(project_, sets_);
  LogEvent(Severity::kInfo, "the files have changed, and were read again");
}

}  // namespace kernelgraph::server
