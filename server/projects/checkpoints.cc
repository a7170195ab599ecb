#include "server/projects/checkpoints.h"

#include <algorithm>

#include "base/status.h"

namespace kernelgraph::server {
namespace {

// By first parents, and not far.
bool DescendsFrom(const ontology::EvidenceIndex& index, const std::string& sha, const std::string& ancestor) {
  constexpr int kMostCommits = 256;
  const ontology::Commit* commit = index.FindCommit(sha);
  for (int left = kMostCommits; left > 0 && commit != nullptr && !commit->parents.empty(); --left) {
    if (commit->parents.front() == ancestor) return true;
    commit = index.FindCommit(commit->parents.front());
  }
  return false;
}

}  // namespace

bool Checkpoints::Holds(const Basis& basis, const ontology::Build& build,
                        const ontology::EvidenceIndex& index) {
  return index.AllChangesOfMain(basis.sequence, [&](const ontology::ChangeOfMain& change) {
    if (change.sha.empty()) return change.receipt > basis.settled;
    return change.time > basis.newest || DescendsFrom(index, change.sha, build.name);
  });
}

std::string Checkpoints::KeyOf(const Fold& fold, const ontology::Build& build) const {
  return fmt::format("#{} {} {}", fold.name(), project_, build.name);
}

// Empty if there is none.
absl::StatusOr<std::string> Checkpoints::ReadPart(const std::string& group) const {
  KG_ASSIGN_OR_RETURN(std::vector<StoredRecord> records, log_.Read([&](Database& database) {
    return ReadRecords(database, project_, {group});
  }));
  return records.empty() ? "" : std::move(records.front().bytes);
}

absl::StatusOr<Checkpoints::Checkpoint> Checkpoints::Find(const Fold& fold, const ontology::Build& build,
                                                          absl::FunctionRef<bool(const Basis&)> is_usable) {
  const std::string key = KeyOf(fold, build);
  if (const auto cached = cache_.Get<const Checkpoint>(key); cached != nullptr && is_usable(cached->basis))
    return *cached;
  KG_ASSIGN_OR_RETURN(const std::string bytes, ReadPart(key));
  const auto stored = wire::Decode<std::pair<Basis, std::string>>(bytes);
  if (!stored || !is_usable(stored->first)) return Checkpoint();
  KG_ASSIGN_OR_RETURN(const Fold::Value value,
                      fold.Decode(stored->second, std::bind_front(&Checkpoints::ReadPart, this)));
  const auto found = std::make_shared<Checkpoint>(Checkpoint{stored->first, value});
  if (value != nullptr) cache_.Put(key, found, fold.BytesOf(value.get()));
  return *found;
}

// If that fails or has to wait, the value is only folded once more.
void Checkpoints::Save(const Fold& fold, const ontology::Build& build, const Checkpoint& checkpoint) {
  const absl::MutexLock lock(&mutex_);
  std::future<void>& saving = saving_[std::string(fold.name())];
  if (saving.valid() && saving.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return;
  saving =
      std::async(std::launch::async, [this, key = KeyOf(fold, build), encode = fold.encoder(), checkpoint] {
        std::vector<StoredRecord> records;
        std::string bytes = encode(checkpoint.value.get(), records);
        std::erase_if(records,
                      [&](const StoredRecord& part) { return !ReadPart(part.group).value_or("").empty(); });
        records.push_back({key, "", wire::Encode(std::pair(checkpoint.basis, std::move(bytes)))});
        log_.Write([&](Database& database) {
              // Or two servers could each wait for a part that the other has inserted.
              KG_RETURN_IF_ERROR(database.Lock("checkpoints " + project_));
              return WriteRecords(database, project_, 0, records);
            })
            .IgnoreError();
      });
}

absl::StatusOr<Fold::Value> Checkpoints::At(const Fold& fold, const ontology::Build& last,
                                            const ontology::EvidenceIndex& index, uint64_t sequence) {
  Checkpoint done;
  std::vector<const ontology::Build*> builds;
  // Clients say what the parents are, so nothing rules out a circle.
  absl::flat_hash_set<const ontology::Build*> seen;
  const ontology::Build* before = &last;
  while (before != nullptr) {
    const ontology::Build& build = *before;
    const ontology::Build* earlier = fold.Before(build);
    KG_ASSIGN_OR_RETURN(done, Find(fold, build, [&](const Basis& basis) {
                          return basis.sequence <= sequence &&
                                 basis.before == (earlier == nullptr ? "" : earlier->name) &&
                                 Holds(basis, build, index);
                        }));
    if (done.value != nullptr) break;
    done = {};
    seen.insert(builds.emplace_back(&build));
    before = seen.contains(earlier) ? nullptr : earlier;
  }
  KG_RETURN_IF_ERROR(index.status());
  std::ranges::reverse(builds);

  constexpr size_t kBuildsBetweenStored = 8;
  // The newest builds still get files, and so the fold is taken up again a little before them.
  constexpr size_t kRecent = 3;
  done.basis.sequence = sequence;
  for (size_t first = 0, end = 1; end <= builds.size(); ++end) {
    const ontology::Build& build = *builds[end - 1];
    Basis& basis = done.basis;
    basis.newest = std::max(basis.newest, build.commit->time);
    basis.settled = std::max(basis.settled, build.settled);
    const bool is_stored = ++basis.builds % kBuildsBetweenStored == 0;
    const bool is_recent = end + kRecent > builds.size();
    if (!is_stored && !is_recent) continue;
    KG_ASSIGN_OR_RETURN(done.value,
                        fold.After(done.value, before, std::span(builds).subspan(first, end - first)));
    KG_RETURN_IF_ERROR(index.status());
    if (end - first > 1) before = builds[end - 2];
    basis.before = before == nullptr ? "" : before->name;
    if (is_recent)
      cache_.Put(KeyOf(fold, build), std::make_shared<Checkpoint>(done), fold.BytesOf(done.value.get()));
    if (is_stored) Save(fold, build, done);
    before = &build;
    first = end;
  }
  KG_RETURN_IF_ERROR(index.status());
  return done.value;
}

}  // namespace kernelgraph::server
