// The processes of one probe, which all its variants share.
//
// Ctrl-C, SIGTERM and SIGHUP end all that a probe started, and remove its folder under $TMPDIR. If it is
// killed outright, the next probe or worker on the machine removes the folder. Of what a child prints, only
// the last 1,000 bytes are kept.
#pragma once

#include <memory>

#include "base/scratch.h"
#include "kernels/probe/loading.h"
#include "kernels/probe/probe.h"
#include "kernels/probe/reference.h"

namespace kernelgraph::kernels {

// Those that the manifest has no use for are null.
struct Children {
  // Writes the manifest's files into the folder, and starts all but the device.
  static absl::StatusOr<Children> Start(const Manifest& manifest, const ProbeOptions& options,
                                        const ScratchFolder& scratch);

  // In place of any that there is. See child.h for the targets.
  absl::Status StartDevice(const Manifest& manifest, std::string target);

  // Null without one. It adds the kernel's finding to `findings`, or else any about the reference's
  // signature.
  absl::StatusOr<Reference> ReferenceBeside(const LoadedFunction& kernel, const Manifest& variant,
                                            const FileSet& files, Backend backend, absl::Duration deadline,
                                            std::vector<Finding>& findings) const;

  SandboxOptions options;  // but for the target
  std::unique_ptr<Sandbox> device;
  std::unique_ptr<Sandbox> host;
  std::unique_ptr<CommandProcess> reference;
  std::unique_ptr<CommandProcess> generator;
};

// A reference is plain code on one core, so it may be far slower than its kernel.
inline absl::Duration DeadlineOfReference(absl::Duration of_kernel) {
  constexpr int kFactor = 6;
  return kFactor * of_kernel;
}

}  // namespace kernelgraph::kernels
