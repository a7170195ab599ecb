// What a C, C++ or CUDA source defines, and which names each definition uses. All branches of an #if count.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

namespace kernelgraph::kernels {

// A name is plain, or has its innermost namespace or class, as in "ops::scale".
struct Linkage {
  struct Uses {
    std::set<std::string> own;  // the plain names of this source's definitions
    // Those that another file may define. One is qualified if it is written so, or if it is sought in the
    // namespace of a function of that name that this source has.
    std::set<std::string> foreign;
  };

  // The functions that are defined outside any class, and neither static nor in an unnamed namespace.
  std::set<std::string> exported;
  // The qualified names of the other functions outside any class.
  std::set<std::string> local;
  // The variables that other files can use, such as a table of functions.
  std::set<std::string> exported_data;
  // By the plain name of each function, class, variable and macro. A class stands for the methods in its
  // body too, and the empty name for whatever has none.
  std::map<std::string, Uses> definitions;
};

Linkage LinkageOf(std::string_view source);

}  // namespace kernelgraph::kernels
