// Which functions a C, C++ or CUDA source offers to the linker, and which it may need from there.
#pragma once

#include <set>
#include <string>
#include <string_view>

namespace kernelgraph::kernels {

// By plain names, and in every branch of an #if.
struct Linkage {
  std::set<std::string>
      exported;                  // defined outside any class, and neither static nor in an unnamed namespace
  std::set<std::string> called;  // or declared, and not defined here
};

Linkage LinkageOf(std::string_view source);

}  // namespace kernelgraph::kernels
