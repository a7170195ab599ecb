// Which of a build's ancestors still speak for each kernel: those since which nothing that it depends on has
// changed.
#pragma once

#include <absl/status/statusor.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "ontology/declarations/declarations.h"
#include "ontology/evidence/ancestry.h"
#include "ontology/evidence/evidence.h"

namespace kernelgraph::ontology {

// The paths that differ between the checkouts of two builds that have history.
using CheckoutDiff = std::function<absl::StatusOr<std::shared_ptr<const std::vector<std::string>>>(
    const Build&, const Build&)>;

// Of a build on main.
using AncestryOnMain = std::function<absl::StatusOr<std::shared_ptr<const Ancestry>>(const Build&)>;

// Whether something that the kernel depends on is known to differ. `diff` may be null.
bool HasChangedBetween(const Kernel& kernel, const Declarations& declarations, const CheckoutDiff& diff,
                       const Build& before, const Build& after);

// It borrows the builds from their index.
class Lineage {
 public:
  struct Member {
    const Build* build = nullptr;
    std::vector<FilePlace> results;  // see Ancestry
  };

  // `build` has history, and these are its declarations.
  static absl::StatusOr<std::shared_ptr<const Lineage>> Of(const Build& build,
                                                           const Declarations& declarations,
                                                           const EvidenceIndex& index,
                                                           const CheckoutDiff& diff,
                                                           const AncestryOnMain& ancestry);

  // The build, and then those of its ancestors that still say something. They go a little beyond those that
  // are reused, to explain what is stale.
  std::span<const Member> members() const { return members_; }
  // Those of them whose results may count for some kernel.
  std::span<const Member> reusable() const { return members().first(reusable_); }
  // Its place among the members; null if it is none.
  const size_t* DepthOf(std::string_view build) const { return FindOrNull(depths_, build); }
  bool Has(std::string_view build) const { return depths_.contains(build); }
  // Whether the build is a member, and nothing that the kernel depends on has changed since. For a kernel
  // that is not declared, that is any file.
  bool Reaches(const Kernel& kernel, std::string_view build) const;
  // The file whose change ends that; may be empty.
  const std::string& ChangedFile(const Kernel& kernel) const { return ReachOf(kernel).changed_file; }

  // Whether the kernel's files were others in a build for which one of these builds' files was given first.
  bool DiffersFromCopy(const Kernel& kernel, const std::string& build) const;

 private:
  struct Reach {
    size_t builds = 1;
    std::string changed_file;
  };

  const Reach& ReachOf(const Kernel& kernel) const;
  absl::Status Walk(const Declarations& declarations, const EvidenceIndex& index, const CheckoutDiff& diff,
                    const AncestryOnMain& ancestry);
  bool is_within_reach() const { return reusable_ == members_.size(); }
  // False if that is the end. `paths` are those that changed on the way from the last member.
  bool Extend(Member member, std::span<const std::string> paths, const Declarations& declarations);
  absl::Status CompareCopies(const Declarations& declarations, const EvidenceIndex& index,
                             const CheckoutDiff& diff);

  std::vector<Member> members_;
  StringMap<size_t> depths_;
  size_t reusable_ = 1;
  StringMap<Reach> by_kernel_;
  Reach of_any_file_;
  StringMap<StringSet> changed_since_copy_;  // the ids of kernels, by build
};

}  // namespace kernelgraph::ontology
