#pragma once

#include "server/log/log.h"

namespace kernelgraph::server {

// Deletes the blobs that prunings have let go of, unless any project or open job has the same bytes. It goes
// by the log alone, so it also finishes what an earlier call left. Returns their size as they were stored.
absl::StatusOr<uint64_t> SweepBlobs(Log& log);

}  // namespace kernelgraph::server
