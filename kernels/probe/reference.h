// The two kinds of reference. What they are given has to outlive them.
#pragma once

#include <absl/status/statusor.h>

#include <functional>
#include <vector>

#include "kernels/command/command_process.h"
#include "kernels/probe/staging.h"
#include "kernels/sandbox/sandbox.h"

namespace kernelgraph::kernels {

// Bit for bit.
bool AreSame(const Outputs& one, const Outputs& other);

// Gives a case's outputs in the reference's types. If it crashes, hangs, overruns a buffer, leaves an
// output out or does not repeat itself, the error is a FailedPrecondition that says which.
using Reference = std::function<absl::StatusOr<Outputs>(const Case&, const Inputs&)>;

// `host` has the function loaded.
Reference CompiledReference(const Manifest& manifest, Sandbox& host, Callee callee, absl::Duration deadline);

Reference CommandReference(const Manifest& manifest, CommandProcess& command, absl::Duration deadline);

}  // namespace kernelgraph::kernels
