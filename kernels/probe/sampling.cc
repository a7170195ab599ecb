#include "kernels/probe/sampling.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "base/status.h"

namespace kernelgraph::kernels {
namespace {

// Of each look at the samples. Looks come when their number has doubled, so there are at most ten.
constexpr double kRiskOfOneLook = 0.001;
constexpr size_t kMostSamples = 4096;
// A device's clock may not tick during a launch.
constexpr double kLeastMicroseconds = 0.001;
// Work below this share of a launch's overhead cannot be told from none.
constexpr double kOverheadResolution = 0.1;

}  // namespace

double Median(std::vector<double> values) {
  std::ranges::sort(values);
  return std::midpoint(values[(values.size() - 1) / 2], values[values.size() / 2]);
}

Interval MedianInterval(std::vector<double> values) {
  std::ranges::sort(values);
  // The number of values below the median is binomial; cut off as many as its tail allows.
  const size_t count = values.size();
  long double term = std::ldexp(1.0L, -static_cast<int>(count));
  long double tail = term;
  size_t cut = 0;
  while (true) {
    term *= static_cast<long double>(count - cut) / (cut + 1);
    if (2 * (tail + term) > kRiskOfOneLook) return {values[cut], values[count - 1 - cut]};
    tail += term;
    ++cut;
  }
}

absl::StatusOr<Timing> SampleRatio(const Sampler& sample, double ratio_limit, double overhead_us,
                                   const std::function<bool()>& is_time_up) {
  std::array<std::vector<double>, 2> times;  // by Slot
  std::vector<double> ratios;
  std::vector<double> net_ratios;
  const auto net = [&](double time_us) {
    return std::max(time_us - overhead_us, kOverheadResolution * overhead_us);
  };
  Timing timing{.overhead_us = overhead_us, .stopped = StopReason::kTimeBudget};
  for (bool is_last = false; !is_last && timing.stopped == StopReason::kTimeBudget;) {
    // Each goes first in turn, so that neither gains from the other's warming up.
    for (const size_t slot : {ratios.size() % 2, 1 - ratios.size() % 2}) {
      KG_ASSIGN_OR_RETURN(const double time_us, sample(static_cast<Slot>(slot)));
      times[slot].push_back(std::max(time_us, kLeastMicroseconds));
    }
    ratios.push_back(times[0].back() / times[1].back());
    net_ratios.push_back(net(times[0].back()) / net(times[1].back()));
    if (ratios.size() < kLeastSamples) continue;
    is_last = ratios.size() == kMostSamples || is_time_up();
    if (!is_last && !std::has_single_bit(ratios.size())) continue;
    const Interval gross = MedianInterval(ratios);
    const Interval bare = MedianInterval(net_ratios);
    timing.ratio = {std::min(gross.low, bare.low), std::max(gross.high, bare.high)};
    if (timing.ratio->high <= ratio_limit) timing.stopped = StopReason::kWithinLimit;
    if (timing.ratio->low > ratio_limit) timing.stopped = StopReason::kAboveLimit;
  }
  timing.time_us = Median(times[0]);
  timing.baseline_us = Median(times[1]);
  timing.samples = static_cast<int>(ratios.size());
  return timing;
}

absl::StatusOr<Timing> SampleAlone(const Sampler& sample) {
  std::vector<double> times(kLeastSamples);
  for (double& time_us : times) {
    KG_ASSIGN_OR_RETURN(time_us, sample(Slot::kKernel));
  }
  return Timing{.time_us = Median(times), .samples = kLeastSamples, .stopped = StopReason::kNoBaseline};
}

}  // namespace kernelgraph::kernels
