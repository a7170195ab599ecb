// From sources to a draft for each of their kernels.
//
// For a template, the draft is of the first instance that the sources use, and a comment lists the others. A
// kernel that the compiler does not see, as under an #if, is drafted from its text, and so is every kernel
// without libclang. `probe --compile-only` takes a draft as it is, unless its `entry` or a `type` is TODO.
#pragma once

#include <absl/status/statusor.h>

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "kernels/draft/draft.h"

namespace kernelgraph::kernels {

// By its ending: `.cu`, `.cuh`, `.cl` or `.py`.
std::optional<Backend> BackendOfSource(const std::filesystem::path& path);

struct DraftOptions {
  std::string entry;                       // the one kernel to draft; empty for all
  std::filesystem::path compile_commands;  // empty for the nearest to each source
};

struct Drafts {
  std::vector<std::pair<std::filesystem::path, Draft>> by_folder;
  std::vector<absl::Status> failures;  // one for each kernel that has no draft
  // Why some source was read only as it is written, with its typedefs, macros and templates unresolved.
  std::string why_as_written;
};

// `sources` has the bytes of each, by its path.
absl::StatusOr<Drafts> DraftProbes(std::map<std::string, std::string> sources, const DraftOptions& options);

// The kernels of a decoded source, without a compiler.
std::vector<SourceKernel> KernelsAsWritten(const std::filesystem::path& file, std::string_view text);

}  // namespace kernelgraph::kernels
