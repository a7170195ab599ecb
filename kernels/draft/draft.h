#pragma once

#include <absl/status/statusor.h>

#include <span>
#include <string>
#include <string_view>

#include "kernels/backends/backends.h"
#include "kernels/draft/source_kernel.h"
#include "kernels/manifest/file_set.h"

namespace kernelgraph::kernels {

// Two files to put beside a kernel's unit. What the source does not tell is a TODO in them.
struct Draft {
  std::string manifest_name;
  std::string manifest;
  std::string reference_name;
  std::string reference;  // writes no output, so no probe passes until someone has written it
};

struct DraftRequest {
  const SourceKernel& kernel;
  std::string name;  // of the probe
  Backend backend;
  std::span<const std::string> options;
  std::string_view text;  // of the kernel's file
};

// It reads the draft as a probe would, with `fetch`, so one that it gives loads.
absl::StatusOr<Draft> DraftProbe(const DraftRequest& request, const FetchFile& fetch);

}  // namespace kernelgraph::kernels
