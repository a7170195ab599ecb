#pragma once

#include <span>

#include "kernels/probe/trial.h"

namespace kernelgraph::kernels {

// Runs the cases, and adds to the result's findings, each shrunk to a small case, its count of cases,
// cosine and maximum difference. A crash or a timeout ends the run. A replay is not shrunk, and is
// never vacuous.
absl::Status CheckParity(const TestBed& bed, std::span<const Case> cases, ProbeResult& result);

}  // namespace kernelgraph::kernels
