// One case, handed to a command as .npy files and taken back.
#pragma once

#include <absl/status/statusor.h>

#include <map>
#include <vector>

#include "kernels/command/command_process.h"
#include "kernels/probe/inputs.h"

namespace kernelgraph::kernels {

struct Exchange {
  const Manifest& manifest;
  const Case& probe_case;
  const Inputs& inputs;
  std::vector<size_t> wanted;  // the parameters that it may write
  uint64_t seed = 0;
};

// Gives what the command wrote, by parameter, in the types of a reference. A command that fails, or
// writes another shape or type than is wanted, is a FailedPrecondition error that starts with "it".
absl::StatusOr<std::map<size_t, Array>> RunExchange(CommandProcess& command, const Exchange& exchange,
                                                    absl::Duration deadline);

}  // namespace kernelgraph::kernels
