// All of a probe that needs no GPU: the manifest at each planned size, the kernel's compiling and its
// signature, and the reference on one small case. It proves nothing about what the kernel computes.
#pragma once

#include <string>
#include <vector>

#include "kernels/probe/probe.h"

namespace kernelgraph::kernels {

struct CompileCheck {
  std::vector<std::string> compiled;  // "cuda for sm_80"
  std::vector<Finding> findings;
  // Why a back end was left out: it lacks what the kernel needs, or it is not on this machine.
  std::vector<std::string> unsupported;
  std::vector<std::string> absent;
};

// On each back end of the manifest's, unless the options name one. Without an `architecture` such as "sm_90",
// each CUDA source is compiled for the first that it is meant for. It takes a draft too, and fails as
// RunProbe() does.
absl::StatusOr<CompileCheck> CheckCompiles(const Manifest& manifest, const ProbeOptions& options,
                                           const std::string& architecture);

}  // namespace kernelgraph::kernels
