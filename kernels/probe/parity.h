// Running a probe's cases, and shrinking each finding to a small one.
//
// A `crash` or a `timeout` ends the probe of that variant. On CUDA, any illegal address is `out-of-bounds`. A
// probe is `vacuous` if every expected output is zero, or if for some output no case would refuse zeros,
// twice the right values, or a buffer left as it was.
#pragma once

#include <span>

#include "kernels/probe/trial.h"

namespace kernelgraph::kernels {

// Runs the cases, and adds to the result's findings, each shrunk to a small case, its count of cases,
// cosine and maximum difference. A crash or a timeout ends the run. A replay is not shrunk, and is
// never vacuous.
absl::Status CheckParity(const TestBed& bed, std::span<const Case> cases, ProbeResult& result);

enum class Retrial : uint8_t { kStillFails, kPasses, kGiveUp };

// Lowers each size of a failing case in turn, within its range, as long as `retry` says that the
// case still fails. The result is the last case for which it said so, or `failing` itself.
Case Shrink(const Manifest& manifest, Case failing, const std::function<Retrial(const Case&)>& retry);

}  // namespace kernelgraph::kernels
