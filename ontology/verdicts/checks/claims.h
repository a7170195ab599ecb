// The check `claims`: is all that a contract says of its precision verified at its revision?
//
// A stated `kernel_revision_hash` stands for the fields with which a server first saw it, or on files for
// those of the baseline. Files have no past, so there a changed contract is missing and not stale.
//
// A receipt's row with the contract's current revision counts for a kernel that has no revision of its own
// and implements the contract or has its name. It fails the contract if it says that it failed, has a finding
// or a NaN, or has a maxdiff above `max_absolute`.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <string>
#include <vector>

#include "kernels/contract/contract.h"
#include "ontology/verdicts/gate_options.h"
#include "ontology/verdicts/report.h"

namespace kernelgraph::ontology {

// A result and its place. It lives as long as the ledger.
struct VerificationRef {
  const EvidenceFile* ledger = nullptr;
  uint32_t index = 0;

  const Verification& result() const { return ledger->ledger()[index]; }
};

// It borrows its arguments.
class ClaimsJudge {
 public:
  ClaimsJudge(const Declarations& declarations, const Evidence& evidence, const GateOptions& options);

  CheckResult Judge(const kernels::Contract& contract) const;

  std::span<const VerificationRef> ResultsAt(uint64_t revision) const;

  // Of the contract's other revisions, the one with the newest result; null if none has any.
  const kernels::Contract* LastVerified(const kernels::Contract& contract) const;

 private:
  std::optional<CheckResult> Failure(const kernels::Contract& contract) const;
  // The version that first had its stated hash, if that has other fields; otherwise null.
  const kernels::Contract* EarlierOwnerOfHash(const kernels::Contract& contract) const;
  CheckResult Coverage(const kernels::Contract& contract) const;

  const Declarations& declarations_;
  const GateOptions& options_;
  absl::flat_hash_map<uint64_t, std::vector<VerificationRef>> results_;
  absl::flat_hash_map<uint64_t, std::vector<RowRef>> rows_;  // that carry a contract's revision
};

// Why a result is no evidence for its claim; empty if it is.
std::string ObjectionTo(const Verification& result, const kernels::Contract& contract);

// "max_ulp 2".
std::string Spell(const kernels::Contract::Claim& claim);

}  // namespace kernelgraph::ontology
