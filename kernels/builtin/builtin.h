// The kernels that ship inside the binary, as ordinary manifests. A machine proves itself on them.
//
// - negate_u8: the Boolean not of bytes that are 0 or 1.
// - add_u8: the sum modulo 256.
// - resolve_family: sets bit v % 32 of word v / 32 exactly when node_tags[v] & family_mask is not 0. It is
//   timed against one atomic OR for each node.
#pragma once

#include <absl/status/statusor.h>

#include <array>
#include <string_view>

#include "kernels/manifest/manifest.h"

namespace kernelgraph::kernels {

inline constexpr std::array<std::string_view, 3> kBuiltinKernels = {"negate_u8", "add_u8", "resolve_family"};

// InvalidArgument for any other name than those.
absl::StatusOr<Manifest> BuiltinManifest(std::string_view kernel);

bool IsBuiltin(const Manifest& manifest);

}  // namespace kernelgraph::kernels
