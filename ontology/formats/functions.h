// The kernel functions that a source defines, as their launches will name them.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "ontology/declarations/kernel.h"

namespace kernelgraph::ontology {

// "cuda", "opencl", "hip" or "triton": by the file's ending, or else by how it marks its kernels.
std::string BackendOfSource(std::string_view path, std::string_view text);

// None unless it is Python, or of the family of C. Those whose names a macro decides have one entry without a
// name.
std::vector<KernelFunction> FunctionsOfSource(const std::string& path, const std::string& bytes);

// Of all together, since a Triton function of one may be only a part of another's kernel.
std::vector<KernelFunction> FunctionsOfSources(const std::map<std::string, std::string>& files);

// Whether it is C, C++, CUDA, HIP or OpenCL, by its ending.
bool IsOfCFamily(const std::string& path);
// Whether it is one of those that becomes an object file, as no header does.
bool IsCompiled(const std::string& path);

}  // namespace kernelgraph::ontology
