// A probe runs on a copy of its files, so its code reaches any other only by an absolute path.
#pragma once

#include <string_view>

namespace kernelgraph::kernels {

// Whether a source, a script or a library's constants spell such a path, other than one of the system's. A
// wrong guess costs only the reuse of a receipt.
bool SpellsOutsidePath(std::string_view bytes);

}  // namespace kernelgraph::kernels
