// The machine that this process runs on.
#pragma once

#include <cstdint>
#include <string>

namespace kernelgraph::kernels {

// $KERNELGRAPH_MACHINE, or else its host name.
std::string MachineName();

// What this machine, or the control group of this process, has free.
uint64_t AvailableMemoryBytes();
// What it has in all.
uint64_t TotalMemoryBytes();

}  // namespace kernelgraph::kernels
