// What can be read off a Python source without running it.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace kernelgraph::kernels {

// With the text of its comments and strings blanked out. Each line keeps its place.
std::string CodeOfPython(std::string_view source);

// The modules that it may import, anywhere in it, such as "a.b" or "..c". `from a import b` gives "a" and
// "a.b".
std::vector<std::string> ImportsIn(std::string_view source);

// Whether it also loads code by names that are strings, as importlib does.
bool LoadsModulesByName(std::string_view source);
// Its strings that may be such a name or path.
std::vector<std::string> QuotedWordsIn(std::string_view source);

// The files that importing the module may run, each from a folder of the search path. Those of a relative
// import start with "./", and are from the importing file's folder.
std::vector<std::string> FilesOfModule(std::string_view module);

// A `def` or a `class` with its decorators, or one of any other statements that are not indented.
struct PythonBlock {
  std::string name;  // empty for the latter
  std::string code;
};

// `code` is as CodeOfPython() gives it.
std::vector<PythonBlock> BlocksOf(const std::string& code);

// The `@triton.jit` functions that are launched or exported, by file. One that only other such functions
// call, in any of the sources, is part of those.
std::map<std::string, std::set<std::string>> TritonKernelsIn(
    const std::map<std::string, std::string_view>& sources);

}  // namespace kernelgraph::kernels
