#pragma once

#include <string>

#include "kernels/manifest/manifest.h"

namespace kernelgraph::kernels {

// A C source with the structs and the signature that the manifest's reference needs, and an empty body.
std::string DraftReference(const Manifest& manifest);

}  // namespace kernelgraph::kernels
