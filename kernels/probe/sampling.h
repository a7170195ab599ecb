// How long to time a kernel, and what the samples then say. No device is needed here.
#pragma once

#include <absl/status/statusor.h>

#include <functional>
#include <vector>

#include "kernels/probe/result.h"
#include "kernels/sandbox/messages.h"

namespace kernelgraph::kernels {

// Fewer could not bound a median with the confidence that is asked.
inline constexpr size_t kLeastSamples = 16;

// `values` is not empty.
double Median(std::vector<double> values);

// Two of `values` between which their population's median lies with 99.9% confidence, whatever its
// distribution: times have long tails and often two modes. There are at least kLeastSamples.
Interval MedianInterval(std::vector<double> values);

// Gives the time of one launch, in microseconds.
using Sampler = std::function<absl::StatusOr<double>(Slot)>;

// Samples kernel and baseline in alternation until the interval of their ratio lies wholly on one
// side of `ratio_limit`, or `is_time_up` says so. Sets the times, ratio, count and reason.
//
// Up to `overhead_us` of each time is the launch's and not the kernel's, and pulls the ratio towards 1.
// So the interval holds the ratio both with and without it.
absl::StatusOr<Timing> SampleRatio(const Sampler& sample, double ratio_limit, double overhead_us,
                                   const std::function<bool()>& is_time_up);

// For a kernel without a baseline.
absl::StatusOr<Timing> SampleAlone(const Sampler& sample);

}  // namespace kernelgraph::kernels
