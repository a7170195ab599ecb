// The two kinds of CUDA kernel. `stream` has to outlive them.
#pragma once

#include <memory>

#include "kernels/cuda/timed_stream.h"
#include "kernels/device/library_function.h"

namespace kernelgraph::kernels {

// Repeats run as one captured graph, so that the cost of launching does not drown a short kernel.
std::unique_ptr<Kernel> KernelOfModule(TimedStream& stream, CudaOwned<CUmodule> module, CUfunction function);

// Repeats are plain calls: a wrapper may allocate or synchronize, which no capture allows.
std::unique_ptr<Kernel> KernelOfLibrary(TimedStream& stream, std::unique_ptr<LibraryFunction> function);

}  // namespace kernelgraph::kernels
