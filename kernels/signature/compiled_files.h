// Which sources went into a program or library, as its symbol table says.
#pragma once

#include <filesystem>
#include <set>
#include <string>

namespace kernelgraph::kernels {

struct CompiledFiles {
  std::set<std::string> names;  // without folders
  std::string functions;        // their symbols, as they are mangled, with a space before each
  bool is_stripped = false;
};

// There are none if the file is stripped, or is not ELF.
CompiledFiles FilesCompiledInto(const std::filesystem::path& program);

}  // namespace kernelgraph::kernels
