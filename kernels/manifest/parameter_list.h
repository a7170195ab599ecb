#pragma once

#include "kernels/manifest/linked_contract.h"
#include "kernels/manifest/manifest.h"

namespace kernelgraph::kernels {

// Reads `params`, with the keys that it rests on: `records`, `packed` and `tolerance`.
absl::Status ReadParameters(const YamlNode& root, const LinkedContract& contract, Manifest& manifest);

}  // namespace kernelgraph::kernels
