// The back end `cpu`, which has one device. A worker uses it only under `--backend cpu`, and has no built-in
// kernels to prove it on.
#pragma once

#include "kernels/backends/shared/backend_spec.h"

namespace kernelgraph::kernels {

// This machine's processor, for the functions of a built library. They get a null stream.
const BackendSpec& CpuBackend();

}  // namespace kernelgraph::kernels
