// Which functions a C, C++ or CUDA source offers to the linker, and which it may need from there.
#pragma once

#include <set>
#include <string>
#include <string_view>

namespace kernelgraph::kernels {

// In every branch of an #if. A name is plain, or has its innermost namespace or class, as in "ops::scale".
struct Linkage {
  // Defined outside any class, and neither static nor in an unnamed namespace.
  std::set<std::string> exported;
  // Or declared. It is qualified if this source has a function of that name too.
  std::set<std::string> called;
};

Linkage LinkageOf(std::string_view source);

}  // namespace kernelgraph::kernels
