// Commits, builds, recorded gates and waivers as facts, with PROV-O's terms where they fit. No verdict
// depends on them, so only queries and exports make them.
#pragma once

#include <absl/time/civil_time.h>

#include <string>

#include "graph/store.h"
#include "ontology/declarations/declarations.h"
#include "ontology/evidence/index.h"
#include "ontology/facts/description.h"

namespace kernelgraph::ontology {

// "proven", "failed" or "unproven".
std::string_view NameOf(Verdict verdict);

// Each of these two returns what it has described.
graph::TermId DescribeCommit(const Commit& commit, graph::Transaction& transaction);
graph::TermId DescribeGate(const std::string& build, const RecordedGate& gate,
                           graph::Transaction& transaction);

// With its commit, branches and recorded gate, if it has history. The name is empty for a scope that is no
// single build.
Description DescribeBuild(const std::string& name, const EvidenceIndex& index,
                          graph::Transaction& transaction);

// Those of the build with this name.
void DescribeWaivers(const std::string& name, const Declarations& declarations, absl::CivilDay today,
                     graph::Transaction& transaction);

// The graph, with every commit, and every build that has history.
absl::StatusOr<graph::Snapshot> WithHistory(graph::Snapshot base, const EvidenceIndex& index);

}  // namespace kernelgraph::ontology
