// Probing one variant of a manifest on a device that has been chosen. For use by probe.cc.
#pragma once

#include <optional>

#include "kernels/probe/children.h"

namespace kernelgraph::kernels {

// From ProbeVariant(): a kernel for which no back end was asked has turned out to be in Triton.
inline constexpr absl::StatusCode kWantsInterpreter = absl::StatusCode::kAlreadyExists;

// Adds to `result`, whose device and limits are set. What it adds does not name the variant. A
// `replay` is the only case that runs.
absl::Status ProbeVariant(const Manifest& manifest, size_t index, const ProbeOptions& options,
                          const std::optional<Case>& replay, Children& children, ProbeResult& result);

}  // namespace kernelgraph::kernels
