#include "kernels/manifest/shape.h"

#include <algorithm>

#include "base/numbers.h"
#include "base/status.h"
#include "base/strings.h"
#include "kernels/manifest/layout.h"
#include "kernels/manifest/where.h"

namespace kernelgraph::kernels {
namespace {

// Far more than any device launches, and small enough to multiply by a group's size.
constexpr double kMaxWorkItems = 0x1p48;
constexpr uint64_t kMaxClusterGroups = 64;

// An output of indices has as many for each row of the buffer that it ranks.
absl::Status CheckRankedRows(const Manifest& manifest, const Sizes& sizes, std::span<const size_t> lengths) {
  for (size_t i = 0; i < lengths.size(); ++i) {
    const Parameter& output = manifest.parameters[i];
    if (output.ranks.empty()) continue;
    const size_t ranked = manifest.IndexOf(output.ranks);
    const size_t rows = lengths[ranked] / std::max<size_t>(LastAxisAt(manifest.parameters[ranked], sizes), 1);
    if (rows > 0 && lengths[i] % rows != 0) {
      return output.length.ErrorHere(
          fmt::format("is no multiple of the {} of `{}`", Counted(rows, "row"), output.ranks));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<size_t>> EvaluateLengths(const Manifest& manifest, const Sizes& sizes) {
  KG_RETURN_IF_ERROR(CheckWhere(manifest, sizes));
  std::vector<size_t> lengths;
  Number bytes = 0;
  for (const Parameter& parameter : manifest.parameters) {
    KG_ASSIGN_OR_RETURN(lengths.emplace_back(), parameter.length.EvaluateAtLeast(0, sizes));
    for (const Expression& axis : parameter.shape)
      KG_RETURN_IF_ERROR(axis.EvaluateAtLeast(0, sizes).status());
    for (const Quantity& value : parameter.values)
      KG_RETURN_IF_ERROR(value.Evaluate(parameter.element, sizes).status());
    if (parameter.role == Role::kScalar || parameter.field > 0) continue;
    KG_ASSIGN_OR_RETURN(const Layout layout, Layout::Of(parameter, sizes));
    bytes +=
        static_cast<Number>(layout.buffers) * std::max(layout.items, layout.extent) * parameter.item_bytes();
  }
  KG_RETURN_IF_ERROR(CheckRankedRows(manifest, sizes, lengths));
  if (bytes > manifest.memory_limit_bytes) {
    const std::string needed = bytes > UINT64_MAX ? "over 2^64" : WithThousands(static_cast<uint64_t>(bytes));
    return InputError(manifest.sizes_place.file, manifest.sizes_place.position,
                      "the buffers need {} bytes, past the `memory_limit` of {}", needed,
                      WithThousands(manifest.memory_limit_bytes));
  }
  for (const Parameter& parameter : manifest.parameters) {
    const std::vector<Expression>& strides = parameter.storage.strides;
    if (!strides.empty() && parameter.role != Role::kInput && parameter.field == 0 &&
        Layout::Of(parameter, sizes)->Overlaps())
      return strides[0].ErrorHere(
          fmt::format("and the other strides put two elements of `{}` in one place", parameter.entry));
  }
  return lengths;
}

absl::StatusOr<Geometry> EvaluateGeometry(const LaunchRule& launch, const Sizes& sizes, int64_t least_items) {
  Geometry geometry{.axes = launch.items.size(), .is_cooperative = launch.is_cooperative};
  double all_items = 1;
  for (size_t axis = 0; axis < geometry.axes; ++axis) {
    KG_ASSIGN_OR_RETURN(const int64_t items, launch.items[axis].EvaluateAtLeast(0, sizes));
    KG_ASSIGN_OR_RETURN(const int64_t group, launch.group[axis].EvaluateAtLeast(1, sizes));
    geometry.group_size[axis] = group;
    geometry.groups[axis] = items == 0 ? 1 : (items - 1) / group + 1;
    if (!launch.cluster.empty()) {
      KG_ASSIGN_OR_RETURN(geometry.cluster[axis], launch.cluster[axis].EvaluateAtLeast(1, sizes));
      if (geometry.cluster[axis] > kMaxClusterGroups)
        return launch.cluster[axis].ErrorHere(fmt::format("is more than {} groups", kMaxClusterGroups));
    }
    all_items *= static_cast<double>(geometry.groups[axis]) * static_cast<double>(group);
    if (all_items > kMaxWorkItems) return launch.items[axis].ErrorHere("makes more than 2^48 work items");
  }
  const uint64_t items_a_slice = geometry.Items() / geometry.groups[0];
  geometry.groups[0] = std::max(geometry.groups[0], (least_items - 1) / items_a_slice + 1);
  for (size_t axis = 0; axis < launch.cluster.size(); ++axis)
    geometry.groups[axis] =
        ((geometry.groups[axis] - 1) / geometry.cluster[axis] + 1) * geometry.cluster[axis];
  KG_ASSIGN_OR_RETURN(geometry.shared_bytes, launch.shared_bytes.EvaluateAtLeast(0, sizes));
  return geometry;
}

}  // namespace

absl::StatusOr<std::vector<size_t>> LengthsAt(const Manifest& manifest, const Sizes& sizes) {
  absl::StatusOr<std::vector<size_t>> lengths = EvaluateLengths(manifest, sizes);
  return lengths.ok() ? lengths : WithSizes(lengths.status(), manifest, sizes);
}

absl::StatusOr<std::vector<size_t>> LengthsWithGapsAt(const Manifest& manifest, const Sizes& sizes) {
  KG_ASSIGN_OR_RETURN(std::vector<size_t> lengths, LengthsAt(manifest, sizes));
  for (size_t i = 0; i < lengths.size(); ++i) {
    if (manifest.parameters[i].storage.strides.empty()) continue;
    const Layout layout = *Layout::Of(manifest.parameters[i], sizes);
    if (layout.extent > layout.items) lengths[i] = lengths[i] / layout.items * layout.extent;
  }
  return lengths;
}

bool CanAlias(const Manifest& manifest, size_t output, const Sizes& sizes) {
  const Parameter& own = manifest.parameters[output];
  const absl::StatusOr<Layout> one = Layout::Of(own, sizes);
  const absl::StatusOr<Layout> other =
      Layout::Of(manifest.parameters[manifest.IndexOf(own.may_alias)], sizes);
  return one.ok() && other.ok() && one->IsSameAs(*other);
}

absl::StatusOr<Geometry> GeometryAt(const Manifest& manifest, const LaunchRule& launch, const Sizes& sizes) {
  const absl::StatusOr<Geometry> geometry = EvaluateGeometry(launch, sizes, manifest.min_work_items);
  return geometry.ok() ? geometry : WithSizes(geometry.status(), manifest, sizes);
}

absl::Status WithSizes(const absl::Status& status, const Manifest& manifest, const Sizes& sizes) {
  if (sizes.empty()) return status;
  const Problem problem = Problem::From(status, manifest.name);
  return InputError(problem.file, problem.position, "{} (at {})", problem.message, manifest.Describe(sizes));
}

Sizes LowestSizes(const Manifest& manifest) {
  Sizes sizes;
  for (const SizeRange& range : manifest.size_ranges) sizes.push_back(range.lowest());
  return AllowedNear(manifest, sizes);
}

Sizes HighestSizes(const Manifest& manifest) {
  Sizes sizes;
  for (const SizeRange& range : manifest.size_ranges) sizes.push_back(range.highest());
  return AllowedNear(manifest, sizes);
}

Sizes SmallSizes(const Manifest& manifest) {
  Sizes sizes;
  for (const SizeRange& range : manifest.size_ranges)
    sizes.push_back(range.Near(std::clamp<int64_t>(range.highest() / 4, 1, 64)));
  return AllowedNear(manifest, sizes);
}

Sizes UnroundSizesNear(const Manifest& manifest, Sizes sizes) {
  for (size_t i = 0; i < sizes.size(); ++i) {
    const SizeRange& range = manifest.size_ranges[i];
    if (range.is_list() || range.last_index() == 0 || !range.Contains(sizes[i])) continue;
    // In steps, so that a range of multiples of 32 gets an odd multiple.
    const int64_t steps = sizes[i] / (range.At(1) - range.At(0));
    if (steps < 8 || steps % 2 == 1) continue;
    const int64_t index = range.IndexNear(sizes[i]);
    const int64_t other = index >= 3 ? index - 3 : index + 3;
    sizes[i] = range.At(other <= range.last_index() ? other : index == 0 ? 1 : index - 1);
  }
  return AllowedNear(manifest, sizes);
}

size_t LastAxisAt(const Parameter& parameter, const Sizes& sizes) {
  return (parameter.shape.empty() ? parameter.length : parameter.shape.back()).Evaluate(sizes).value_or(0);
}

}  // namespace kernelgraph::kernels
