#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "kernels/signature/signature.h"

namespace kernelgraph::kernels {

struct Definition {
  std::string name;
  Signature signature;
  bool is_kernel = false;  // marked __global__ or __kernel
};

// The functions that a C, C++, CUDA or OpenCL source defines, as they are written: in every branch
// of an #if, and with macros and typedefs left as they are.
std::vector<Definition> FindDefinitions(std::string_view source);

// The name by which a source defines it: "scale" for "ops::scale<half, 4>".
std::string_view Unqualified(std::string_view name);

}  // namespace kernelgraph::kernels
