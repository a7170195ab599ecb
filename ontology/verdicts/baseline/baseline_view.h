// What was measured at the baseline, sorted out to this build's kernels.
#pragma once

#include "ontology/verdicts/cases.h"
#include "ontology/verdicts/gate_options.h"

namespace kernelgraph::ontology {

// It borrows its arguments. The options have a baseline, and the owners are of the declarations.
class BaselineView {
 public:
  BaselineView(const Declarations& declarations, const Evidence& evidence, const GateOptions& options,
               RowOwners& owners);
  BaselineView(const BaselineView&) = delete;

  const std::string& build() const { return options_.baseline->build; }
  bool was_found() const { return options_.baseline->main_line != nullptr; }
  // Whether nothing that counts was measured of any kernel.
  bool IsEmpty() const;

  // This and the others that are of one kernel may be called from any thread.
  PastCases CasesAt(const Kernel& kernel, Check check, const std::string& host) const;
  // Those that no kernel takes (see IsInventoryTest()).
  PastCases InventoryTestsAt(const std::string& host) const;
  // The kernel as it was there, if the baseline is known to have asked for this check of it on the host.
  const Kernel* RequiredAs(const Kernel& kernel, Check check, const std::string& host) const;
  // Whether times of which it has none may pass as new: it is known not to have asked for them, or these are
  // main's first.
  bool IsTimingNew(const Kernel& kernel, const std::string& host) const;
  // By the host's `device`, as it is now.
  bool FitsHost(const std::string& host, const std::string& device) const {
    return FitsHostClass(declarations_, host, {device});
  }
  // Whether one that was named is known to have had all that the kernel depends on as it is now.
  bool IsUnchanged(const Kernel& kernel) const;

  // Whether a case that this build lacks was removed on purpose, and not lost.
  bool WasRemoved(const PastCase& past, const Kernel& kernel, const std::string& host) const;

 private:
  void SelectNamed(const Evidence& evidence);
  void SortOutMainLine();

  const Declarations& declarations_;
  const GateOptions& options_;
  const EvidenceIndex& index_;
  RowOwners& owners_;

  // Of one that was named. The declarations are this build's, with the revisions of the baseline: a pattern
  // that is new still finds what ran there.
  Declarations as_before_;
  Scope scope_;
  Selection selection_;
  PastTime time_;  // without runs

  // Of one that was found, by kernel id, host and check.
  std::map<std::tuple<std::string, std::string, Check>, PastCases> of_main_;
};

}  // namespace kernelgraph::ontology
