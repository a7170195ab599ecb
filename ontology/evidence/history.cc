#include "ontology/evidence/history.h"

#include <absl/container/flat_hash_set.h>
#include <absl/functional/function_ref.h>

#include <algorithm>
#include <functional>

#include "base/strings.h"
#include "ontology/evidence/build_name.h"

namespace kernelgraph::ontology {
namespace {

using BuildSet = absl::flat_hash_set<const Build*>;

// Where a walk up the first parents ends: at a build, at a commit that is not known, or else at the root.
struct WalkEnd {
  const Build* build = nullptr;
  std::string_view lacking;
};

WalkEnd WalkFromParentOf(const EvidenceIndex& index, const Commit* commit) {
  for (size_t steps = 0; !commit->parents.empty(); ++steps) {
    const std::string& sha = commit->parents.front();
    if (const Build* build = index.BuildCalled(sha); build != nullptr && build->commit != nullptr)
      return {build};
    commit = index.FindCommit(sha);
    if (commit == nullptr || steps == kMaxCommitsBetweenBuilds) return {.lacking = sha};
  }
  return {};
}

WalkEnd WalkFrom(const EvidenceIndex& index, const Build& build) {
  if (build.commit == nullptr) return {};
  const Build* changed = index.BuildCalled(CommitOfScratch(build.name));
  if (changed != nullptr && changed->commit != nullptr) return {changed};
  return WalkFromParentOf(index, build.commit.get());
}

bool IsMainBranch(const Build& build, std::string_view name) {
  return std::ranges::any_of(build.branches, [&](const Branch& branch) {
    return branch.is_main() && (name.empty() ? branch.kind == Branch::Kind::kShownMain : branch.name == name);
  });
}

class BaselineFinder {
 public:
  explicit BaselineFinder(const EvidenceIndex& index) : index_(index) {}

  // A merge may bring in a newer build of main than the first parents lead to.
  const Build* Before(const Build& build) {
    const Build* found = AlongFirstParents(build);
    VisitAncestors(build, found, [&](const Build& ancestor) {
      if (&ancestor == &build || !MayServe(ancestor)) return true;
      if (found == nullptr || (&ancestor != found && Contains(ancestor, *found))) found = &ancestor;
      return false;
    });
    return found;
  }

 private:
  const Build* AlongFirstParents(const Build& build) {
    WalkEnd end = WalkFrom(index_, build);
    // Clients say what the parents are, so nothing rules out a circle.
    for (size_t left = index_.totals().builds; end.build != nullptr && left > 0; --left) {
      if (MayServe(*end.build)) return end.build;
      end = WalkFrom(index_, *end.build);
    }
    // A main branch that was rewritten from its root has no ancestor either, and is not new for that.
    for (const Branch& branch : build.branches) {
      const bool names_one = branch.is_main() || (!end.lacking.empty() && !branch.target.empty());
      const Build* found =
          names_one ? NewestOlder(build, branch.is_main() ? branch.name : branch.target) : nullptr;
      if (found != nullptr) return found;
    }
    return end.lacking.empty() ? nullptr : NewestOlder(build, "");
  }

  // By all parents, for as long as `visit` returns true. It leaves out what is too old to descend from
  // `oldest`.
  void VisitAncestors(const Build& build, const Build* oldest,
                      absl::FunctionRef<bool(const Build&)> visit) const {
    // Committers' clocks are off, but not by more.
    const absl::Time start =
        oldest == nullptr ? absl::InfinitePast() : oldest->commit->time - absl::Hours(24);
    absl::flat_hash_set<const Commit*> seen;
    for (std::vector<const Commit*> open = {build.commit.get()}; !open.empty();) {
      const Commit* commit = open.back();
      open.pop_back();
      if (commit == nullptr || commit->time < start || !seen.insert(commit).second) continue;
      const Build* own = index_.BuildCalled(commit->sha);
      if (own != nullptr && own->commit != nullptr && !visit(*own)) continue;
      for (const std::string& parent : commit->parents) open.push_back(index_.FindCommit(parent));
    }
  }

  bool Contains(const Build& build, const Build& ancestor) const {
    bool found = false;
    VisitAncestors(build, &ancestor, [&](const Build& each) {
      found = found || &each == &ancestor;
      return !found;
    });
    return found;
  }

  bool MayServe(const Build& build) const {
    const bool is_proven = build.gate != nullptr && build.gate->verdict == Verdict::kProven;
    return build.IsMain() || (is_proven && index_.IsOnMain(build.name));
  }

  const Build* NewestOlder(const Build& build, std::string_view branch) const {
    const Build* found = nullptr;
    index_.VisitByAge({AsciiLower(branch), BranchTier::kBestRank}, &build, [&](const Build& older) {
      if (IsMainBranch(older, branch) && !Contains(older, build)) found = &older;
      return found == nullptr;
    });
    return found;
  }

