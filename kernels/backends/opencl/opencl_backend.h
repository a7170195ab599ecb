// The back end `opencl`. Devices of all platforms are counted together, GPUs first. A source that needs an
// extension which the device lacks is unsupported there.
//
// PoCL's threads are pinned to a core each, unless POCL_AFFINITY=0. On a CPU with AVX-512, PoCL compiles for
// AVX2, unless POCL_LLVM_CPU_NAME is set.
#pragma once

#include "kernels/backends/shared/backend_spec.h"

namespace kernelgraph::kernels {

// Any device of the ICD loader, for `.cl` files.
const BackendSpec& OpenClBackend();

}  // namespace kernelgraph::kernels
