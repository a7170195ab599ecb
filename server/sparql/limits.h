#pragma once

#include <absl/time/time.h>

#include <cstdint>

namespace kernelgraph::server {

// Of one SPARQL query. All that run at once may hold twice the memory.
struct QueryLimits {
  absl::Duration time = absl::Seconds(30);
  int64_t memory_mib = 1024;
};

}  // namespace kernelgraph::server
