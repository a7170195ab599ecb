// Which files, and which of their rows, have to be read to judge a scope. The index alone tells that.
#pragma once

#include "ontology/verdicts/scope.h"

namespace kernelgraph::ontology {

// Those of which all files are in the scope, oldest first.
std::vector<const Build*> WholeBuilds(const EvidenceIndex& index, const Scope& scope);

// Whether a file of any other build may be in the scope for its revisions.
bool ReusesByRevision(const Declarations& declarations, const Scope& scope);

// All that may hold a row that counts, oldest first. Results that later ones replace are left out.
std::vector<FilePart> FilesInScope(const Declarations& declarations, const Evidence& evidence,
                                   const Scope& scope, ListedOwners& owners);

}  // namespace kernelgraph::ontology
