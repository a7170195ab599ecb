// The other side of a Sandbox. An executable that runs probes starts its main() with:
//
//   if (kernels::IsProbeChild(argc, argv)) return kernels::RunProbeChild(argc, argv);
#pragma once

#include <string_view>

namespace kernelgraph::kernels {

// Followed by the target, the device's index, the memory limit and the cache folder.
inline constexpr std::string_view kProbeChildFlag = "--probe-child";
// The target that runs references; the others are the names of the back ends.
inline constexpr std::string_view kHostTarget = "host";
// After a back end's name and before an architecture, it makes the target that back end's compiler alone.
inline constexpr char kCompilerMark = ':';
// Before either, it makes the target that back end's Python.
inline constexpr std::string_view kPythonMark = "python+";

// In place of a target, and followed by the memory limit and a command line: the child becomes that
// program, with the channel as its standard input and output.
inline constexpr std::string_view kCommandTarget = "command";

inline bool IsProbeChild(int argc, char** argv) { return argc > 1 && argv[1] == kProbeChildFlag; }

// Serves its parent until that closes the channel. Returns only if it was not started by a Sandbox.
int RunProbeChild(int argc, char** argv);

}  // namespace kernelgraph::kernels
