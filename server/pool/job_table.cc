#include "server/pool/job_table.h"

#include <absl/time/clock.h>

#include <algorithm>
#include <optional>

namespace kernelgraph::server {

void JobTable::Put(StoredJob stored) {
  const uint64_t id = stored.job.id();
  StoredJob& entry = jobs_[id];
  const std::optional<Lease> lease =
      leases_.contains(stored.detail.lease()) ? std::optional(leases_[stored.detail.lease()]) : std::nullopt;
  Unindex(entry);
  entry = std::move(stored);
  const v1::Job& job = entry.job;
  version_ = entry.version;
  last_id_ = std::max(last_id_, id);
  uint64_t& last = last_[entry.detail.key()];
  last = std::max(last, id);
  if (entry.HasEnded()) {
    ended_.push_back(id);
    if (ended_.size() > kEndedJobsKept) {
      const std::string& key = jobs_.at(ended_.front()).detail.key();
      if (last_[key] <= ended_.front()) last_.erase(key);
      jobs_.erase(ended_.front());
      ended_.pop_front();
    }
    return;
  }
  if (job.state() == v1::Job::STATE_RUNNING) {
    leases_[entry.detail.lease()] = lease.value_or(Lease{id, absl::Now()});
    if (Line* line = FindOrNull(waiting_[job.host()], Build{job.project(), job.build()}))
      line->served = version_;
  } else {
    waiting_[job.host()][{job.project(), job.build()}].jobs.insert(id);
  }
}

void JobTable::Unindex(const StoredJob& stored) {
  leases_.erase(stored.detail.lease());
  if (stored.job.state() != v1::Job::STATE_QUEUED) return;
  std::map<Build, Line>& lines = waiting_[stored.job.host()];
  const Build build = {stored.job.project(), stored.job.build()};
  lines[build].jobs.erase(stored.job.id());
  if (lines[build].jobs.empty()) lines.erase(build);
}

const StoredJob* JobTable::FindLast(std::string_view key) const {
  const uint64_t* id = FindOrNull(last_, key);
  return id == nullptr ? nullptr : &jobs_.at(*id);
}

const StoredJob* JobTable::FindLeased(std::string_view lease) const {
  const Lease* held = FindOrNull(leases_, lease);
  return held == nullptr ? nullptr : &jobs_.at(held->job);
}

const StoredJob* JobTable::Next(const std::string& host,
                                absl::FunctionRef<bool(const StoredJob&)> fits) const {
  if (!waiting_.contains(host)) return nullptr;
  std::vector<const Line*> lines;
  for (const auto& [build, line] : waiting_.at(host)) lines.push_back(&line);
  std::ranges::sort(lines, {}, [](const Line* line) { return std::pair(line->served, *line->jobs.begin()); });
  for (const Line* line : lines) {
    for (const uint64_t id : line->jobs) {
      if (fits(jobs_.at(id))) return &jobs_.at(id);
    }
  }
  return nullptr;
}

void JobTable::ForEachQueued(absl::FunctionRef<void(const StoredJob&)> visit) const {
  for (const auto& [host, lines] : waiting_) {
    for (const auto& [build, line] : lines) {
      for (const uint64_t id : line.jobs) visit(jobs_.at(id));
    }
  }
}

void JobTable::ForEachRunning(absl::FunctionRef<void(const StoredJob&, absl::Time)> visit) const {
  for (const auto& [token, lease] : leases_) visit(jobs_.at(lease.job), lease.since);
}

size_t JobTable::JobsAhead(const v1::Job& job) const {
  const std::map<Build, Line>& lines = waiting_.at(job.host());
  const Line& own = lines.at({job.project(), job.build()});
  const auto place = static_cast<size_t>(std::distance(own.jobs.begin(), own.jobs.find(job.id())));
  size_t ahead = std::ranges::count_if(
      leases_, [&](const auto& lease) { return jobs_.at(lease.second.job).job.host() == job.host(); });
  for (const auto& [build, line] : lines) {
    const bool goes_first =
        std::pair(line.served, *line.jobs.begin()) < std::pair(own.served, *own.jobs.begin());
    ahead += std::min(line.jobs.size(), place + (goes_first ? 1 : 0));
  }
  return ahead;
}

}  // namespace kernelgraph::server
