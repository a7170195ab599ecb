#pragma once

#include <algorithm>

namespace kernelgraph::graph {

template <typename Values>
void SortDistinct(Values& values) {
  // They often are in order already: new subjects get rising ids, and a column is sorted.
  if (!std::is_sorted(values.begin(), values.end())) std::sort(values.begin(), values.end());
  values.erase(std::unique(values.begin(), values.end()), values.end());
}

}  // namespace kernelgraph::graph
