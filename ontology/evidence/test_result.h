// What a test runner or a benchmark says of one case, whichever tool it was (see docs/results.md).
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace kernelgraph::ontology {

// Best first.
enum class TestStatus : uint8_t {
  kPassed,
  kSkipped,
  kDisabled,
  kDoubtful,  // it seems to have passed, but the file gives a reason not to believe that
  // From here on, no other run makes up for it.
  kExpectedFailure,
  kRetried,  // it passed after attempts of which the file does not say how they ended
  kFailed,
  kError,
};

// "passed", "expected failure" and so on.
std::string_view NameOf(TestStatus status);

struct TestResult {
  // The same on every host and in every run: "Suite.Test", "BM_Copy/1024".
  std::string name;
  // The suite, the benchmark without its arguments, or the definition.
  std::string family;
  // As the file has it, such as with a parameter's value; empty if that is the name.
  std::string spelling;
  // Empty if the file does not say.
  std::string device;
  std::string backend;

  bool is_test = false;       // it speaks to parity
  bool is_benchmark = false;  // it speaks to timing
  bool is_module = false;     // it stands for all tests of a module, which were never listed
  bool flaky = false;         // it failed, and passed when it was tried again
  bool is_vacuous = false;    // it is doubtful only because zeros would have passed it
  TestStatus status = TestStatus::kPassed;
  std::string message;  // one short line

  // A benchmark has these if it passed. The time is finite and above 0.
  std::optional<double> time_us;
  double relative_error = 0;  // the standard error of the time, as a fraction of it; 0 if not known

  const std::string& Shown() const { return spelling.empty() ? name : spelling; }
  // Keeps the worse of the two statuses, with its message.
  void Worsen(TestStatus worse, std::string_view why);
  // A time that no run can take, or an error without bound, makes the result doubtful.
  void SetTime(double microseconds, double error);
};

// Valid UTF-8, with each run of white space as one space.
std::string OneLine(std::string_view text);

}  // namespace kernelgraph::ontology
