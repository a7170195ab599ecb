#include "kernels/probe/parity.h"

#include "base/numbers.h"
#include "base/status.h"
#include "kernels/device/stopwatch.h"
#include "kernels/probe/huge_cases.h"
#include "kernels/probe/shrink.h"

namespace kernelgraph::kernels {
namespace {

// What shrinking one finding may cost. A new child takes about a quarter of a second.
constexpr int kMaxShrinkTrials = 64;
constexpr int kMaxShrinkRestarts = 2;
constexpr absl::Duration kMaxShrinkTime = absl::Seconds(5);

struct Sighting {
  Case probe_case;
  std::string message;
  TrialOptions options;
};

using Sightings = std::map<FindingKind, Sighting>;

void ShrinkSighting(const TestBed& bed, FindingKind kind, Sighting& sighting) {
  sighting.options.seeks_mismatch = kind == FindingKind::kMismatch;
  sighting.options.seeks_unstable = kind == FindingKind::kUnstable;
  const Stopwatch stopwatch;
  int trials = 0;
  int restarts = 0;
  sighting.probe_case = Shrink(bed.manifest, sighting.probe_case, [&](const Case& smaller) {
    if (++trials > kMaxShrinkTrials || restarts == kMaxShrinkRestarts ||
        stopwatch.Elapsed() > kMaxShrinkTime) {
      return Retrial::kGiveUp;
    }
    // The finding stands whatever happens to a smaller case.
    const absl::StatusOr<TrialOutcome> outcome = RunTrial(bed, smaller, sighting.options);
    if (!outcome.ok()) return Retrial::kGiveUp;
    if (outcome->fatal) ++restarts;
    if (!outcome->messages.contains(kind)) return Retrial::kPasses;
    sighting.message = outcome->messages.at(kind);
    return Retrial::kStillFails;
  });
}

// An output that is always zero, such as a flag for errors, is fine beside one that tells more.
std::optional<std::string> WhyVacuous(const Manifest& manifest, const std::vector<Agreement>& agreements) {
  bool expects_nonzero = false;
  for (size_t i = 0; i < agreements.size(); ++i) {
    const Agreement& agreement = agreements[i];
    expects_nonzero |= agreement.expects_nonzero;
    if (!agreement.expects_nonzero || (agreement.refuses_zeros && agreement.refuses_doubling)) continue;
    return fmt::format("no case would refuse {} in `{}`: tighten the tolerance, or change the fills",
                       agreement.refuses_zeros ? "twice the right values" : "zeros",
                       manifest.parameters[i].name);
  }
  if (expects_nonzero) return std::nullopt;
  return "every expected output is zero or empty, so the comparison shows nothing";
}

// Whether the case would refuse a kernel that left its buffers as they were filled.
absl::StatusOr<bool> RefusesUnchanged(const TestBed& bed, const Case& probe_case) {
  KG_ASSIGN_OR_RETURN(const Inputs inputs, bed.oracle.Draw(probe_case));
  KG_ASSIGN_OR_RETURN(const Outputs expected, bed.oracle.Expect(probe_case, inputs));
  const auto refuses_with = [&](const std::vector<Leeway>& leeway) {
    for (size_t i = 0; i < inputs.size(); ++i) {
      const Parameter& parameter = bed.manifest.parameters[i];
      if (parameter.role != Role::kInOut || inputs[i].length == 0) continue;
      const Array unchanged = inputs[i].values.As(parameter.element);
      const Comparison comparison(parameter, expected[i], probe_case.IsAwkward(), leeway[i]);
      if (comparison.Compare({&unchanged, &unchanged}, {}, false).wrong.count > 0) return true;
    }
    return false;
  };
  if (!refuses_with(std::vector<Leeway>(inputs.size()))) return false;
  KG_ASSIGN_OR_RETURN(const std::vector<Leeway> leeway,
                      bed.oracle.MeasureLeeway(probe_case, inputs, expected));
  return refuses_with(leeway);
}

// One buffer may well stay as it was, so long as another tells more.
absl::Status CheckWorkIsNeeded(const TestBed& bed, std::span<const Case* const> cases,
                               const std::vector<Agreement>& agreements, ProbeResult& result) {
  for (size_t i = 0; i < agreements.size(); ++i) {
    if (bed.manifest.parameters[i].role == Role::kOutput && agreements[i].expects_nonzero)
      return absl::OkStatus();
  }
  for (const Case* probe_case : cases) {
    KG_ASSIGN_OR_RETURN(const bool refuses,
                        Timed(bed.phases.reference, [&] { return RefusesUnchanged(bed, *probe_case); }));
    if (refuses) return absl::OkStatus();
  }
  result.findings.push_back({FindingKind::kVacuous,
                             "no case would refuse a kernel that leaves its buffers unchanged: check what "
                             "the reference returns, tighten the tolerance, or change the fills"});
  return absl::OkStatus();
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

}  // namespace

absl::Status CheckParity(const TestBed& bed, std::span<const Case> cases, ProbeResult& result) {
  const Manifest& manifest = bed.manifest;
  Sightings sightings;
  std::vector<Agreement> agreements(manifest.parameters.size());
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
    tried_cases.push_back(&probe_case);
    for (size_t i = 0; i < agreements.size(); ++i) agreements[i].Add(outcome.agreements[i]);
    for (const auto& [kind, message] : outcome.messages)
      sightings.try_emplace(kind, Sighting{probe_case, message, options});
    options.seeks_mismatch = !sightings.contains(FindingKind::kMismatch);
    options.seeks_unstable = !sightings.contains(FindingKind::kUnstable);
    if (!outcome.fatal) continue;
    if (*outcome.fatal != FindingKind::kOutOfBounds || options.spare_pages) break;
    options.spare_pages = true;
  }

  for (auto& [kind, sighting] : sightings) {
    // Each smaller case might hang as well.
    if (!result.is_replay && !sightings.contains(FindingKind::kTimeout)) ShrinkSighting(bed, kind, sighting);
    result.findings.push_back({kind, sighting.message, Describe(manifest, sighting.probe_case),
                               ToReplay(manifest, sighting.probe_case)});
  }
  const std::optional<std::string> low_cosine = Summarize(manifest, agreements, result);
  // Any finding can spoil the pooled figures, and already says more than they would.
  if (!sightings.empty() || result.is_replay) return absl::OkStatus();
  if (low_cosine) {
    result.findings.push_back({FindingKind::kMismatch, *low_cosine});
  } else if (const std::optional<std::string> why = WhyVacuous(manifest, agreements)) {
    result.findings.push_back({FindingKind::kVacuous, *why});
  } else {
    return CheckWorkIsNeeded(bed, tried_cases, agreements, result);
  }
  return absl::OkStatus();
}

}  // namespace kernelgraph::kernels
