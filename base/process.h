#pragma once

#include <absl/status/statusor.h>

#include <string>
#include <vector>

namespace kernelgraph {

// Runs a program found on PATH, with no shell and no input, and returns its standard output. It is
// an error if the program cannot be started or does not exit with 0.
absl::StatusOr<std::string> OutputOf(const std::vector<std::string>& command);

}  // namespace kernelgraph
