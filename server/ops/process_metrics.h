#pragma once

#include "server/ops/gauges.h"

namespace kernelgraph::server {

// Memory, processor time and open files, under the names that Prometheus's other clients give them.
void CollectProcess(MetricFamilies& families);

}  // namespace kernelgraph::server
