// The files of a project that a Python function needs: its own, and all that they import.
#pragma once

#include <absl/status/statusor.h>

#include "base/yaml.h"
#include "kernels/manifest/file_set.h"
#include "kernels/python/callable.h"

namespace kernelgraph::kernels {

// Adds what the `files` of `owner` lists, and gives the paths of the Python sources among that.
absl::StatusOr<std::vector<std::string>> AddListedFiles(const YamlNode& owner, const FetchFile& fetch,
                                                        FileSet& files);

// Adds those of the callable's file or module and of its `imports`, and of any `more_sources`, which have
// been added. It sets the callable's folders, and gives the file that stands for it, which is empty if it is
// of an installed package. Errors are put at `place`.
//
// What is imported in a way that no text shows is left out. A probe then finds it missing, or sees it run
// from the checkout, and neither is a pass.
absl::StatusOr<std::string> AddImportedFiles(PythonCallable& callable,
                                             std::span<const std::string> more_sources, const YamlNode& place,
                                             const FetchFile& fetch, FileSet& files);

}  // namespace kernelgraph::kernels
