#pragma once

#include "graph/store.h"
#include "ontology/verdicts/selection.h"

namespace kernelgraph::ontology {

// States kg:witness of a parity or timing cell, and for timing the witnesses' kg:ratio. With these, rules
// about a host's rows need no join, and so fit in SHACL Core.
void LinkWitnesses(graph::TermId subject, const Cell& cell, const KernelRows& rows,
                   graph::Transaction& transaction);

}  // namespace kernelgraph::ontology
