// Metrics that are read off at each scrape. None is kept, so none outlives what it describes.
//
// A project's verdict and cells are judged again only after a write, a change of devices, or midnight UTC;
// they are absent while it cannot be read. The durations of Lease, Attend and WatchJobs are long by design,
// and the requests in flight leave out workers' heartbeats.
#pragma once

#include <prometheus/metric_family.h>

#include <string>
#include <vector>

namespace kernelgraph::server {

using MetricFamilies = std::vector<prometheus::MetricFamily>;

// Adds one family to `families`, which it borrows, and fills it.
class Gauges {
 public:
  Gauges(MetricFamilies& families, std::string name, std::string help)
      : families_(families), index_(families.size()) {
    families.push_back({std::move(name), std::move(help), prometheus::MetricType::Gauge});
  }

  void Add(std::vector<prometheus::ClientMetric::Label> labels, auto value) {
    families_[index_].metric.push_back({.label = std::move(labels), .gauge = {static_cast<double>(value)}});
  }

 private:
  MetricFamilies& families_;
  size_t index_;
};

// Memory, processor time and open files, under the names that Prometheus's other clients give them.
void CollectProcess(MetricFamilies& families);

}  // namespace kernelgraph::server
