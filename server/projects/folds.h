// What a build takes from the builds before it, at a cost that does not grow with their number.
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
