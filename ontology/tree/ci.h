// What the variables of a CI job say of its build.
//
// Without git, the build is the first that is set of GITHUB_SHA, CI_COMMIT_SHA, BUILDKITE_COMMIT,
// CIRCLE_SHA1, BUILD_SOURCEVERSION and GIT_COMMIT. In a checkout, the branch of these variables counts only
// if they name the very commit that is checked out.
#pragma once

#include <string>

#include "ontology/evidence/commit.h"

namespace kernelgraph::ontology {

struct CiJob {
  std::string sha;  // empty outside CI
  Branch branch;    // never of a main kind, which is for the settings to say
  bool is_of_tag = false;
};

// For GitHub Actions, GitLab, Buildkite, CircleCI, Azure Pipelines and Jenkins.
CiJob ReadCiJob();

}  // namespace kernelgraph::ontology
