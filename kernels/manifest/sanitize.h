// Which sanitizers a manifest's kernel has to run under.
//
// A source needs them if it, an include or an option names local or shared memory or a barrier. It also does
// if a macro pastes words together, or if it includes a header that the manifest does not hold, such as
// CUB's; the C library's and CUDA's basic ones do not count. PTX needs them if it has `.shared` or a barrier.
#pragma once

#include <set>

#include "kernels/manifest/manifest.h"

namespace kernelgraph::kernels {

// Reads the key `sanitize`, once the implementations are known.
absl::Status ReadSanitizers(const YamlNode& root, Manifest& manifest);

// For Manifest::sanitized_backends. Code that cannot be read in full may share memory.
std::set<Backend> BackendsToSanitize(const Manifest& manifest);

}  // namespace kernelgraph::kernels
