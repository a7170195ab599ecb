#include "server/projects/prune_plan.h"

#include <algorithm>

#include "base/status.h"
#include "ontology/evidence/build_name.h"
#include "ontology/evidence/history.h"
#include "ontology/evidence/rejections.h"
#include "ontology/verdicts/scope.h"
#include "server/log/timestamps.h"

namespace kernelgraph::server {

namespace {

using ontology::Build;

// Without it, the rest of its build could pass if that were sent again. Whether a receipt or a benchmark
// fails depends on the declarations, which only a gate has asked.
bool MayHaveFailed(const ontology::FileEntry& file, const Build& build) {
  if (file.has_failure || file.IsTrouble()) return true;
  const bool has_passed = build.gate != nullptr && build.gate->verdict == ontology::Verdict::kProven &&
                          file.address.sequence <= build.gate->sequence;
  return (!file.given_host || file.has_times) && !has_passed;
}

}  // namespace

absl::Status PrunePlan::Update(const ontology::EvidenceIndex& index, uint64_t sequence) {
  const std::string current = index.DeclarationsOf("").set;
  const bool is_first = sequence_ == 0;
  uint64_t last_with_current = 0;
  index.VisitBuilds(ontology::Order::kUp, [&](const Build& build) {
    if (build.is_pruned) return true;
    if (!current.empty() && build.declarations.set == current) last_with_current = build.place;
    // One may come onto main without an entry of its own.
    const bool is_old = build.time < before_ && (is_first || chosen_.contains(build.place)) &&
                        build.sequence <= (is_first ? sequence : sequence_) && !index.IsOnMain(build.name);
    if (is_old) {
      chosen_.insert(build.place);
      has_stamps_ |= build.commit == nullptr;
    } else if (chosen_.erase(build.place) > 0 || build.sequence > sequence_ || is_first) {
      unvisited_.push_back(build.place);
    }
    return true;
  });
  sequence_ = sequence;
  Keep(index.BuildAt(last_with_current), "it has the project's current declarations");
  while (!unvisited_.empty() && !chosen_.empty()) {
    const ontology::EvidenceIndex own = index.Copy();
    const Build* build = own.BuildAt(unvisited_.back());
    unvisited_.pop_back();
    if (build != nullptr) KG_RETURN_IF_ERROR(KeepWhatItRestsOn(*build, own));
  }
  // They tell which driver a host last had.
  for (const std::string& host : index.Hosts()) {
    for (const ontology::FileEntry* file : index.LatestFiles(host, /*only_receipts=*/true))
      kept_files_.insert(file->place);
  }
  return index.status();
}

void PrunePlan::Keep(const Build* build, std::string_view reason) {
  if (build == nullptr || chosen_.erase(build->place) == 0) return;
  kept_[build->name] = reason;
  unvisited_.push_back(build->place);
}

absl::Status PrunePlan::KeepWhatItRestsOn(const Build& build, const ontology::EvidenceIndex& index) {
  const std::string name = ontology::Abbreviated(build.name);
  Keep(ParentBuild(index, build), fmt::format("it is an ancestor of {}", name));
  if (build.gate != nullptr) {
    for (const std::string* baseline : {&build.gate->flags.baseline, &build.gate->found_baseline})
      Keep(index.BuildCalled(*baseline), fmt::format("it is the baseline of {}", name));
  }
  constexpr size_t kShortestAbbreviation = 7;
  constexpr size_t kFew = 100;
  for (const std::string& other :
       index.BuildsStartingWith(build.name.substr(0, kShortestAbbreviation), kFew)) {
    if (other.size() >= kShortestAbbreviation && ontology::IsHex(other) && ontology::IsHex(build.name) &&
        (build.name.starts_with(other) || other.starts_with(build.name)))
      Keep(index.BuildCalled(other), fmt::format("its name is another spelling of {}", name));
  }
  for (const ontology::FileEntry* file : index.FilesOf(build.name)) {
    if (!file->may_be_left_over) continue;
    for (const ontology::FileEntry* copy : index.CopiesOf(*file))
      Keep(&index.BuildOf(*copy), fmt::format("one of its files was given for {} too", name));
  }
  return build.commit == nullptr && has_stamps_ ? KeepReusedResults(build, index) : absl::OkStatus();
}

absl::Status PrunePlan::KeepReusedResults(const Build& build, const ontology::EvidenceIndex& index) {
  KG_ASSIGN_OR_RETURN(const auto declarations, sets_.Get(index.DeclarationsOf(build.name).set));
  for (const ontology::Kernel& kernel : declarations->kernels)
    stamps_.insert(ontology::KeyOfStamp(kernel.id, kernel.results.revision));
  const ontology::Evidence evidence(index);
  const ontology::Scope scope{ontology::Scope::Kind::kBuild, build.name};
  for (const ontology::FilePart& part : ontology::RowFilter(*declarations, evidence, scope).Parts()) {
    if (!part.entry->given_host || part.entry->build == build.name) continue;
    for (const ontology::FileEntry* copy : index.CopiesOf(*part.entry)) kept_files_.insert(copy->place);
    kept_files_.insert(part.entry->place);
  }
  return absl::OkStatus();
}

void PrunePlan::Describe(const ontology::EvidenceIndex& index, storage::Pruning& pruning,
                         v1::PruneResponse& response) const {
  for (const uint64_t place : chosen_) {
    const ontology::EvidenceIndex own = index.Copy();
    const Build* build = own.BuildAt(place);
    if (build == nullptr) continue;
    pruning.add_builds(build->name);
    v1::PruneResponse::Build& listed = *response.add_pruned();
    listed.set_build(build->name);
    *listed.mutable_time() = ToProto(build->time);
    const auto is_of_kept_revision = [&](const ontology::FileEntry* file) {
      return std::ranges::any_of(own.StampsOf(*file),
                                 [&](uint64_t stamp) { return stamps_.contains(stamp); });
    };
    // Its trouble stands against the reuse of any pass at the same revision.
    const ontology::FileEntries& files = own.FilesOf(build->name);
    const bool objects = std::ranges::any_of(files, &ontology::FileEntry::IsTrouble) &&
                         std::ranges::any_of(files, is_of_kept_revision);
    // Without history, only its other files tell which revisions a rejected one was about.
    const bool is_witness = build->commit == nullptr && !OpenRejections(own, build->name).empty();
    for (const ontology::FileEntry* file : own.AllFilesOf(build->name)) {
      if (file->is_pruned) continue;
      // A receipt with a revision counts for any build at that revision, also one that is yet to come.
      const bool is_for_all = !file->given_host && file->has_revisions;
      // What was retracted has to stay so if the build is sent again.
      if (file->is_retracted || MayHaveFailed(*file, *build) || objects || is_witness || is_for_all ||
          kept_files_.contains(file->place)) {
        listed.set_kept_files(listed.kept_files() + 1);
      } else {
        listed.set_removed_files(listed.removed_files() + 1);
        pruning.add_labels(file->id);
      }
    }
  }
  for (const auto& [build, reason] : kept_) {
    v1::PruneResponse::Spared& spared = *response.add_spared();
    spared.set_build(build);
    spared.set_reason(reason);
  }
}

}  // namespace kernelgraph::server
