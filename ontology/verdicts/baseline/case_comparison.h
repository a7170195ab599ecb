// Sets the tests or benchmarks of one cell against those of the baseline. None that it has may be absent, and
// none may be slower than the limit allows.
//
// Tests are compared by name, without their parameters' values. One that is absent on a single device model
// is missing too. A new one passes, and is said to be new. A pull request needs --accept-changes for times
// that main should have and has never had.
#pragma once

#include <string>
#include <vector>

#include "ontology/verdicts/baseline/baseline_view.h"

namespace kernelgraph::ontology {

// "test" or "benchmark".
inline std::string_view NounOf(Check check) { return check == Check::kParity ? "test" : "benchmark"; }

// It borrows its arguments, and adds what it finds to `shortfalls`.
class CaseComparison {
 public:
  CaseComparison(const BaselineView& baseline, const Kernel& kernel, Check check, const std::string& host,
                 std::vector<Shortfall>& shortfalls);

  bool had_cases() const {
    return std::ranges::any_of(before_, [](const auto& past) { return !past->is_excused; });
  }
  // "build 3f2a91c0", or before the first on main, "the start of main".
  const std::string& since() const { return since_; }

  // For each named case that passes by itself.
  void Compare(const Case& now);
  // `barren` are the patterns that found nothing, which stand for all that they would match.
  void FindAbsent(const Cases& now, std::span<const NamePattern* const> barren);
  // What the baseline required and lost is not new, and nobody knows what else was lost with it.
  void FindHoles(const Cases& now);
  // Where `passed` benchmarks were timed: they would all pass for new, if the baseline has only lost them.
  void RequireTimes(size_t passed);

  bool flaky = false;
  std::vector<std::string> new_cases;
  std::vector<std::string> removed_cases;
  std::string slowest;  // what to say of the slowest benchmark that passes; empty if none was compared
  std::optional<Movement> largest_movement;

 private:
  bool WasExcused(const TestResult& then) const;
  void CompareTimes(const Case& now, const std::string& device, std::span<const TimedRun> runs,
                    const PastCase& before);

  const BaselineView& baseline_;
  const Kernel& kernel_;
  const Check check_;
  const std::string& host_;
  std::vector<Shortfall>& shortfalls_;
  const PastCases before_;
  const Kernel* const required_;  // as the baseline had it, if it asked for this cell
  const std::string since_;
  double slowest_ratio_ = 0;
};

}  // namespace kernelgraph::ontology
