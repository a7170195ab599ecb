// Timing a kernel against an older version of itself, with no old copy in the checkout.
#pragma once

#include <absl/status/statusor.h>

#include "kernels/manifest/manifest.h"

namespace kernelgraph::kernels {

// `current`, with the sources, includes, options, entry points and launches of `older` in place of
// its own timing baseline. It keeps its revision, and `baseline_revision` is that of `older`.
// Both kernels get the arguments that `current` describes. A back end that `older` lacks has no baseline.
//
// FailedPrecondition if the two cannot be compared: `current` has no `timing`, they differ in signature
// or size names, `older` lacks a variant, they have no back end in common, or `older` needs a longer buffer
// at a timed size.
absl::StatusOr<Manifest> WithBaselineFrom(Manifest current, const Manifest& older);

}  // namespace kernelgraph::kernels
