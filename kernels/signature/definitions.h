// Finding kernel functions in a source's text, in every branch of an #if. A macro whose body has __global__
// stands for the kernels that it makes.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/signature/signature.h"

namespace kernelgraph::kernels {

struct Definition {
  std::string name;
  Signature signature;
  bool is_kernel = false;  // marked __global__ or __kernel
  bool is_template = false;
};

// The functions that a C, C++, CUDA or OpenCL source defines, as they are written: in every branch
// of an #if, and with macros and typedefs left as they are.
std::vector<Definition> FindDefinitions(std::string_view source);

// Whether a source reads elements of a pointer of this name, and not only assigns them.
bool ReadsElementsOf(std::string_view pointer, std::string_view source);

// The name by which a source defines it: "scale" for "ops::scale<half, 4>".
std::string_view Unqualified(std::string_view name);

// The names of the __global__ and __kernel functions that a source defines, in every branch of an #if.
// It would rather name too much than too little: a macro that makes a kernel, or a kernel's name,
// stands for that kernel.
std::set<std::string> KernelNamesIn(std::string_view source);

// For each of those that has several, the most definitions that one compilation is sure to see together:
// overloads, specializations, and namesakes in other namespaces.
std::map<std::string, size_t> OverloadedKernelsIn(std::string_view source);

}  // namespace kernelgraph::kernels
