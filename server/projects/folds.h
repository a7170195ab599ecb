// What a build takes from the builds before it, at a cost that does not grow with their number.
//
// The index lists each file's tests and how they ended, so a gate can tell without reading a file that later
// results replace it. The lists are cut into chunks of about 64 names, which builds and hosts share. What
// main hands on (its tests, its times and the files that have changed) is stored every eight builds.
//
// These still cost more with age:
//
// - A file that is sent or retracted for an old build on main makes the next gate go through main from that
//   build on, once.
// - Receipts are never replaced, so a gate reads all that state a present revision. To probe an unchanged
//   kernel anew in every build adds to those.
// - Without git, a gate looks at each different set of outcomes that an unchanged kernel's results have come
//   with. `status` without `--build` also reads each build that has some name's newest row on a host;
//   retracting what a retired host sent gets rid of those.
#pragma once

#include "ontology/verdicts/baseline/main_line.h"
#include "server/projects/project.h"

namespace kernelgraph::server {

// For one question. It borrows all that it is given. The project has a log.
struct Folds {
  // Of a build that has history. These are its declarations.
  absl::StatusOr<std::shared_ptr<const ontology::Lineage>> LineageOf(
      const ontology::Build& build, const ontology::Declarations& declarations) const;

  // What main holds a build to, if `last` is its baseline.
  absl::StatusOr<std::shared_ptr<const ontology::MainLine>> MainLineAt(const ontology::Build& last) const;

  Project& project;
  const ProjectState& state;
  DeclarationSets& sets;
};

}  // namespace kernelgraph::server
