// A manifest's expressions, evaluated for one choice of sizes.
#pragma once

#include <absl/status/statusor.h>

#include <vector>

#include "kernels/manifest/manifest.h"

namespace kernelgraph::kernels {

// The length of each parameter in elements, which is 1 for a scalar. It is an error if the buffers
// would pass the manifest's memory limit, a scalar's value does not fit its type, `where` does not hold, or
// an output overlaps itself.
absl::StatusOr<std::vector<size_t>> LengthsAt(const Manifest& manifest, const Sizes& sizes);
// The same, with what strides skip.
absl::StatusOr<std::vector<size_t>> LengthsWithGapsAt(const Manifest& manifest, const Sizes& sizes);

// Whether an output and its `may_alias` lie alike, so that they can be one buffer.
bool CanAlias(const Manifest& manifest, size_t output, const Sizes& sizes);

absl::StatusOr<Geometry> GeometryAt(const Manifest& manifest, const LaunchRule& launch, const Sizes& sizes);

// Adds " (at rows=1 cols=33)" to an InputError().
absl::Status WithSizes(const absl::Status& status, const Manifest& manifest, const Sizes& sizes);

// These four give the nearest sizes that `where` allows.
Sizes LowestSizes(const Manifest& manifest);
Sizes HighestSizes(const Manifest& manifest);
// At most 64 each, and well below the highest.
Sizes SmallSizes(const Manifest& manifest);
// With a neighbour in place of each size that is round, where its range has one.
Sizes UnroundSizesNear(const Manifest& manifest, Sizes sizes);

// The extent of the parameter's last axis, which without a `shape` is its length. LengthsAt() has taken the
// sizes.
size_t LastAxisAt(const Parameter& parameter, const Sizes& sizes);

}  // namespace kernelgraph::kernels
