#pragma once

#include <span>
#include <vector>

#include "kernels/probe/result.h"
#include "kernels/probe/trial.h"

namespace kernelgraph::kernels {

// Adds a finding if the cases, which all passed, would have let a wrong kernel pass too. `agreements` are by
// parameter.
absl::Status CheckVacuity(const TestBed& bed, std::span<const Case* const> cases,
                          const std::vector<Agreement>& agreements, ProbeResult& result);

}  // namespace kernelgraph::kernels
