// The files of other kernels that a source reaches through the linker, which takes no #include.
//
// The way may lead through files of no kernel, such as a dispatcher. It is followed from one definition to
// the next, so a call of one function of such a file is no call of all that the file calls. Names are matched
// as they are written. That may find too many, which only costs a test run; docs/builds.md says which calls
// it misses.
#pragma once

#include "ontology/formats/includes.h"
#include "ontology/formats/settings.h"

namespace kernelgraph::ontology {

// Adds the `links` of the sources to `graph`, which has their includes. No way leads through a file that
// is `unrelated`.
void FollowLinks(const SourceFiles& sources, const Settings& settings, const IncludeSearch& search,
                 IncludeGraph& graph);

}  // namespace kernelgraph::ontology
