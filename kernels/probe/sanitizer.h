// Running a CUDA kernel under compute-sanitizer, which sees what changes no result: an overrun of
// shared memory, or a race that did not strike.
#pragma once

#include <absl/status/statusor.h>

#include <optional>
#include <span>
#include <string>

#include "kernels/probe/trial.h"

namespace kernelgraph::kernels {

// Launches what `load` loads on some of `cases`, in a child of its own that `options` describe. It is
// an error, and never a clean result, if the tool does not vouch for the whole run.
absl::StatusOr<std::optional<Finding>> Sanitize(const std::string& tool, const TestBed& bed, LoadRequest load,
                                                SandboxOptions options, std::span<const Case> cases);

}  // namespace kernelgraph::kernels
