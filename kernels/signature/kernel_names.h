#pragma once

#include <set>
#include <string>
#include <string_view>

namespace kernelgraph::kernels {

// The names of the __global__ and __kernel functions that a source defines, in every branch of an #if.
// It would rather name too much than too little: a macro that makes a kernel, or a kernel's name,
// stands for that kernel.
std::set<std::string> KernelNamesIn(std::string_view source);

}  // namespace kernelgraph::kernels
