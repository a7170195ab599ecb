#include "ontology/evidence/test_result.h"

#include <absl/strings/ascii.h>

#include <array>
#include <cmath>

#include "base/numbers.h"
#include "base/strings.h"
#include "base/text.h"

namespace kernelgraph::ontology {

std::string_view NameOf(TestStatus status) {
  constexpr std::array<std::string_view, 8> kNames = {"passed",           "skipped", "disabled", "in doubt",
                                                      "expected failure", "retried", "failed",   "error"};
  return kNames.at(static_cast<size_t>(status));
}

void TestResult::Worsen(TestStatus worse, std::string_view why) {
  if (worse <= status) return;
  status = worse;
  time_us.reset();
  // One long reason may be given to all tests of a suite.
  constexpr size_t kRead = 4096;
  message = OneLine(Trim(why).substr(0, kRead));
  size_t kept = 200;
  if (message.size() <= kept) return;
  while (!IsUtf8(std::string_view(message).substr(0, kept))) --kept;
  message.replace(kept, std::string::npos, "...");
}

void TestResult::SetTime(double microseconds, double error) {
  if (!(microseconds > 0 && std::isfinite(microseconds))) {
    Worsen(TestStatus::kDoubtful, "its time is " + FormatDouble(microseconds));
  } else if (!(error >= 0 && std::isfinite(error))) {
    Worsen(TestStatus::kDoubtful, "it has too few samples to tell its noise");
  } else if (status == TestStatus::kPassed) {
    time_us = microseconds;
    relative_error = error;
  }
}

std::string OneLine(std::string_view text) {
  // Nearly every name is such a line already.
  if (std::ranges::all_of(text, [](char byte) { return byte > ' ' && byte < 0x7f; }))
    return std::string(text);
  std::string line;
  for (const char byte : Trim(text)) {
    if (!absl::ascii_isspace(byte)) {
      line += byte;
    } else if (!line.ends_with(' ')) {
      line += ' ';
    }
  }
  // A character reference in XML can spell half of a surrogate pair.
  return AsUtf8(line);
}

}  // namespace kernelgraph::ontology
