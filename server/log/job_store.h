// The table of jobs.
//
// Each change of a job gives it a new version, in the order of commits. So a server keeps up by
// reading the versions after its last, and a change is stored only if the job still has the version
// that it was decided from.
#pragma once

#include <absl/status/statusor.h>

#include <cstdint>
#include <span>
#include <vector>

#include "kernelgraph/v1/jobs.pb.h"
#include "log/job_detail.pb.h"
#include "server/log/database.h"

namespace kernelgraph::server {

inline bool HasEnded(const v1::Job& job) { return job.state() > v1::Job::STATE_RUNNING; }

struct StoredJob {
  v1::Job job;
  storage::JobDetail detail;
  uint64_t version = 0;  // with which it was read; 0 if it is new

  bool HasEnded() const { return server::HasEnded(job); }
};

// By version. After 0, it leaves out all but the `most_ended` that ended last, and the highest id.
absl::StatusOr<std::vector<StoredJob>> JobsAfter(Database& database, uint64_t version, size_t most_ended);

// The two steps of a change, for the log alone. Aborted if another has changed one of the jobs, is
// changing it, or has taken the id of a new one.
absl::Status ClaimJobs(Database& database, std::span<const StoredJob> jobs);
absl::Status WriteJobs(Database& database, std::span<const StoredJob> jobs);

}  // namespace kernelgraph::server
