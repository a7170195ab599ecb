#include "kernels/probe/sanitizer_log.h"

#include <re2/re2.h>

#include <algorithm>

#include "base/strings.h"

namespace kernelgraph::kernels {
namespace {

std::string FirstReport(std::string_view log) {
  constexpr size_t kShownLines = 6;
  std::vector<std::string_view> lines;
  for (std::string_view line : Split(log, '\n')) {
    line = Trim(line.substr(std::min(line.find_first_not_of('='), line.size())));
    if ((line.empty() && !lines.empty()) || lines.size() == kShownLines) break;
    if (!line.empty() && line != "COMPUTE-SANITIZER") lines.push_back(line);
  }
  return Join(lines, "\n");
}

}  // namespace

SanitizerLog ReadSanitizerLog(const std::string& log) {
  // The tools count their own troubles among the errors, and those are no fault of the kernel's.
  static const RE2 accusation(
      R"(=== (Invalid __\w+__ |Out-of-range |Misaligned |Stack overflow|Barrier error|)"
      R"((Error|Warning): (Race reported|(\([\w ]+\) )?Potential \w+ hazard)))");
  static const RE2 clean_summary("ERROR SUMMARY: 0 errors|RACECHECK SUMMARY: 0 hazards");
  static const RE2 trouble("=== (Internal Sanitizer )?Error");
  const bool accuses = RE2::PartialMatch(log, accusation);
  return {.accuses_kernel = accuses,
          .is_clean = !accuses && RE2::PartialMatch(log, clean_summary) && !RE2::PartialMatch(log, trouble),
          .first_report = FirstReport(log)};
}

}  // namespace kernelgraph::kernels
