// Drafts for the Python functions that launch Triton kernels.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/draft/draft.h"

namespace kernelgraph::kernels {

// One for each function or autograd class of the file that leads to a launch, and that nothing else there
// uses; or else only for `entry`. `kernels` are the names of all Triton kernels that are known.
std::vector<Draft> DraftPythonProbes(const std::string& file_name, std::string_view source,
                                     const std::set<std::string>& kernels, const std::string& entry);

}  // namespace kernelgraph::kernels
