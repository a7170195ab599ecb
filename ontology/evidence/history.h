// How the builds of a project descend from one another (see docs/builds.md).
//
// The baseline is found through merges too, and is never the build itself. A build that came onto main only
// as an ancestor of another is a baseline only if it was proven. Where a shallow clone cuts the ancestry
// short, or main was rewritten from its root, the baseline is the newest older build on the pull request's
// target branch, or else on main. A branch that left main before its first build has none.
//
// A stored build's name comes before git's names. Outside a checkout, a branch's name means its newest build.
// Where shallow clones leave gaps between builds, the newer commit counts as the newer build.
#pragma once

#include <string>
#include <vector>

#include "ontology/evidence/index.h"

namespace kernelgraph::ontology {

// No walk passes more commits than this without meeting a build.
inline constexpr size_t kMaxCommitsBetweenBuilds = 10'000;

// The nearest first-parent ancestor that is a build with history, or null. That of a scratch build may be its
// own commit.
const Build* ParentBuild(const EvidenceIndex& index, const Build& build);

// Likewise, but across a gap that a shallow clone has left, it goes on with the build's baseline.
const Build* BuildBefore(const EvidenceIndex& index, const Build& build);

// The nearest first-parent ancestor of the commit that the index lacks. Empty if it has all, or all up to a
// build.
std::string LackingAncestor(const EvidenceIndex& index, const std::string& sha);

// The nearest build on main before this one that may serve as its baseline, or null.
const Build* FindBaseline(const EvidenceIndex& index, const Build& build);
// The build that stands for a branch, or if `branch` is empty, for main: of those that were gated, a
// descendant before its ancestor, and else the last. If none was gated, all are looked at, but never one that
// was retracted. Null if there is none.
const Build* NewestOn(const EvidenceIndex& index, std::string_view branch);
// That build, or the last of its descendants on the branch, which no gate has judged yet.
const Build* TipOf(const EvidenceIndex& index, std::string_view branch);

}  // namespace kernelgraph::ontology
