// Triton's interpreter, which runs a Triton kernel's programs one after another, in NumPy.
#pragma once

#include "kernels/backends/shared/backend_spec.h"

namespace kernelgraph::kernels {

const BackendSpec& InterpreterBackend();

}  // namespace kernelgraph::kernels
