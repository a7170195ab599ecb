#pragma once

#include "graph/sparql/engine.h"
#include "graph/sparql/plan/plan.h"

namespace kernelgraph::graph::sparql {

// `actual_rows` are by step. A variable that the parser made is shown as `?_N`.
std::vector<PlanLine> DescribePlan(const Plan& plan, const Query& query,
                                   std::span<const uint64_t> actual_rows, std::span<const Prefix> prefixes);

}  // namespace kernelgraph::graph::sparql
