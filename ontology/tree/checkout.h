// Which build some files are, and all that its checkout declares (see docs/builds.md).
//
// A change to a tracked file or a submodule makes a scratch build, even under --build SHA, unless the file is
// `unrelated`. So does a declaration, a source, an included file or a conftest.py that git neither tracks nor
// ignores. If git is missing or refuses the checkout, a command that would store something exits with 4.
//
// A build keeps the first sound checkout that was sent for it. Other sources under its name are refused, and
// so is a checkout that is sent as another commit, unless both have the same tree. A build whose checkout was
// never sent reuses nothing, since nobody knows its sources; once the project has a main branch, it is not
// proven either. On files alone, the build of result files defaults to `local`.
#pragma once

#include <absl/status/statusor.h>

#include <optional>
#include <string>
#include <vector>

#include "ontology/formats/sources.h"
#include "ontology/tree/change_times.h"
#include "ontology/tree/git.h"
#include "ontology/tree/tree.h"

namespace kernelgraph::ontology {

struct Checkout {
  // As the user or CI named it, or else HEAD; SHA+DIGEST if HEAD has uncommitted changes. Empty if nothing
  // says.
  std::string build;
  std::optional<Git> git;
  // Why git could not read it, where the caller may do without.
  absl::Status git_error;
  // That which is checked out, if the build is of it. Else this is empty, and the build has no history.
  std::string commit;
  Branch branch;
  // The files that make it a scratch build.
  std::vector<std::string> changed;
  std::vector<std::string> unrelated_files;  // the patterns of its settings

  // Those among the found files, in their order.
  std::vector<absl::StatusOr<Document>> declarations;
  // If they are all of a tree in git.
  std::optional<Document> tracked_files;
  ChangeTimes change_times;  // it knows of no change unless the build has history
};

struct CheckoutNames {
  std::string build;   // of --build; may be empty
  std::string branch;  // of --branch; likewise
  // Whether anything will be stored for the build. Then git has to work, unless the build's name is no sha,
  // and a tree has to be that of its build.
  bool is_sent = true;
};

// The checkout is that of the declarations among `found`. Without any, it is that of the project around
// `folder`.
absl::StatusOr<Checkout> ReadCheckout(const FoundDocuments& found, const std::filesystem::path& folder,
                                      const CheckoutNames& names);

// `local-DIGEST`, of its declarations and the files that they name: for a run that nothing else gives a
// build.
std::string NameBySources(const Checkout& checkout);

// The kernels' sources under a folder, but for those that git ignores and those in other people's code.
absl::StatusOr<SourceFiles> FindOwnSources(const std::filesystem::path& folder);

// Without patterns it is `main` or `master`.
bool FitsMainBranch(std::span<const std::string> patterns, const std::string& branch);

}  // namespace kernelgraph::ontology
