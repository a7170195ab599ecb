#include "kernels/probe/parity.h"

#include <algorithm>
#include <vector>

#include "base/numbers.h"
#include "base/status.h"
#include "kernels/backends/shared/stopwatch.h"
#include "kernels/manifest/where.h"
#include "kernels/probe/huge_cases.h"
#include "kernels/probe/result.h"

namespace kernelgraph::kernels {
namespace {

// An output that is always zero, such as a flag for errors, is fine beside one that tells more.
std::optional<std::string> WhyVacuous(const Manifest& manifest, const std::vector<Agreement>& agreements) {
  bool expects_nonzero = false;
  for (size_t i = 0; i < agreements.size(); ++i) {
    const Agreement& agreement = agreements[i];
    expects_nonzero |= agreement.expects_nonzero;
    if (!agreement.expects_nonzero || (agreement.detects_zeros && agreement.detects_doubling)) continue;
    return fmt::format("no case would refuse {} in `{}`: tighten the tolerance, or change the fills",
                       agreement.detects_zeros ? "twice the right values" : "zeros",
                       manifest.parameters[i].name);
  }
  if (expects_nonzero) return std::nullopt;
  return "every expected output is zero or empty, so the comparison shows nothing";
}

absl::StatusOr<bool> RefusesUnchanged(const TestBed& bed, std::span<const Case* const> cases, size_t index) {
  for (const Case* probe_case : cases) {
    KG_ASSIGN_OR_RETURN(const Inputs inputs, bed.oracle.Draw(*probe_case));
    KG_ASSIGN_OR_RETURN(Judge judge, Judge::For(bed.manifest, bed.oracle, bed.phases, *probe_case, inputs));
    KG_ASSIGN_OR_RETURN(const bool refuses, judge.RefusesUnchanged(index));
    if (refuses) return true;
  }
  return false;
}

// A buffer that the reference never changes is fine beside one that tells more.
absl::Status CheckWorkIsNeeded(const TestBed& bed, std::span<const Case* const> cases,
                               const std::vector<Agreement>& agreements, ProbeResult& result) {
  const auto complain = [&](std::string_view what) {
    result.findings.push_back(
        {FindingKind::kVacuous,
         fmt::format("no case would refuse a kernel that leaves {} unchanged: check what the "
                     "reference returns, tighten the tolerance, or change the fills",
                     what)});
    return absl::OkStatus();
  };
  bool needs_work = false;
  for (size_t i = 0; i < agreements.size(); ++i) {
    const Parameter& parameter = bed.manifest.parameters[i];
    needs_work |=
        agreements[i].expects_change || (parameter.role == Role::kOutput && agreements[i].expects_nonzero);
    if (!agreements[i].expects_change) continue;
    KG_ASSIGN_OR_RETURN(const bool refuses, RefusesUnchanged(bed, cases, i));
    if (!refuses) return complain(fmt::format("`{}`", parameter.name));
  }
  return needs_work ? absl::OkStatus() : complain("its buffers");
}

// Adds a finding if the cases, which all passed, would have let a wrong kernel pass too. `agreements` are by
// parameter.
absl::Status CheckVacuity(const TestBed& bed, std::span<const Case* const> cases,
                          const std::vector<Agreement>& agreements, ProbeResult& result) {
  const std::optional<std::string> why = WhyVacuous(bed.manifest, agreements);
  if (!why) return CheckWorkIsNeeded(bed, cases, agreements, result);
  result.findings.push_back({FindingKind::kVacuous, *why});
  return absl::OkStatus();
}

// What shrinking one finding may cost. A new child takes about a quarter of a second.
constexpr int kMaxShrinkTrials = 64;
constexpr int kMaxShrinkRestarts = 2;
constexpr absl::Duration kMaxShrinkTime = absl::Seconds(5);

struct FailingCase {
  Case probe_case;
  std::string message;
  TrialOptions options;
};

using FailingCases = std::map<FindingKind, FailingCase>;

void ShrinkFailingCase(const TestBed& bed, FindingKind kind, FailingCase& failure) {
  failure.options.seeks_mismatch = kind == FindingKind::kMismatch;
  failure.options.seeks_unstable = kind == FindingKind::kUnstable;
  const Stopwatch stopwatch;
  int trials = 0;
  int restarts = 0;
  failure.probe_case = Shrink(bed.manifest, failure.probe_case, [&](const Case& smaller) {
    if (++trials > kMaxShrinkTrials || restarts == kMaxShrinkRestarts ||
        stopwatch.Elapsed() > kMaxShrinkTime) {
      return Retrial::kGiveUp;
    }
    // The finding stands whatever happens to a smaller case.
    const absl::StatusOr<TrialOutcome> outcome = RunTrial(bed, smaller, failure.options);
    if (!outcome.ok()) return Retrial::kGiveUp;
    if (!bed.device.is_running()) ++restarts;
    if (!outcome->messages.contains(kind)) return Retrial::kPasses;
    failure.message = outcome->messages.at(kind);
    return Retrial::kStillFails;
  });
}

// Sets the worst figures of any output, and gives a complaint if a cosine misses its limit.
std::optional<std::string> Summarize(const Manifest& manifest, const std::vector<Agreement>& agreements,
                                     ProbeResult& result) {
  std::optional<std::string> complaint;
  for (size_t i = 0; i < agreements.size(); ++i) {
    result.maxdiff = std::max(result.maxdiff, agreements[i].maxdiff);
    const std::optional<double> cos = agreements[i].Cosine();
    if (!cos) continue;
    result.cos = std::min(result.cos.value_or(1), *cos);
    const std::optional<double> limit = Limits::Of(manifest.parameters[i]).cos;
    if (!limit || *cos >= *limit) continue;
    complaint = fmt::format("the cosine of `{}` over all cases of unit scale is {}, below {}",
                            manifest.parameters[i].name, FormatDouble(*cos), FormatDouble(*limit));
  }
  return complaint;
}

// What only many elements or cases show. A replay has one case, which then has to do.
std::optional<Finding> FindingOfPools(const Manifest& manifest, const std::vector<ErrorPool>& pools,
                                      bool is_replay) {
  for (size_t i = 0; i < pools.size(); ++i) {
    const std::optional<ErrorPool::Complaint> complaint =
        pools[i].Conclude(manifest.parameters[i], is_replay ? 1 : 2);
    if (!complaint) continue;
    const std::optional<Case>& shown_by = complaint->shown_by;
    return Finding{FindingKind::kMismatch, complaint->message, shown_by ? Describe(manifest, *shown_by) : "",
                   shown_by ? ToReplay(manifest, *shown_by) : ""};
  }
  return std::nullopt;
}

void ReportFailures(const TestBed& bed, FailingCases& failures, ProbeResult& result) {
  for (auto& [kind, failure] : failures) {
    // Each smaller case might hang as well.
    if (!result.is_replay && !failures.contains(FindingKind::kTimeout) && kind != FindingKind::kUntried)
      ShrinkFailingCase(bed, kind, failure);
    result.findings.push_back({kind, failure.message, Describe(bed.manifest, failure.probe_case),
                               ToReplay(bed.manifest, failure.probe_case)});
  }
}

}  // namespace

absl::Status CheckParity(const TestBed& bed, std::span<const Case> cases, ProbeResult& result) {
  const Manifest& manifest = bed.manifest;
  FailingCases failures;
  std::vector<Agreement> agreements(manifest.parameters.size());
  std::vector<ErrorPool> pools(manifest.parameters.size());
  std::vector<const Case*> tried_cases;
  TrialOptions options;
  for (const Case& probe_case : cases) {
    const absl::StatusOr<TrialOutcome> tried = RunTrial(bed, probe_case, options);
    if (IsHuge(manifest, probe_case.sizes)) {
      // Only the device knows how much memory it has.
      const bool is_too_large = absl::IsResourceExhausted(tried.status()) && !result.is_replay;
      result.huge_cases.push_back(
          {manifest.Describe(probe_case.sizes), is_too_large ? MessageOf(tried.status()) : ""});
      if (is_too_large) continue;
    }
    KG_RETURN_IF_ERROR(tried.status());
    const TrialOutcome& outcome = *tried;
    ++result.cases;
    result.launched.insert(outcome.launched.begin(), outcome.launched.end());
    tried_cases.push_back(&probe_case);
    for (size_t i = 0; i < agreements.size(); ++i) agreements[i].Add(outcome.agreements[i]);
    for (size_t i = 0; i < outcome.statistics.size(); ++i) pools[i].Add(probe_case, outcome.statistics[i]);
    for (const auto& [kind, message] : outcome.messages)
      failures.try_emplace(kind, FailingCase{probe_case, message, options});
    options.seeks_mismatch = !failures.contains(FindingKind::kMismatch);
    options.seeks_unstable = !failures.contains(FindingKind::kUnstable);
    if (!outcome.fatal || outcome.fatal == FindingKind::kMismatch) continue;
    if (*outcome.fatal != FindingKind::kOutOfBounds || options.spare_pages) break;
    options.spare_pages = true;
  }

  ReportFailures(bed, failures, result);
  const std::optional<std::string> low_cosine = Summarize(manifest, agreements, result);
  // Any finding can spoil the pooled figures, and already says more than they would.
  if (!failures.empty()) return absl::OkStatus();
  const std::optional<Finding> pooled = FindingOfPools(manifest, pools, result.is_replay);
  if (pooled) result.findings.push_back(*pooled);
  if (pooled || result.is_replay) return absl::OkStatus();
  if (!low_cosine) return CheckVacuity(bed, tried_cases, agreements, result);
  result.findings.push_back({FindingKind::kMismatch, *low_cosine});
  return absl::OkStatus();
}

Case Shrink(const Manifest& manifest, Case failing, const std::function<Retrial(const Case&)>& retry) {
  if (failing.fixed) return failing;
  for (size_t size = 0; size < failing.sizes.size(); ++size) {
    const SizeRange& range = manifest.size_ranges[size];
    // Upwards in growing steps, and then by halves: small cases are cheap, and one that passes
    // costs no new child.
    int64_t passes = -1;
    int64_t fails = range.IndexNear(failing.sizes[size]);
    while (fails - passes > 1) {
      const int64_t index = passes + std::min(std::max<int64_t>(passes / 2, 1), (fails - passes) / 2);
      Case smaller = failing;
      smaller.sizes[size] = range.At(index);
      // A condition may tie other sizes to this one, which may then shrink with it.
      smaller.sizes = AllowedNear(manifest, smaller.sizes, size);
      const bool is_smaller = smaller.sizes[size] == range.At(index) &&
                              CheckAllowed(manifest, smaller).ok() &&
                              std::ranges::equal(smaller.sizes, failing.sizes, std::less_equal());
      const Retrial retrial = is_smaller ? retry(smaller) : Retrial::kPasses;
      if (retrial == Retrial::kGiveUp) return failing;
      if (retrial == Retrial::kStillFails) failing = std::move(smaller);
      (retrial == Retrial::kStillFails ? fails : passes) = index;
    }
  }
  return failing;
}

}  // namespace kernelgraph::kernels
