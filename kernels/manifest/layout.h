// Where the items of one entry of `params` lie, at some sizes. An item is an element, or a whole record.
#pragma once

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include <vector>

#include "kernels/manifest/parameter.h"

namespace kernelgraph::kernels {

struct Layout {
  static absl::StatusOr<Layout> Of(const Parameter& parameter, const Sizes& sizes,
                                   View view = View::kContiguous);

  struct Axis;
  // One for each of its shape.
  static absl::StatusOr<std::vector<Axis>> AxesOf(const Parameter& parameter, const Sizes& sizes, View view);

  // Calls `visit` with the place of each item of one buffer, in C order.
  void ForEachPlace(absl::FunctionRef<void(size_t)> visit) const;
  // Whether two items have one place. It may take a bit of memory for each place.
  bool Overlaps() const;
  // Whether the same places are taken, in the same order.
  bool IsSameAs(const Layout& other) const { return items == other.items && axes == other.axes; }
  bool is_dense() const { return axes.empty() || (axes.size() == 1 && axes[0].stride == 1); }

  struct Axis {
    size_t extent;
    size_t stride;

    bool operator==(const Axis&) const = default;
  };

  size_t buffers = 1;
  // Of each buffer.
  size_t items = 1;
  size_t extent = 1;       // from its first item to its last, with the gaps
  std::vector<Axis> axes;  // as few as describe it
};

}  // namespace kernelgraph::kernels
