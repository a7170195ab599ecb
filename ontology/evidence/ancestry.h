// A build's first-parent ancestors, without those that no longer say anything. Each value follows from its
// parent's, and grows with a project's tests and files and not with its builds. No declaration bears on it.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "ontology/evidence/index.h"

namespace kernelgraph::ontology {

struct Ancestry {
  struct Step {
    // With all of the build's result files.
    static Step Of(const Build& build, const EvidenceIndex& index);

    uint64_t build = 0;  // its place
    // The paths that changed between this build and that of the step before, but for those that a step before
    // has too.
    std::vector<std::string> changed;
    std::vector<FilePlace> results;  // those with a row that is not replaced
    // It has trouble, or receipts that only an ancestor can hand on.
    bool is_kept = false;
  };

  // Leaves out what has come to say nothing. It makes no difference how often that is done on the way.
  void Thin(const EvidenceIndex& index);

  std::vector<Step> steps;  // the build's own, and then backwards
};

}  // namespace kernelgraph::ontology
