#include "ontology/verdicts/reading.h"

#include <fmt/format.h>

#include <array>

#include "base/strings.h"
#include "base/text.h"
#include "ontology/declarations/owners.h"

namespace kernelgraph::ontology {
namespace {

struct StatusTraits {
  State state;
  std::string_view words;
  std::string_view remedy;
};

const StatusTraits& TraitsOf(TestStatus status) {
  constexpr std::string_view kAllowThem =
      "Have what was skipped run, or list it under the kernel's `allow_skip` with a reason.";
  constexpr std::string_view kFixThem =
      "Fix the tests and benchmarks that fail; a rerun does not erase a failure.";
  static constexpr auto kTraits = std::to_array<StatusTraits>({
      {State::kPass, "passed"},
      {State::kMissing, "was skipped", kAllowThem},
      {State::kMissing, "is disabled", kAllowThem},
      {State::kInconclusive, "is in doubt",
       "Run the inconclusive cases again, without the doubt that is named."},
      {State::kMissing, "is expected to fail", kAllowThem},
      {State::kInconclusive, "was retried",
       "Run the kernels' tests without retries, and give each test a name of its own."},
      {State::kFail, "failed", kFixThem},
      {State::kFail, "had an error", kFixThem},
  });
  return kTraits.at(static_cast<size_t>(status));
}

// A test that failed says nothing of speed.
TestResult AsTiming(TestResult result) {
  if (result.status == TestStatus::kFailed) {
    result.status = TestStatus::kSkipped;
    result.message = "it failed its test: " + result.message;
  } else if (result.status == TestStatus::kPassed) {
    result.Worsen(TestStatus::kDoubtful, "it has no time");
  }
  return result;
}

}  // namespace

std::string DescribeTest(const TestResult& test) {
  return fmt::format("{}{}{}", TraitsOf(test.status).words, test.message.empty() ? "" : ": ", test.message);
}

std::optional<Reading> Reading::Of(const Kernel& kernel, Check check, const CountedRow& ref) {
  Reading reading(ref, check);
  const TestResult* test = ref.row().test.get();
  if (test == nullptr) {
    const Measurement& numbers = reading.numbers_.emplace(check, kernel, ref.row(), ref.ambiguous);
    if (numbers.is_silent()) return std::nullopt;
    reading.status_ = numbers.status();
    return reading;
  }
  if (!TakesOwnResult(kernel, *test, check)) return std::nullopt;
  // Most count as their files have them, and are only borrowed.
  reading.test_ = {std::shared_ptr<void>(), test};
  reading.status_ = test->status;
  if (check == Check::kTiming && !test->time_us) reading.SetTest(AsTiming(*test));
  reading.DoubtItsPlace();
  return reading;
}

Reading Reading::OfBareTime(const CountedRow& ref, const std::string& name) {
  const Observation& row = ref.row();
  TestResult benchmark{
      .name = name, .family = name, .device = row.origin->environment.device, .is_benchmark = true};
  benchmark.SetTime(*row.time_us, 0);
  Reading reading(ref, Check::kTiming);
  reading.is_bare_time_ = true;
  reading.SetTest(std::move(benchmark));
  if (row.detail().gpu_shared) reading.Doubt("other processes were on the GPU");
  if (row.detail().tree_dirty) reading.Doubt("measured in a tree with uncommitted changes");
  reading.DoubtItsPlace();
  return reading;
}

void Reading::SetTest(TestResult test) {
  status_ = test.status;
  test_ = std::make_shared<TestResult>(std::move(test));
}

void Reading::Doubt(std::string_view why) {
  TestResult doubted = *test_;
  doubted.Worsen(TestStatus::kDoubtful, why);
  SetTest(std::move(doubted));
}

void Reading::DoubtItsPlace() {
  if (ref_.ambiguous) Doubt("its name fits several kernels");
  if (status_ != TestStatus::kPassed) return;
  if (ref_.left_over.sign == LeftOver::Sign::kCameBefore)
    Doubt("the same file came before, with other sources");
  if (ref_.left_over.sign == LeftOver::Sign::kNewerSource) {
    Doubt(fmt::format("{} has changed since these results were written",
                      Printable(ref_.file->observations().placement.changed_since[ref_.left_over.source])));
  }
}

State Reading::state() const { return TraitsOf(status_).state; }

std::string Reading::Describe() const { return numbers_ ? numbers_->Describe() : DescribeTest(*test_); }

std::string Reading::DescribeInFull() const {
  if (!numbers_)
    return fmt::format("{} {}, in {}", test_->Shown(), Describe(),
                       is_bare_time_ ? ref_.Place() : ref_.file->id);
  const ObservationDetail& detail = ref_.row().detail();
  // A finding names its own case, and ends with a command to copy.
  if (!detail.first_finding.empty()) return Describe();
  return fmt::format("{}{}, in {}", Describe(), detail.case_name.empty() ? "" : " at " + detail.case_name,
                     ref_.Place());
}

std::string_view Reading::Remedy() const {
  if (!numbers_) return TraitsOf(status_).remedy;
  if (status_ != TestStatus::kFailed) return ref_.ambiguous ? kQualifyNames : kMeasureAgain;
  return check_ == Check::kParity ? "Fix the kernels that fail parity; a rerun does not erase a wrong result."
                                  : kSpeedUp;
}

bool IsBareTime(const Observation& row) {
  return row.test == nullptr && row.time_us && !row.baseline_us && row.detail().timing == Remarks();
}

std::string NameOfCase(const Observation& row) {
  return std::string(Trim(Join(row.detail().entries, " ") + " " + row.case_name()));
}

std::optional<CheckResult> JudgeAlone(const Kernel& kernel, Check check, const CountedRow& ref) {
  const std::optional<Reading> reading = Reading::Of(kernel, check, ref);
  if (!reading) return std::nullopt;
  const TestResult* stated = ref.row().test.get();
  if (stated == nullptr) return CheckResult{reading->state(), reading->Describe()};
  if (check == Check::kTiming && stated->time_us)
    return CheckResult{State::kInconclusive,
                       fmt::format("time {:.6g} us, which only a baseline can judge", *stated->time_us)};
  if (check == Check::kTiming &&
      (stated->status == TestStatus::kFailed || stated->status == TestStatus::kPassed))
    return CheckResult{State::kMissing, "has no time"};
  return CheckResult{TraitsOf(stated->status).state, DescribeTest(*stated)};
}

}  // namespace kernelgraph::ontology
