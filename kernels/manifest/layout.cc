#include "kernels/manifest/layout.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/status.h"

namespace kernelgraph::kernels {
namespace {

// Each has unmapped pages of its own, for which there are only so many addresses.
constexpr size_t kMaxBuffersInTable = 256;
constexpr Number kMaxExtent = 0x1p62;

void VisitPlaces(std::span<const Layout::Axis> axes, size_t first, absl::FunctionRef<void(size_t)> visit) {
  if (axes.empty()) return visit(first);
  for (size_t i = 0; i < axes[0].extent; ++i) VisitPlaces(axes.subspan(1), first + i * axes[0].stride, visit);
}

}  // namespace

absl::StatusOr<Layout> Layout::Of(const Parameter& parameter, const Sizes& sizes) {
  const Storage& storage = parameter.storage;
  Layout layout;
  if (storage.buffers) {
    KG_ASSIGN_OR_RETURN(layout.buffers, storage.buffers->EvaluateAtLeast(0, sizes));
    if (layout.buffers > kMaxBuffersInTable)
      return storage.buffers->ErrorHere(fmt::format("is more than {} buffers", kMaxBuffersInTable));
  }
  Number items = 1;
  Number extent = 1;
  for (size_t i = storage.axes.size(); i-- > 0;) {
    Axis axis{0, static_cast<size_t>(items)};
    KG_ASSIGN_OR_RETURN(axis.extent, storage.axes[i].EvaluateAtLeast(0, sizes));
    if (!storage.strides.empty()) {
      KG_ASSIGN_OR_RETURN(axis.stride, storage.strides[i].EvaluateAtLeast(0, sizes));
    }
    items *= axis.extent;
    if (axis.extent <= 1) continue;
    extent += static_cast<Number>(axis.extent - 1) * axis.stride;
    if (std::max(items, extent) > kMaxExtent)
      return storage.axes[i].ErrorHere("makes more than 2^62 elements");
    if (!layout.axes.empty() && axis.stride == layout.axes[0].extent * layout.axes[0].stride) {
      layout.axes[0].extent *= axis.extent;
    } else {
      layout.axes.insert(layout.axes.begin(), axis);
    }
  }
  if (items == 0) return Layout{layout.buffers, 0, 0};
  layout.items = static_cast<size_t>(items);
  layout.extent = static_cast<size_t>(extent);
  return layout;
}

void Layout::ForEachPlace(absl::FunctionRef<void(size_t)> visit) const {
  if (items > 0) VisitPlaces(axes, 0, visit);
}

bool Layout::Overlaps() const {
  if (items > extent) return true;
  std::vector<Axis> inner_first = axes;
  std::ranges::sort(inner_first, {}, &Axis::stride);
  size_t reach = 0;
  const bool is_nested = std::ranges::all_of(inner_first, [&](const Axis& axis) {
    return std::exchange(reach, reach + (axis.extent - 1) * axis.stride) < axis.stride;
  });
  if (is_nested) return false;
  // Rows may also be woven into each other without meeting.
  std::vector<bool> is_taken(extent);
  ForEachPlace([&](size_t place) { is_taken[place] = true; });
  return static_cast<size_t>(std::ranges::count(is_taken, true)) < items;
}

}  // namespace kernelgraph::kernels
