// A build keeps the first sound checkout that was sent for it, or its results would speak for sources that
// they never measured.
#pragma once

#include <absl/status/status.h>

#include "ontology/evidence/index.h"
#include "server/projects/batch.h"

namespace kernelgraph::server {

// InvalidArgument, with the files that differ. A build without history may still change what it asks for.
absl::Status CheckSameSources(const ontology::Build& build, const DeclarationDocuments& first,
                              const DeclarationDocuments& now);

// Whether the error is that one. The results that came with those sources are then not of the build.
bool IsOfOtherSources(const absl::Status& refusal);

}  // namespace kernelgraph::server
