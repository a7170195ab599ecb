#pragma once

#include "kernels/draft/libclang.h"
#include "kernels/draft/source_kernel.h"

namespace kernelgraph::kernels {

// Sets the parameters of `kernel`, and the records that they need, from its declaration. Typedefs, macros and
// a template's arguments are resolved.
void ReflectParameters(const Libclang& clang, CXCursor function, SourceKernel& kernel);

}  // namespace kernelgraph::kernels
