#include "ontology/formats/results/junit_outcome.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include <algorithm>

#include "base/strings.h"
#include "ontology/formats/results/formats.h"

namespace kernelgraph::ontology {
namespace {

void ReadStatus(pugi::xml_node test, TestResult& result) {
  for (const char* attribute : {"status", "result"}) {
    if (!test.attribute(attribute)) continue;
    const std::string word = AsciiLower(Attribute(test, attribute));
    if (IsOneOf(word, {"skipped", "skip"})) {
      result.Worsen(TestStatus::kSkipped, "");
    } else if (IsOneOf(word, {"notrun", "disabled", "suppressed"})) {
      // CTest writes notrun for a skip too.
      if (result.status != TestStatus::kSkipped) result.Worsen(TestStatus::kDisabled, "");
    } else if (IsOneOf(word, {"fail", "failed", "failure", "error"})) {
      result.Worsen(TestStatus::kFailed, "");
    } else if (!IsOneOf(word, {"", "run", "completed", "pass", "passed", "ok", "success"})) {
      result.Worsen(TestStatus::kDoubtful, fmt::format("its {} is {}", attribute, Quoted(word)));
    }
  }
}

// After a skip or a fatal failure in a global set-up, GoogleTest writes each test as completed. Only its date
// tells: it is the epoch, in local time.
bool NeverStarted(pugi::xml_node test) {
  const std::string date = Attribute(test, "timestamp");
  // Most are of this century, and parsing a date is slow.
  if (!date.starts_with("19") || Attribute(test, "result") != "completed") return false;
  const absl::Duration zone = ParseDate(date).value_or(absl::InfiniteFuture()) - absl::UnixEpoch();
  // A board without a clock starts at the epoch too, but no zone was off by less than half a minute.
  return absl::AbsDuration(zone) < absl::Hours(24) && zone % absl::Seconds(30) == absl::ZeroDuration();
}

// Catch2 stops at a signal, whatever the test's tags allow. It writes "SIGSEGV - Segmentation violation
// signal".
bool EndedBySignal(pugi::xml_node test) {
  return std::ranges::any_of(test.children("error"), [](pugi::xml_node error) {
    return std::ranges::any_of(Lines(error.text().get()), [](std::string_view line) {
      line = Trim(line);
      return line.starts_with("SIG") && Mentions(line, " - ") && line.ends_with(" signal");
    });
  });
}

// Catch2 has these words for [!shouldfail] too, and writes the failures beside them.
bool MayFail(pugi::xml_node test) {
  return !test.find_child_by_attribute("skipped", "message", "TEST_CASE tagged with !mayfail").empty();
}

bool IsOfCtest(pugi::xml_node test) {
  return test.attribute("status") &&
         std::string_view(test.attribute("name").value()) == test.attribute("classname").value();
}

// CTest fails a test that lacks its program, files or fixture, but writes it as skipped. Empty if it did not.
std::string WhyCtestCouldNotStart(pugi::xml_node test) {
  std::string cause = Attribute(test.child("skipped"), "message");
  if (Attribute(test, "status") != "notrun" || cause.starts_with("SKIP_") || cause == "Disabled") return "";
  return cause;
}

void ReadGoogleTestLog(std::string_view log, TestResult& result) {
  // A test that calls exit(0) ends its program with success, whatever has failed before.
  if (Mentions(log, "[ RUN      ]") && !Mentions(log, "[  PASSED  ]") &&
      !Mentions(log, "output was removed") && Mentions(log, "[==========] Running"))
    return result.Worsen(TestStatus::kDoubtful, "its GoogleTest program did not reach its end");
  if (Mentions(log, "[       OK ]")) return;
  constexpr std::string_view kSummary = "[  PASSED  ] ";
  bool has_summary = false;
  bool counts_passes = false;
  for (const std::string_view line : Lines(log)) {
    const size_t at = line.find(kSummary);
    if (at == std::string_view::npos) continue;
    has_summary = true;
    counts_passes = counts_passes || !line.substr(at + kSummary.size()).starts_with("0 ");
  }
  // The summary counts tests that never started as passed.
  const bool started_none = Mentions(log, "Global test environment set-up") &&
                            Mentions(log, "Global test environment tear-down") &&
                            !Mentions(log, "[ RUN      ]") && !Mentions(log, "output was removed");
  if (started_none || (has_summary && !counts_passes)) {
    result.Worsen(TestStatus::kSkipped, "its GoogleTest program passed no test");
  } else if (!has_summary && Mentions(log, "[  SKIPPED ]")) {
    result.Worsen(TestStatus::kDoubtful,
                  "the output that CTest kept has only skips; give the gate GoogleTest's own XML");
  }
}

// It ends with a line such as "== 2 skipped, 1 warning in 0.01s ==", where passes would come first.
void ReadPytestLog(std::string_view log, TestResult& result) {
  std::vector<std::string> words = Words(Lines(Trim(log)).back());
  std::erase_if(words, [](const std::string& word) { return word.starts_with('='); });
  if (words.size() >= 4 && std::ranges::all_of(words[0], absl::ascii_isdigit) &&
      IsOneOf(words[1], {"skipped", "skipped,"}) && std::ranges::count(words, "in") == 1 &&
      std::ranges::count(words, "passed") + std::ranges::count(words, "passed,") == 0)
    result.Worsen(TestStatus::kSkipped, "its run of pytest passed no test");
}

// CTest goes by the exit code, which is 0 when a runner skips all its tests.
void ReadCtestLog(pugi::xml_node test, TestResult& result) {
  // So CTest writes the end of a colour.
  const std::string log =
      absl::StrReplaceAll(test.child_value("system-out"), {{"[NON-XML-CHAR-0x1B][m", ""}});
  ReadGoogleTestLog(log, result);
  ReadPytestLog(log, result);
}

// What python/kernelgraph_runtime/plugin.py has seen of a test's comparisons.
void ReadFinding(pugi::xml_node test, TestResult& result) {
  const std::string finding = Attribute(
      test.child("properties").find_child_by_attribute("property", "name", "kernelgraph.finding"), "value");
  if (finding.empty()) return;
  if (result.status == TestStatus::kFailed && finding.starts_with("unwritten"))
    result.message = OneLine(finding);
  if (result.status != TestStatus::kPassed) return;
  result.is_vacuous = finding.starts_with("vacuous");
  result.Worsen(result.is_vacuous ? TestStatus::kDoubtful : TestStatus::kFailed, finding);
}

}  // namespace

void ReadOutcomeElements(pugi::xml_node node, TestResult& result) {
  if (!node.first_child()) return;
  const bool may_fail = MayFail(node) && !EndedBySignal(node);
  for (const pugi::xml_node child : node.children()) {
    const std::string tag = AsciiLower(child.name());
    const char* const message = child.attribute("message").as_string(child.text().get());
    if (tag == "skipped") {
      const bool is_expected = may_fail || Attribute(child, "type") == "pytest.xfail";
      result.Worsen(is_expected ? TestStatus::kExpectedFailure : TestStatus::kSkipped, message);
    } else if (!may_fail && (tag.ends_with("failure") || tag.ends_with("error"))) {
      // So are flakyFailure, rerunError and their like: the attempts before a retry.
      result.Worsen(tag.ends_with("error") ? TestStatus::kError : TestStatus::kFailed, message);
      result.flaky = result.flaky || tag.starts_with("flaky");
    }
  }
}

void ReadOutcome(pugi::xml_node test, TestResult& result) {
  ReadOutcomeElements(test, result);
  ReadStatus(test, result);
  if (test.first_child()) ReadFinding(test, result);
  if (NeverStarted(test))
    result.Worsen(TestStatus::kSkipped, "it never started, as after a skip or failure in a global set-up");
  if (!IsOfCtest(test)) return;
  if (const std::string cause = WhyCtestCouldNotStart(test); !cause.empty())
    result.Worsen(TestStatus::kError, "CTest could not start it: " + cause);
  if (result.status == TestStatus::kPassed) ReadCtestLog(test, result);
}

bool HidesOtherTests(pugi::xml_node test, const TestResult& result) {
  // CMake puts one test NAME_NOT_BUILT in the place of all that it would have found in a program.
  return result.status == TestStatus::kError &&
         (result.is_module || result.name == "pytest.internal" || EndedBySignal(test) ||
          (IsOfCtest(test) && Mentions(result.name, "_NOT_BUILT")));
}

}  // namespace kernelgraph::ontology
