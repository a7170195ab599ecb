// Running one variant of a kernel under its back end's sanitizers.
//
// Sanitizers are left out once the other cases have shown a fault. An OpenCL kernel that needs none still
// runs under Oclgrind, if the host has it and it ends within 10 seconds of the other cases; that shows a
// missing atomic within a group. On a device without guard pages, every kernel needs the first tool. A Python
// function needs all of them if it loads a library with CUDA kernels that is not PyTorch's or Triton's.
//
// A library, a Python function and a manifest without a reference get up to eight of their ordinary cases in
// place of those of sanitizer_plan.h. compute-sanitizer's run is clean only if its log has a whole summary of
// 0 and nothing else. If it tracked too few barriers, it runs once more with room for 4,096.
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

  absl::Status Add(const Sanitizer& tool, const ProbeResult& result);
  absl::Status AddForPython(const ProbeResult& result);

  KernelToSanitize kernel_;
  std::vector<std::unique_ptr<ToolRun>> runs_;
  const Sanitizer* absent_ = nullptr;
  std::string why_required_;  // empty if the kernel is proven without them
};

}  // namespace kernelgraph::kernels
