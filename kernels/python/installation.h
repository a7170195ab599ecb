// This machine's Python, and our own modules for it, which are those of the folder python/.
#pragma once

#include <absl/status/statusor.h>

#include <filesystem>
#include <set>
#include <string>
#include <vector>

namespace kernelgraph::kernels {

// $KERNELGRAPH_PYTHON, or else `python3`.
std::string PythonProgram();

// "Python 3.13.1, PyTorch 2.9.0, Triton 3.6.0", without what is not installed. It imports neither package,
// and takes a tenth of a second. Empty if there is no Python.
std::string PythonVersions();

// The command that runs a module of kernelgraph_runtime.
std::vector<std::string> RuntimeCommand(std::string_view module, std::vector<std::string> arguments);

// Writes the package kernelgraph_runtime into the folder.
absl::Status WriteRuntime(const std::filesystem::path& folder);

// Writes all our modules into the folder, and gives the "PYTHONPATH=..." with which a probe's Python finds
// them, and then `more_folders`.
absl::StatusOr<std::string> WriteProbeHelpers(const std::filesystem::path& folder,
                                              const std::vector<std::string>& more_folders = {});

// The files that any Python with those helpers has run or read so far, but for its own and those of installed
// packages.
absl::StatusOr<std::set<std::filesystem::path>> ImportsNotedIn(const std::filesystem::path& folder);

// Where the helpers of a probe's "kernel", "reference" or "generator" go.
inline std::filesystem::path HelperFolder(const std::filesystem::path& scratch, std::string_view role) {
  return scratch / role / "python";
}

}  // namespace kernelgraph::kernels
