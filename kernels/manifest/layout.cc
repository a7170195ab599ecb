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

absl::StatusOr<std::vector<Layout::Axis>> Layout::AxesOf(const Parameter& parameter, const Sizes& sizes,
                                                         View view) {
  // Odd, so that rows lose their alignment too.
  constexpr size_t kSlicedOff = 3;
  const Storage& storage = parameter.storage;
  std::vector<Axis> axes(storage.axes.size());
  const bool swaps = view == View::kTransposed && axes.size() > 1;
  Number stride = view == View::kSliced && axes.size() == 1 ? 2 : 1;
  for (size_t inner = 0; inner < axes.size(); ++inner) {
    const size_t i = axes.size() - 1 - (swaps && inner < 2 ? 1 - inner : inner);
    KG_ASSIGN_OR_RETURN(axes[i].extent, storage.axes[i].EvaluateAtLeast(0, sizes));
    axes[i].stride = static_cast<size_t>(std::min(stride, kMaxExtent));
    stride *= std::max<size_t>(axes[i].extent, 1) + (view != View::kSliced ? 0 : inner == 0 ? kSlicedOff : 1);
    if (storage.strides.empty()) continue;
    KG_ASSIGN_OR_RETURN(axes[i].stride, storage.strides[i].EvaluateAtLeast(0, sizes));
  }
  return axes;
}

absl::StatusOr<Layout> Layout::Of(const Parameter& parameter, const Sizes& sizes, View view) {
  const Storage& storage = parameter.storage;
  Layout layout;
  if (storage.buffers) {
    KG_ASSIGN_OR_RETURN(layout.buffers, storage.buffers->EvaluateAtLeast(0, sizes));
    if (layout.buffers > kMaxBuffersInTable)
      return storage.buffers->ErrorHere(fmt::format("is more than {} buffers", kMaxBuffersInTable));
  }
  KG_ASSIGN_OR_RETURN(const std::vector<Axis> axes, AxesOf(parameter, sizes, view));
  Number items = 1;
  Number extent = 1;
  for (size_t i = storage.axes.size(); i-- > 0;) {
    const Axis axis = axes[i];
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
