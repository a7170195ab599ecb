// Terms as they are written in a query.
#pragma once

#include <span>
#include <string>

#include "graph/term.h"

namespace kernelgraph::graph::sparql {

// On one line and without a tab. A number or a boolean is bare where that reads back as the same
// term, and an IRI is shortened by one of `prefixes` where that needs no escape.
void AppendSpelling(const Term& term, std::span<const Prefix> prefixes, std::string& out);

}  // namespace kernelgraph::graph::sparql
