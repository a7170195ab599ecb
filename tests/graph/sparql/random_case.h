// Small random graphs and queries that use the whole algebra. Each query has just one right answer,
// whatever the order in which an engine finds rows.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace kernelgraph::graph::sparql {

struct RandomCase {
  std::vector<std::string> graphs;  // as for LoadGraphs()
  std::string query;                // a SELECT, with the prefixes `:` and `xsd:`
};

// Each predicate has about `links` triples.
RandomCase MakeRandomCase(uint64_t seed, int links = 6);

}  // namespace kernelgraph::graph::sparql
