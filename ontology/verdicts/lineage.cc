#include "ontology/verdicts/lineage.h"

#include "base/status.h"
#include "ontology/declarations/dependencies.h"
#include "ontology/evidence/history.h"

namespace kernelgraph::ontology {

bool HasChangedBetween(const Kernel& kernel, const Declarations& declarations, const CheckoutDiff& diff,
                       const Build& before, const Build& after) {
  if (diff == nullptr) return false;
  const auto paths = diff(before, after);
  return paths.ok() && ChangedFiles(declarations, **paths).For(kernel) != nullptr;
}

absl::StatusOr<std::shared_ptr<const Lineage>> Lineage::Of(const Build& build,
                                                           const Declarations& declarations,
                                                           const EvidenceIndex& index,
                                                           const CheckoutDiff& diff,
                                                           const AncestryOnMain& ancestry) {
  auto lineage = std::make_shared<Lineage>();
  lineage->members_ = {{&build, Ancestry::Step::Of(build, index).results}};
  lineage->depths_[build.name] = 0;
  KG_RETURN_IF_ERROR(lineage->Walk(declarations, index, diff, ancestry));
  KG_RETURN_IF_ERROR(lineage->CompareCopies(declarations, index, diff));
  KG_RETURN_IF_ERROR(index.status());
  return lineage;
}

// Build by build as far as main, which may be long, and has its ancestry at hand.
absl::Status Lineage::Walk(const Declarations& declarations, const EvidenceIndex& index,
                           const CheckoutDiff& diff, const AncestryOnMain& ancestry) {
  const Build* parent = nullptr;
  do {
    const Build& child = *members_.back().build;
    parent = ParentBuild(index, child);
    if (parent == nullptr) return absl::OkStatus();
    auto paths = std::make_shared<const std::vector<std::string>>();
    if (is_within_reach()) {
      KG_ASSIGN_OR_RETURN(paths, diff(*parent, child));
    }
    if (!Extend({parent, Ancestry::Step::Of(*parent, index).results}, *paths, declarations))
      return absl::OkStatus();
  } while (!index.IsOnMain(parent->name));

  KG_ASSIGN_OR_RETURN(const std::shared_ptr<const Ancestry> rest, ancestry(*parent));
  for (const Ancestry::Step& step : std::span(rest->steps).subspan(1)) {
    const Build* build = index.BuildAt(step.build);
    if (build == nullptr || !Extend({build, step.results}, step.changed, declarations)) break;
  }
  return absl::OkStatus();
}

bool Lineage::Extend(Member member, std::span<const std::string> paths, const Declarations& declarations) {
  constexpr size_t kBuildsBeyond = 100;
  // Clients say what the parents are, so nothing rules out a circle.
  if (!depths_.try_emplace(member.build->name, members_.size()).second) return false;
  const bool was_within_reach = is_within_reach();
  members_.push_back(std::move(member));
  if (!was_within_reach) return members_.size() < reusable_ + kBuildsBeyond;

  const ChangedFiles changed(declarations, paths);
  const auto extend = [&](Reach& reach, const auto& find_change) {
    if (!reach.changed_file.empty()) return;
    if (const std::string* file = find_change()) {
      reach.changed_file = *file;
    } else {
      reusable_ = reach.builds = members_.size();
    }
  };
  extend(of_any_file_, [&] { return changed.any(); });
  for (const Kernel& kernel : declarations.kernels)
    extend(by_kernel_[kernel.id], [&] { return changed.For(kernel); });
  return true;
}

absl::Status Lineage::CompareCopies(const Declarations& declarations, const EvidenceIndex& index,
                                    const CheckoutDiff& diff) {
  const Build& own = *members_.front().build;
  std::set<const Build*> others;
  for (const Member& member : reusable()) {
    for (const FilePlace place : member.results) {
      const FileEntry* file = index.FileAt(place);
      if (!file->may_be_left_over) continue;
      for (const FileEntry* copy : index.CopiesOf(*file)) {
        if (copy == file) break;
        others.insert(&index.BuildOf(*copy));
      }
    }
  }
  for (const Build* other : others) {
    if (other->commit == nullptr) continue;
    KG_ASSIGN_OR_RETURN(const auto paths, diff(*other, own));
    const ChangedFiles changed(declarations, *paths);
    for (const Kernel& kernel : declarations.kernels) {
      if (changed.For(kernel) != nullptr) changed_since_copy_[other->name].insert(kernel.id);
    }
  }
  return absl::OkStatus();
}

const Lineage::Reach& Lineage::ReachOf(const Kernel& kernel) const {
  const Reach* reach = FindOrNull(by_kernel_, kernel.id);
  return reach == nullptr ? of_any_file_ : *reach;
}

bool Lineage::Reaches(const Kernel& kernel, std::string_view build) const {
  const size_t* place = DepthOf(build);
  return place != nullptr && *place < ReachOf(kernel).builds;
}

bool Lineage::DiffersFromCopy(const Kernel& kernel, const std::string& build) const {
  const StringSet* kernels = FindOrNull(changed_since_copy_, build);
  return kernels != nullptr && kernels->contains(kernel.id);
}

}  // namespace kernelgraph::ontology
