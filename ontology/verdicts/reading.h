// What one observation says of one check, whatever file it came from.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "ontology/verdicts/measurement.h"
#include "ontology/verdicts/report.h"
#include "ontology/verdicts/selection.h"

namespace kernelgraph::ontology {

inline constexpr std::string_view kQualifyNames = "Have the receipts name such kernels as module::name.";
inline constexpr std::string_view kSpeedUp =
    "Speed up the slow kernels. If it was noise, measure again: timing goes by the majority of runs.";
inline constexpr std::string_view kMeasureAgain =
    "Measure the inconclusive cases again, without the doubt that is named.";

// The kernel and the row have to outlive it.
class Reading {
 public:
  // The row is one of the kernel's, and `check` is parity or timing. Absent if the row says nothing of it.
  static std::optional<Reading> Of(const Kernel& kernel, Check check, const CountedRow& ref);
  // A time with no baseline of its own, as a benchmark that an older build's can be compared with.
  static Reading OfBareTime(const CountedRow& ref, const std::string& name);

  const CountedRow& ref() const { return ref_; }
  // Null if it goes by its numbers. As it counts here, which may be worse than its file says.
  const TestResult* test() const { return test_.get(); }
  TestStatus status() const { return status_; }
  State state() const;
  RerunRule rerun_rule() const { return is_bare_time_ ? RerunRule::kCleanRunSettles : ref_.row().rerun_rule; }

  // Of a test.
  void Doubt(std::string_view why);

  // "cos 0.5 (needs at least 0.9999)", or "was skipped: no GPU".
  std::string Describe() const;
  // With its case and file.
  std::string DescribeInFull() const;
  std::string_view Remedy() const;
  // Larger is nearer to failing, or further past the limit. It picks the row to show.
  double Severity() const { return numbers_ ? numbers_->Severity() : 0; }

 private:
  Reading(const CountedRow& ref, Check check) : ref_(ref), check_(check) {}
  void SetTest(TestResult test);
  void DoubtItsPlace();

  CountedRow ref_;
  Check check_;
  TestStatus status_ = TestStatus::kPassed;
  bool is_bare_time_ = false;
  std::optional<Measurement> numbers_;
  std::shared_ptr<const TestResult> test_;
};

// "was skipped: no GPU".
std::string DescribeTest(const TestResult& test);

// Whether a receipt's row has a time, and nothing to set it against.
bool IsBareTime(const Observation& row);

// Its entries and its case; empty if it has neither.
std::string NameOfCase(const Observation& row);

// One row by itself, as `why` shows it. A benchmark's time alone is not yet a pass.
std::optional<CheckResult> JudgeAlone(const Kernel& kernel, Check check, const CountedRow& ref);

}  // namespace kernelgraph::ontology
