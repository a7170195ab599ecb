// The sizes that a manifest's `where` allows. Conditions may be of any form, so they are met by search:
// downhill on how far they are from holding, and then back towards the wanted sizes as far as they still
// hold.
#pragma once

#include <optional>

#include "kernels/manifest/manifest.h"

namespace kernelgraph::kernels {

// An InputError() at the first condition that does not hold.
absl::Status CheckWhere(const Manifest& manifest, const Sizes& sizes);

// Any that are allowed, for Manifest::allowed_sizes. It is an InputError() if none are found.
absl::StatusOr<Sizes> FindAllowedSizes(const Manifest& manifest);

// `wanted` if that is allowed, and else sizes near it at an edge of what is. The size `held` moves least.
Sizes AllowedNear(const Manifest& manifest, Sizes wanted, std::optional<size_t> held = {});

// With one of the allowed `sizes` as near to `value` as it can be while the others stay.
Sizes MovedTowards(const Manifest& manifest, Sizes sizes, size_t index, int64_t value);

}  // namespace kernelgraph::kernels
