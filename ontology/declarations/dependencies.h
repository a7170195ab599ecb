// Which files of a git checkout the tests and benchmarks of a kernel depend on (see docs/builds.md).
//
// Paths are from the project's root, and may start with `../`. That of a submodule ends with a slash.
//
// If a kernel includes a file that belongs to one other kernel alone, it depends on all of that kernel's
// files. A deleted file is no kernel's. No kernel depends on kernelgraph.yaml.
#pragma once

#include <span>
#include <string>

#include "ontology/declarations/declarations.h"

namespace kernelgraph::ontology {

// By the default patterns, or by these. One without a slash also fits a file's name in any folder.
bool IsUnrelatedFile(std::span<const std::string> patterns, const std::string& path);

// Whether some kernel's `sources` or probe names it.
bool IsOwned(const Declarations& declarations, const std::string& path);

// Some files that differ between two checkouts.
class ChangedFiles {
 public:
  // It borrows both.
  ChangedFiles(const Declarations& declarations, std::span<const std::string> paths);

  // One that the kernel depends on, or null. A kernel without `sources` could be anywhere, so it depends on
  // all.
  const std::string* For(const Kernel& kernel) const;
  // One that is not unrelated, or null.
  const std::string* any() const { return any_; }

 private:
  std::span<const std::string> paths_;
  const std::string* any_ = nullptr;
  const std::string* of_no_kernel_ = nullptr;
};

}  // namespace kernelgraph::ontology
