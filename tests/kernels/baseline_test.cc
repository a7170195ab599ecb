#include "kernels/manifest/baseline.h"

#include "kernels/manifests.h"
#include "kernels/opencl_fixture.h"
#include "kernels/probe/receipt.h"

namespace kernelgraph::kernels {
namespace {

using testing::EndsWith;

constexpr const char* kTimed = "{sizes: [{n: 640}]}";

std::string WhyIncomparable(const Texts& current, const Texts& older) {
  const Texts files = {{"k.cu", ""}};
  const auto result = WithBaselineFrom(Unwrap(ReadWith(current, files)), Unwrap(ReadWith(older, files)));
  EXPECT_TRUE(absl::IsFailedPrecondition(result.status()));
  return Outcome(result);
}

TEST(BaselineTest, TakesTheOlderKernelInPlaceOfItsOwnAndKeepsItsRevision) {
  const Manifest current = Unwrap(ReadWith({{"timing", "{baseline: {opencl: k.cl}}"}}));
  const Manifest older =
      Unwrap(ReadWith({{"entry", "old"}, {"options", "{opencl: [-DOLD]}"}}, {{"k.cl", "// old"}}));
  const Manifest both = Unwrap(WithBaselineFrom(current, older));
  EXPECT_EQ(both.revision, current.revision);
  EXPECT_EQ(both.baseline_revision, older.revision);
  const Implementation& baseline = both.timing->baseline.at(Backend::kOpenCl);
  EXPECT_EQ(baseline.entry, "old");
  EXPECT_THAT(baseline.CodeFor("")->options, testing::ElementsAre("-DOLD"));
  EXPECT_EQ(both.FilesOfBaseline().contents().at(baseline.CodeFor("")->source), "// old");
  EXPECT_EQ(both.files.contents(), current.files.contents());
}

TEST(BaselineTest, FollowsSizesThatChangedPlaces) {
  const Manifest both =
      Unwrap(WithBaselineFrom(Unwrap(ReadWith({{"sizes", "{m: 3, n: 500}"}, {"timing", "{cache: warm}"}})),
                              Unwrap(ReadWith({{"sizes", "{n: 500, m: 3}"}}))));
  EXPECT_EQ(Unwrap(both.timing->baseline.at(Backend::kOpenCl).launch.items[0].Evaluate({3, 500})), 500);
}

TEST(BaselineTest, SaysWhyTwoVersionsCannotBeCompared) {
  const Texts timed = {{"timing", kTimed}};
  EXPECT_EQ(WhyIncomparable({}, timed),
            "`k` cannot be timed against its older version: its manifest has no `timing`");
  EXPECT_THAT(WhyIncomparable(timed, {First("{name: x, type: const int*, length: n}")}),
              EndsWith("it takes (const float* x, float* y) but took (const int* x, float* y)"));
  EXPECT_THAT(WhyIncomparable(timed, {{"sizes", "{n: 1..9, m: 2}"}}),
              EndsWith("its sizes are (n) but were (n, m)"));
  EXPECT_THAT(WhyIncomparable(timed, {{"opencl", ""}, {"cuda", "k.cu"}}), EndsWith("no back end in common"));
  EXPECT_THAT(WhyIncomparable(timed, {First("{name: x, type: const float*, length: n + 1}")}),
              EndsWith("at n=640, `x` has 640 elements but had 641"));
}

// Versions differ only in a header that is found beside the manifest, the likeliest to be mixed up.
Manifest KernelOfRounds(int rounds) {
  const std::string source = R"(
    #include <rounds.h>
    __kernel void k(__global const uint* x, __global uint* y) {
      volatile uint spent = 1;
      for (int i = 0; i < ROUNDS; ++i) spent = spent * spent % 1000003 + 1;
      y[get_global_id(0)] = x[get_global_id(0)];
    })";
  return Unwrap(ReadWith(
      {{"opencl", "src/k.cl"},
       {"sizes", "{n: 64}"},
       {"params", "[{name: x, type: const uint*, length: n}, {name: y, type: uint*, length: n}]"},
       {"timing", "{sizes: [{n: 64}]}"}},
      {{"src/k.cl", source},
       {"rounds.h", fmt::format("#define ROUNDS {}\n", rounds)},
       {"k.c",
        "void k_reference(const unsigned* x, unsigned* y) { for (int i = 0; i < 64; ++i) y[i] = x[i]; }"}}));
}

using BaselineProbeTest = OpenClFixture;

TEST_F(BaselineProbeTest, EditThatDoublesTheWorkIsAboveTheLimitAndItsReversalWithin) {
  options_.timing_budget = absl::Minutes(1);  // Sampling stops as soon as it can tell.
  const Manifest lean = KernelOfRounds(2000);
  const Manifest doubled = KernelOfRounds(4000);
  const Manifest slower = Unwrap(WithBaselineFrom(doubled, lean));
  const ProbeResult result = Unwrap(RunProbe(slower, options_));
  EXPECT_EQ(result.timings.at(0).stopped, StopReason::kAboveLimit);
  EXPECT_EQ(result.verdict(), ProbeVerdict::kFailed);
  EXPECT_THAT(WriteReceipt(slower, result, "abc", "laptop"),
              testing::HasSubstr(fmt::format("\"baseline_revision\": \"{}\"", lean.revision)));

  // Both are cached by now, each in the other's role.
  const ProbeResult reversed = Unwrap(RunProbe(Unwrap(WithBaselineFrom(lean, doubled)), options_));
  EXPECT_EQ(reversed.verdict(), ProbeVerdict::kProven);
}

}  // namespace
}  // namespace kernelgraph::kernels
