// Signs that a probe's code uses files which its revision does not cover. It runs on a copy of its files, so
// it reaches any other by an absolute path, or because that is installed. A wrong guess costs only the reuse
// of a receipt.
#pragma once

#include <string_view>

namespace kernelgraph::kernels {

// Whether a source, a script or a library's constants spell such a path, other than one of the system's.
bool SpellsOutsidePath(std::string_view bytes);

// Whether a library may open a file by a path that it makes from that of a source, as from __FILE__.
// `symbols` are the names of its dynamic ones, each with a zero byte on either side.
bool MayOpenBesideSource(std::string_view constants, std::string_view symbols);

// Whether a header comes with the C library, a compiler or a GPU's toolkit. A receipt names their versions.
bool IsOfToolchain(const std::string& header);

// Whether a top-level module is Python's own, ours, or of the frameworks that any probe in Python rests on.
bool IsOfFramework(const std::string& module);

}  // namespace kernelgraph::kernels
