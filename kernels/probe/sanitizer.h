// Running one variant of a kernel under its back end's sanitizers.
//
// Sanitizers are left out once the other cases have shown a fault. An OpenCL kernel that needs none still
// runs under Oclgrind, if the host has it and it ends within 10 seconds of the other cases; that shows a
// missing atomic within a group. So does a CUDA kernel under memcheck, on a device without guard pages.
//
// A library, and a manifest without a reference, get up to eight of their ordinary cases in place of those of
// sanitizer_plan.h. compute-sanitizer's run is clean only if its log has a whole summary of 0 and nothing
// else. If it tracked too few barriers, it runs once more with room for 4,096.
//
// To get one checked run, `gate --probe` and the pool probe again on hosts that are not known to lack the
// tool.
#pragma once

#include <absl/status/statusor.h>

#include <memory>
#include <span>

#include "kernels/probe/trial.h"

namespace kernelgraph::kernels {

// What it refers to has to outlive the Sanitizing.
struct KernelToSanitize {
  const Manifest& manifest;  // with its files and all its variants
  const Code& code;
  const TestBed& bed;
  const LoadRequest& load;
  const SandboxOptions& options;  // of the device's child
  std::span<const Case> planned;
};

// Each tool has a child of its own. A simulator runs from the start, on another thread, and is ended if this
// is destroyed first. The others wait for Finish(), since the device may admit only one process at a time.
class Sanitizing {
 public:
  // `result` tells the device and the seed, and whether the one planned case is a replay.
  static absl::StatusOr<std::unique_ptr<Sanitizing>> Start(const KernelToSanitize& kernel,
                                                           const ProbeResult& result);
  ~Sanitizing();

  // Adds the first finding. A tool that does not vouch for its whole run leaves `why_unsanitized`, or is an
  // error if the manifest names it.
  absl::Status Finish(ProbeResult& result);

 private:
  class ToolRun;

  explicit Sanitizing(const KernelToSanitize& kernel);

  KernelToSanitize kernel_;
  std::vector<std::unique_ptr<ToolRun>> runs_;
  const Sanitizer* absent_ = nullptr;
  bool is_required_ = false;  // or else a tool only stands in for guard pages
};

}  // namespace kernelgraph::kernels
