#include "ontology/verdicts/checks/claims.h"

#include <fmt/core.h>

#include <array>
#include <cmath>

#include "base/strings.h"

namespace kernelgraph::ontology {
namespace {

using kernels::Contract;

constexpr std::string_view kVerifyIt =
    "Verify the contracts' claims on their back ends, and add the results to .fkc-verified-ledger.json.";
constexpr std::string_view kKeepClaims =
    "Fix the kernels that break their contracts; a rerun does not erase a failure.";

struct StructuralLack {
  std::string_view backend;  // in lower case
  std::string_view dtype;
  std::string_view capability;
  std::string_view why;
};

constexpr std::array<StructuralLack, 3> kStructuralLacks = {{
    {"metal", "F64", "float64", "the Metal Shading Language has no `double`"},
    {"webgpu", "F64", "float64", "WGSL has no `double`"},
    {"wgpu", "F64", "float64", "WGSL has no `double`"},
}};

std::optional<CheckResult> StructurallyUnsupported(const Contract& contract) {
  for (const StructuralLack& lack : kStructuralLacks) {
    if (AsciiLower(contract.backend) != lack.backend ||
        !contract.AcceptedDtypes().contains(std::string(lack.dtype)))
      continue;
    return CheckResult{
        State::kUnsupported,
        fmt::format("it accepts {}, but {} lacks {}: {} (backend-structural, by construction)", lack.dtype,
                    contract.backend, lack.capability, lack.why),
        "Take the dtypes that a back end lacks out of its contracts, and serve them on another."};
  }
  return std::nullopt;
}

// A row has no claim of its own, so it can break a contract but never verify one.
bool Breaks(const Observation& row, const Contract& contract) {
  const ObservationDetail& detail = row.detail();
  if (detail.parity.producer_failed || detail.HasFault()) return true;
  const Contract::Claim* claim = contract.FindClaim(kernels::kMaxAbsolute);
  const double limit = claim == nullptr ? HUGE_VAL : claim->bound.value_or(0);
  return std::isnan(row.cos.value_or(0)) || !(std::abs(row.maxdiff.value_or(0)) <= limit);
}

// Empty if passing results cover the claim.
std::string GapIn(const Contract::Claim& claim, const Contract& contract,
                  std::span<const VerificationRef> results) {
  std::set<std::string> lacking = contract.AcceptedDtypes();
  bool verified = false;
  std::string objection;
  for (const VerificationRef ref : results) {
    const Verification& result = ref.result();
    if (result.claim != claim.name) continue;
    if (std::string why = ObjectionTo(result, contract); !why.empty()) {
      objection = fmt::format(" (a result does not count: {})", why);
      continue;
    }
    verified = true;
    for (const std::string& dtype : result.dtypes) lacking.erase(dtype);
  }
  if (!verified) return fmt::format("{} was never verified{}", Spell(claim), objection);
  if (lacking.empty()) return "";
  return fmt::format("{} was never verified for {}{}", Spell(claim), Join(lacking, ", "), objection);
}

// Results name only a revision. Two names for one entry point are one kernel; any other two are not.
std::optional<CheckResult> SharedRevision(const Contract& contract, const Declarations& declarations) {
  for (const DeclaredContract* entry : declarations.ContractsAt(kernels::FormatRevision(contract.revision))) {
    const Contract& other = *entry->contract;
    const bool is_the_same = other.hashed.Hash() == contract.hashed.Hash() &&
                             (other.name == contract.name || !contract.entry_point.empty());
    if (!other.registrable || is_the_same) continue;
    return CheckResult{State::kInconclusive,
                       fmt::format("{} has the same revision, so a result may be of either", entry->id),
                       "Give each contract an `entry_point` or a `kernel_revision_hash` of its own."};
  }
  return std::nullopt;
}

// One that is neither a pass nor a failure, such as "timeout", stands until its dtypes pass again.
std::optional<CheckResult> UnsettledResult(const Contract& contract,
                                           std::span<const VerificationRef> results) {
  for (const VerificationRef& odd : results) {
    const Verification& result = odd.result();
    if (result.passed || contract.FindClaim(result.claim) == nullptr ||
        AsciiLower(result.backend) != AsciiLower(contract.backend))
      continue;
    std::vector<VerificationRef> later;
    for (const VerificationRef& ref : results) {
      if (std::pair(ref.result().unix_seconds, &ref) > std::pair(result.unix_seconds, &odd))
        later.push_back(ref);
    }
    Contract concerned = contract;
    concerned.inputs = {{.dtypes = {result.dtypes.begin(), result.dtypes.end()}}};
    if (GapIn(*contract.FindClaim(result.claim), concerned, later).empty()) continue;
    return CheckResult{State::kInconclusive,
                       fmt::format("the newest result of {} says {}, in {} result {}", result.claim,
                                   Quoted(result.result), odd.ledger->id, odd.index),
                       kVerifyIt};
  }
  return std::nullopt;
}

std::string DescribeChanges(const Contract& before, const Contract& now) {
  const auto spell = [](const std::string& value) { return value.empty() ? "absent" : Quoted(value); };
  std::vector<std::string> changes;
  for (const kernels::FieldChange& change : ChangesBetween(before.hashed, now.hashed))
    changes.push_back(fmt::format("{} {} is now {}", change.field, spell(change.before), spell(change.now)));
  constexpr size_t kNamed = 3;
  return changes.empty() ? "its revision is now " + kernels::FormatRevision(now.revision)
                         : ListOf(changes, kNamed);
}

}  // namespace

ClaimsJudge::ClaimsJudge(const Declarations& declarations, const Evidence& evidence,
                         const GateOptions& options)
    : declarations_(declarations), options_(options) {
  for (const EvidenceFile* file : evidence.FilesOf("")) {
    for (VerificationRef ref{file, 0}; ref.index < file->ledger().size(); ++ref.index)
      results_[ref.result().revision].push_back(ref);
  }
  // A failing row counts in every scope.
  RevisionKeys revisions;
  for (const DeclaredContract& declared : declarations.contracts)
    revisions.insert(declared.contract->revision);
  for (const EvidenceFile* file : evidence.Read(evidence.ReceiptsAt(revisions))) {
    for (const Observation& row : file->observations().rows) {
      if (const auto revision = kernels::ParseRevision(row.detail().revision))
        rows_[*revision].push_back({file, &row});
    }
  }
}

CheckResult ClaimsJudge::Judge(const Contract& contract) const {
  if (std::optional<CheckResult> failure = Failure(contract)) return *std::move(failure);
  if (std::optional<CheckResult> reason = StructurallyUnsupported(contract)) return *std::move(reason);
  if (const Contract* owner = EarlierOwnerOfHash(contract)) {
    return {State::kStale, "its kernel_revision_hash has stayed, and " + DescribeChanges(*owner, contract),
            "Give each contract that changed a new `kernel_revision_hash`, or `auto`, and verify it again."};
  }
  if (!ResultsAt(contract.revision).empty()) {
    if (std::optional<CheckResult> doubt = SharedRevision(contract, declarations_)) return *std::move(doubt);
    CheckResult coverage = Coverage(contract);
    return Blocks(coverage.state)
               ? coverage
               : UnsettledResult(contract, ResultsAt(contract.revision)).value_or(coverage);
  }
  const Contract* before = LastVerified(contract);
  if (before == nullptr) return {State::kMissing, "no result at its revision", kVerifyIt};
  return {State::kStale,
          fmt::format("verified at revision {}, and {}", kernels::FormatRevision(before->revision),
                      DescribeChanges(*before, contract)),
          "Verify the contracts that changed again, and add the results to the ledger."};
}

const Contract* ClaimsJudge::EarlierOwnerOfHash(const Contract& contract) const {
  if (contract.revision == contract.hashed.Hash()) return nullptr;
  std::vector<const Contract*> known;
  if (options_.contract_versions != nullptr) {
    if (const auto* versions = FindOrNull(*options_.contract_versions, contract.Id())) {
      for (const auto& version : *versions) known.push_back(version.get());
    }
  }
  // On files, that is all the past that there is.
  if (options_.baseline && options_.baseline->declarations != nullptr) {
    if (const DeclaredContract* then = options_.baseline->declarations->ContractWithId(contract.Id()))
      known.push_back(&*then->contract);
  }
  const auto first = std::ranges::find(known, contract.revision, &Contract::revision);
  return first == known.end() || (*first)->hashed.Hash() == contract.hashed.Hash() ? nullptr : *first;
}

std::span<const VerificationRef> ClaimsJudge::ResultsAt(uint64_t revision) const {
  const auto* results = FindOrNull(results_, revision);
  return results == nullptr ? std::span<const VerificationRef>() : *results;
}

const Contract* ClaimsJudge::LastVerified(const Contract& contract) const {
  if (options_.contract_versions == nullptr) return nullptr;
  const auto* versions = FindOrNull(*options_.contract_versions, contract.Id());
  if (versions == nullptr) return nullptr;
  const Contract* last = nullptr;
  std::pair<int64_t, uint64_t> newest;  // the revision breaks a tie the same way on every run
  for (const auto& version : *versions) {
    if (version->revision == contract.revision) continue;
    for (const VerificationRef ref : ResultsAt(version->revision)) {
      const std::pair when(ref.result().unix_seconds, version->revision);
      if (last != nullptr && when <= newest) continue;
      last = version.get();
      newest = when;
    }
  }
  return last;
}

std::optional<CheckResult> ClaimsJudge::Failure(const Contract& contract) const {
  for (const VerificationRef ref : ResultsAt(contract.revision)) {
    const Verification& result = ref.result();
    if (!result.failed) continue;
    return CheckResult{State::kFail,
                       fmt::format("{} failed for {} on {}, in {} result {}", result.claim,
                                   Join(result.dtypes, ", "), result.backend, ref.ledger->id, ref.index),
                       kKeepClaims};
  }
  if (!rows_.contains(contract.revision)) return std::nullopt;
  for (const RowRef ref : rows_.at(contract.revision)) {
    if (Breaks(ref.row(), contract))
      return CheckResult{State::kFail, "a row at its revision failed, in " + ref.Place(), kKeepClaims};
  }
  return std::nullopt;
}

CheckResult ClaimsJudge::Coverage(const Contract& contract) const {
  if (!contract.lists_inputs)
    return {State::kMissing, "it does not say what it accepts",
            "List `accept.inputs`, as `[]` if there are none."};
  for (const Contract::Operand& input : contract.inputs) {
    if (!input.dtypes.empty()) continue;
    return {State::kMissing,
            fmt::format("no result can cover the input {}, which lists no dtypes", Quoted(input.name)),
            "List the `dtypes` of each input."};
  }
  std::vector<std::string> claims;
  std::vector<std::string> gaps;
  for (const Contract::Claim& claim : contract.claims) {
    claims.push_back(Spell(claim));
    gaps.push_back(GapIn(claim, contract, ResultsAt(contract.revision)));
  }
  std::erase(gaps, "");
  if (!gaps.empty()) return {State::kMissing, Join(gaps, "; "), kVerifyIt};
  const std::set<std::string> dtypes = contract.AcceptedDtypes();
  return {State::kPass, fmt::format("{} verified{}{}", Join(claims, ", "), dtypes.empty() ? "" : " for ",
                                    Join(dtypes, ", "))};
}

std::string ObjectionTo(const Verification& result, const Contract& contract) {
  if (result.revision != contract.revision) return "at revision " + kernels::FormatRevision(result.revision);
  if (result.failed) return "";
  const Contract::Claim* claim = contract.FindClaim(result.claim);
  if (claim == nullptr) return "the contract does not claim this";
  if (!result.passed) return "it says " + Quoted(result.result);
  if (AsciiLower(result.backend) != AsciiLower(contract.backend)) return "verified on " + result.backend;
  if (!claim->bound) return "";
  // Precision is not in the hash, so a claim may have been tightened since. NaN is within no bound.
  if (!(result.bound >= 0)) return "it gives no usable `evidence.bound`";
  return result.bound <= claim->bound ? ""
                                      : fmt::format("its bound {} is looser than the claim", *result.bound);
}

std::string Spell(const Contract::Claim& claim) {
  return claim.bound ? fmt::format("{} {}", claim.name, *claim.bound) : std::string(claim.name);
}

}  // namespace kernelgraph::ontology
