#include "kernels/probe/sampling.h"

#include <numeric>

#include "kernels/values/random.h"
#include "support/status_matchers.h"

namespace kernelgraph::kernels {
namespace {

// How 300 timings end, on a machine that slows down as it goes and now and then stalls.
std::map<StopReason, int> Endings(double true_ratio, double noise) {
  std::map<StopReason, int> endings;
  Random random(1);
  for (int run = 0; run < 300; ++run) {
    int calls = 0;
    const Sampler sample = [&](Slot slot) {
      const double stall = random.UpTo(9) == 0 ? 20 : 1;
      return (slot == Slot::kKernel ? true_ratio : 1) * (100 + ++calls) * stall *
             std::exp(noise * random.Normal());
    };
    ++endings[Unwrap(SampleRatio(sample, 1.2, 0, [&] { return calls >= 400; })).stopped];
  }
  return endings;
}

TEST(MedianInterval, CutsAsTheBinomialTableSays) {
  for (const auto& [count, low] : {std::pair{16, 2}, {32, 7}, {100, 34}}) {
    std::vector<double> values(count);
    std::iota(values.rbegin(), values.rend(), 1);
    EXPECT_THAT(MedianInterval(values), testing::FieldsAre(low, count + 1 - low));
  }
}

TEST(SampleRatio, DecidesThroughDriftAndStalls) {
  EXPECT_EQ(Endings(1, 0.1)[StopReason::kWithinLimit], 300);
  EXPECT_EQ(Endings(1.5, 0.1)[StopReason::kAboveLimit], 300);
}

TEST(SampleRatio, SaysThatItCannotTellRatherThanErr) {
  std::map<StopReason, int> same = Endings(1, 1.5);
  EXPECT_EQ(same[StopReason::kAboveLimit], 0);
  EXPECT_GT(same[StopReason::kTimeBudget], 200);
  EXPECT_EQ(Endings(1.5, 1.5)[StopReason::kWithinLimit], 0);
}

TEST(SampleRatio, DoesNotLetTheOverheadOfALaunchHideASlowKernel) {
  const auto ending = [](double kernel_us, double baseline_us) {
    const Sampler sample = [&](Slot slot) { return 1 + (slot == Slot::kKernel ? kernel_us : baseline_us); };
    return Unwrap(SampleRatio(sample, 1.2, /*overhead_us=*/1, [] { return true; })).stopped;
  };
  EXPECT_EQ(ending(0.3, 0.2), StopReason::kTimeBudget);
  EXPECT_EQ(ending(0.22, 0.2), StopReason::kWithinLimit);
  EXPECT_EQ(ending(0.02, -0.01), StopReason::kWithinLimit);
  EXPECT_EQ(ending(3, 2), StopReason::kAboveLimit);
}

TEST(ProbeVerdict, IsProvenOnlyWithoutFindingsAndWithEveryTimingWithinItsLimit) {
  const auto verdict = [](std::vector<Finding> findings, StopReason second) {
    return ProbeResult{.findings = std::move(findings),
                       .timings = {{.stopped = StopReason::kWithinLimit}, {.stopped = second}}}
        .verdict();
  };
  EXPECT_EQ(verdict({}, StopReason::kWithinLimit), ProbeVerdict::kProven);
  EXPECT_EQ(verdict({}, StopReason::kAboveLimit), ProbeVerdict::kFailed);
  EXPECT_EQ(verdict({}, StopReason::kTimeBudget), ProbeVerdict::kUnproven);
  EXPECT_EQ(verdict({}, StopReason::kNoBaseline), ProbeVerdict::kUnproven);
  EXPECT_EQ(verdict({{FindingKind::kVacuous}}, StopReason::kWithinLimit), ProbeVerdict::kUnproven);
  EXPECT_EQ(verdict({{FindingKind::kCrash}}, StopReason::kWithinLimit), ProbeVerdict::kFailed);
}

}  // namespace
}  // namespace kernelgraph::kernels
