// Whether what a command tested is the checkout's code: not an earlier build of it, and not a passing edit.
#pragma once

#include <absl/functional/function_ref.h>
#include <absl/time/time.h>

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "cli/run/write_watch.h"
#include "ontology/tree/checkout.h"

namespace kernelgraph::cli {

// Of the C family, Python and CMakeLists.txt. Outside git it knows of no sources.
class SourceWatch {
 public:
  explicit SourceWatch(const ontology::Checkout& checkout);

  // Has to be called now and then while the command runs.
  void Drain() { writes_->Drain(); }

  // Those that were written more than once, and so may have been changed and changed back. A generator that
  // writes the same text again does it once.
  std::vector<std::string> Rewritten();

  // Names one of the programs, and a source of it that was edited after it was built. Empty if there is none.
  std::string FindOutdated(const std::set<std::filesystem::path>& programs) const;

 private:
  std::optional<std::string> NewerSourceOf(const std::filesystem::path& program, absl::Time built) const;
  std::optional<std::string> NewerSourceOfInstalled(const std::filesystem::path& program,
                                                    absl::Time built) const;
  // One of the files that the sources always include, or of those themselves.
  std::optional<std::string> FindAmongIncludes(const ontology::SourceFiles& sources,
                                               absl::FunctionRef<bool(const std::string&)> fits) const;
  std::optional<std::string> NewerCMakeListOf(const std::filesystem::path& program, absl::Time built) const;

  std::optional<ontology::Git> git_;
  std::vector<std::string> uncommitted_;
  std::filesystem::path root_;
  std::vector<std::string> paths_;  // from the root
  std::optional<WriteWatch> writes_;
};

}  // namespace kernelgraph::cli
