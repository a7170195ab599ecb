// Which sources went into a program or library, as its symbol table says.
#pragma once

#include <filesystem>
#include <set>
#include <string>

namespace kernelgraph::kernels {

// Their names, without folders. There are none if the file is stripped, or is not ELF.
std::set<std::string> FilesCompiledInto(const std::filesystem::path& program);

}  // namespace kernelgraph::kernels