  const EvidenceIndex& index_;
};

// The last few that were put into the branch's best tier, and the few with the newest commits, newest first.
// The one that stands for the branch is among them.
std::vector<const Build*> RecentBuildsOn(const EvidenceIndex& index, const std::string& name) {
  constexpr size_t kFew = 16;
  std::vector<const Build*> builds;
  for (const BranchTier& tier :
       {BranchTier{name, 2, true}, {name, 2, false}, {name, 1, true}, {name, 1, false}}) {
    BuildSet taken;
    const auto take = [&](const Build& build) {
      // Of a checkout alone there is nothing to show yet.
      const bool shows_nothing = name.empty() && build.gate == nullptr && build.contents.files == 0;
      if (shows_nothing || build.IsRetracted() || BranchTier::RankOf(build, name) != tier.rank) return true;
      if (std::ranges::count(builds, &build) == 0) builds.push_back(&build);
      taken.insert(&build);
      return taken.size() < kFew;
    };
    index.VisitByAge(tier, nullptr, take);
    taken.clear();
    index.VisitByUse(tier, take);
    if (!builds.empty()) break;
  }
  std::ranges::sort(builds, std::greater(),
                    [](const Build* build) { return std::pair(build->commit->time, build->place); });
  return builds;
}

}  // namespace

const Build* ParentBuild(const EvidenceIndex& index, const Build& build) {
  return WalkFrom(index, build).build;
}

const Build* BuildBefore(const EvidenceIndex& index, const Build& build) {
  const Build* parent = ParentBuild(index, build);
  return parent != nullptr ? parent : FindBaseline(index, build);
}

std::string LackingAncestor(const EvidenceIndex& index, const std::string& sha) {
  const Commit* commit = index.FindCommit(sha);
  if (commit == nullptr) return sha;
  const std::string_view lacking = WalkFromParentOf(index, commit).lacking;
  return index.FindCommit(lacking) == nullptr ? std::string(lacking) : "";
}

const Build* FindBaseline(const EvidenceIndex& index, const Build& build) {
  return build.commit == nullptr ? nullptr : BaselineFinder(index).Before(build);
}

const Build* NewestOn(const EvidenceIndex& index, std::string_view branch) {
  std::vector<const Build*> builds = RecentBuildsOn(index, AsciiLower(branch));
  // Git keeps apart names that differ only in case.
  const auto is_spelt_so = [&](const Build* build) {
    return std::ranges::count(build->branches, branch, &Branch::name) > 0;
  };
  if (!branch.empty() && std::ranges::any_of(builds, is_spelt_so))
    std::erase_if(builds, std::not_fn(is_spelt_so));
  BaselineFinder finder(index);
  // On main that also orders the builds between which a shallow clone has left a gap.
  const auto before = [&](const Build& build) {
    return build.IsMain() ? finder.Before(build) : ParentBuild(index, build);
  };
  // Beyond so many, a build is taken for an ancestor if its commit is older.
  constexpr size_t kLongestWalk = 200;
  BuildSet ancestors;
  for (const Build* start : std::vector(builds)) {
    const Build* build = start;
    for (size_t steps = 0; builds.size() > 1 && steps < kLongestWalk; ++steps) {
      build = before(*build);
      if (build == nullptr || !ancestors.insert(build).second) break;
      std::erase_if(builds, [&](const Build* each) {
        return each == build ||
               (steps + 1 == kLongestWalk && each != start && each->commit->time < build->commit->time);
      });
    }
  }
  if (builds.empty()) return nullptr;
  return std::ranges::max(builds, {}, [](const Build* build) {
    return build->gate == nullptr ? build->sequence : build->gate->sequence;
  });
}

const Build* TipOf(const EvidenceIndex& index, std::string_view branch) {
  const Build* tip = NewestOn(index, branch);
  if (tip == nullptr) return nullptr;
  constexpr size_t kMostLookedAt = 50;
  const BranchTier tier{AsciiLower(branch), BranchTier::RankOf(*tip, AsciiLower(branch))};
  std::vector<std::string> newer;
  index.VisitByAge(tier, nullptr, [&](const Build& build) {
    if (build.commit->time < tip->commit->time) return false;
    newer.push_back(build.name);
    return newer.size() < kMostLookedAt;
  });
  // Commits may have the same time, so each pass takes one step down.
  for (bool has_moved = true; has_moved;) {
    has_moved = std::erase_if(newer, [&](const std::string& name) {
                  const Build* build = index.BuildCalled(name);
                  if (build == nullptr || BuildBefore(index, *build) != tip) return false;
                  tip = build;
                  return true;
                }) > 0;
  }
  return tip;
}

}  // namespace kernelgraph::ontology
