// JUnit XML, as GoogleTest, pytest, CTest, Catch2 and cargo nextest write it. Outcomes are taken from the
// cases: a suite's own counts can only make them worse.
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <pugixml.hpp>
#include <span>

#include "base/status.h"
#include "base/string_map.h"
#include "base/strings.h"
#include "base/value_limit.h"
#include "ontology/formats/limits.h"
#include "ontology/formats/results/formats.h"
#include "ontology/formats/results/junit_outcome.h"

namespace kernelgraph::ontology {
namespace {

// GoogleTest disables a test by renaming it, which must not take it out of its kernel's patterns.
std::string WithoutDisabledMark(const std::string& name) {
  constexpr std::string_view kMark = "DISABLED_";
  if (name.find(kMark) == std::string::npos) return name;
  const std::string plain = absl::StrReplaceAll(name, {{".DISABLED_", "."}, {"/DISABLED_", "/"}});
  return plain.starts_with(kMark) ? plain.substr(kMark.size()) : plain;
}

// Before the file is parsed, and so with those that a log in it quotes.
size_t CountCases(std::string_view text) {
  constexpr std::string_view kTag = "<testcase";
  size_t cases = 0;
  for (size_t at = text.find(kTag); at != std::string_view::npos; at = text.find(kTag, at + 1)) ++cases;
  return cases;
}

// Catch2 and doctest do, and so their `tests` says nothing of how many cases there are.
bool CountsAssertions(pugi::xml_node suite) {
  return Attribute(suite, "hostname") == "tbd" || suite.attribute("doctest_version");
}

class JunitReader {
 public:
  JunitReader(std::string_view file, std::string_view text) : file_name_(file), text_(text) {}

  absl::StatusOr<ResultFile> Read() && {
    // pugixml would take it for the end of the file.
    if (const size_t nul = text_.find('\0'); nul != std::string_view::npos)
      return InputError(file_name_, PositionAt(text_, nul), "invalid XML: a NUL byte");
    KG_RETURN_IF_ERROR(CheckValueCount(file_name_, std::ranges::count(text_, '<')));
    const size_t cases = CountCases(text_);
    KG_RETURN_IF_ERROR(CheckRowCount(cases));
    pugi::xml_document document;
    const pugi::xml_parse_result parsed =
        document.load_buffer(text_.data(), text_.size(), pugi::parse_default, pugi::encoding_utf8);
    if (!parsed) return SyntaxError(parsed);
    file_.results.reserve(cases);
    for (const pugi::xml_node root : document.children()) {
      if (const std::string_view tag = root.name(); tag != "testsuites" && tag != "testsuite")
        return ErrorAt(
            root, fmt::format("expected <testsuites> of JUnit XML, found {}", Quoted(OneLine(root.name()))));
      if (Attribute(root, "name") == "kernelgraph")
        return ErrorAt(root, "this is a report of the gate, which cannot be evidence for it");
      of_google_test_ = Attribute(root, "name") == "AllTests";
      KG_RETURN_IF_ERROR(ReadSuite(root, 1));
    }
    if (whole_run_.status != TestStatus::kPassed) WorsenFrom(0, whole_run_.status, whole_run_.message);
    return std::move(file_);
  }

 private:
  absl::Status SyntaxError(const pugi::xml_parse_result& parsed) const {
    const auto offset = std::min(static_cast<size_t>(parsed.offset), text_.size());
    const bool at_end = Trim(text_.substr(offset)).size() <= 1 || !Trim(text_).ends_with('>');
    return InputError(file_name_, PositionAt(text_, offset),
                      "invalid XML: " + (at_end ? "the file ends early; was it cut off?"
                                                : AsciiLower(parsed.description())));
  }

  Position PlaceOf(pugi::xml_node node) const {
    return PositionAt(text_, std::max<ptrdiff_t>(node.offset_debug() - 1, 0));
  }

  absl::Status ErrorAt(pugi::xml_node node, std::string_view message) const {
    return InputError(file_name_, PlaceOf(node), message);
  }

  void WorsenFrom(size_t first, TestStatus status, const std::string& why) {
    for (TestResult& result : std::span(file_.results).subspan(first)) {
      // A skip stays one, since it may be allowed; a failure around it is news even so.
      result.is_vacuous = false;
      if (result.status == TestStatus::kPassed || status >= TestStatus::kFailed) result.Worsen(status, why);
    }
  }

  absl::Status ReadSuite(pugi::xml_node suite, size_t depth) {
    if (depth > kMaxXmlDepth) return ErrorAt(suite, fmt::format("nested more than {} deep", kMaxXmlDepth));
    const size_t first = file_.results.size();
    const size_t earlier_repeats = repeated_cases_;
    file_.AddDate(Attribute(suite, "timestamp"));
    TestResult outside;  // how the suite fared outside its tests
    ReadOutcomeElements(suite, outside);
    const std::string suite_name = Attribute(suite, "name");
    StringMap<size_t> seen;
    for (const pugi::xml_node child : suite.children()) {
      if (child.type() != pugi::node_element) continue;
      if (std::string_view(child.name()) != "testcase") {
        KG_RETURN_IF_ERROR(ReadSuite(child, depth + 1));
      } else if (of_google_test_ && !child.attribute("status") && !child.attribute("classname")) {
        return ErrorAt(child, "this is a list of tests, as from --gtest_list_tests, and none of them ran");
      } else if (Attribute(child, "name").empty()) {
        ReadNameless(child, outside);
      } else {
        KG_RETURN_IF_ERROR(Add(ReadCase(child, suite_name), seen));
      }
    }
    if (outside.status >= TestStatus::kDoubtful && outside.status != TestStatus::kExpectedFailure) {
      const std::string why = fmt::format("outside the tests of {}: {}", suite_name, outside.message);
      if (first == file_.results.size()) whole_run_.Worsen(outside.status, why);
      WorsenFrom(first, outside.status, why);
    }
    CheckCounts(suite, first, repeated_cases_ - earlier_repeats);
    return absl::OkStatus();
  }

  // GoogleTest writes one for a failure in a suite's set-up or tear-down, and pytest when it is interrupted.
  static void ReadNameless(pugi::xml_node test, TestResult& outside) {
    ReadOutcomeElements(test, outside);
    if (!test.attribute("name")) outside.Worsen(TestStatus::kDoubtful, "the run was interrupted");
  }

  TestResult ReadCase(pugi::xml_node test, const std::string& suite_name) {
    TestResult result{.is_test = true};
    ReadOutcome(test, result);

    const std::string name = Attribute(test, "name");
    const std::string family = test.attribute("classname") ? Attribute(test, "classname") : suite_name;
    const std::string written = family.empty() || family == name ? name : family + "." + name;
    result.name = WithoutDisabledMark(written);
    result.family = family.empty() ? result.name : WithoutDisabledMark(family);
    result.spelling = written;
    for (const char* attribute : {"type_param", "value_param"}) {
      if (test.attribute(attribute)) result.spelling += fmt::format(" ({})", Attribute(test, attribute));
    }
    if (result.spelling == result.name) result.spelling.clear();

    result.is_module = result.message.starts_with("collection ");
    // Nobody knows which tests are absent, so the others cannot stand for all.
    if (HidesOtherTests(test, result))
      whole_run_.Worsen(TestStatus::kDoubtful,
                        fmt::format("the run is not complete: {} had an error", written));
    return result;
  }

  absl::Status Add(TestResult result, StringMap<size_t>& seen) {
    text_bytes_ += result.name.size() + result.family.size() + result.spelling.size();
    KG_RETURN_IF_ERROR(CheckRowText(text_bytes_));
    const auto [entry, fresh] = seen.try_emplace(result.Shown(), file_.results.size());
    if (fresh) {
      file_.results.push_back(std::move(result));
      return absl::OkStatus();
    }
    ++repeated_cases_;
    TestResult& first = file_.results[entry->second];
    // pytest's plug-ins for retries write each failed attempt as a case that has no outcome.
    if (first.status == TestStatus::kPassed)
      first.Worsen(TestStatus::kRetried, "it stands in the file more than once, as after a failed attempt");
    if (first.status != TestStatus::kFailed) first.Worsen(result.status, result.message);
    return absl::OkStatus();
  }

  void CheckCounts(pugi::xml_node suite, size_t first, size_t repeats) {
    const std::span<const TestResult> cases = std::span(file_.results).subspan(first);
    const auto counts = [&](const char* what) { return suite.attribute(what).as_ullong() > 0; };
    const auto shown = [&](TestStatus least, TestStatus most = TestStatus::kError) -> size_t {
      return std::ranges::count_if(
          cases, [&](const TestResult& result) { return result.status >= least && result.status <= most; });
    };
    const auto doubt = [&](std::string_view what) {
      const std::string why = fmt::format("{} {}", Attribute(suite, "name"), what);
      if (cases.empty()) whole_run_.Worsen(TestStatus::kDoubtful, why);
      WorsenFrom(first, TestStatus::kDoubtful, why);
    };
    const bool counts_failures = counts("failures") || counts("errors");
    if (counts_failures && shown(TestStatus::kRetried) == 0)
      doubt("counts failures that none of its cases shows");
    if ((counts("skipped") || counts("disabled")) && shown(TestStatus::kSkipped) == 0)
      doubt("counts skips that none of its cases shows");

    if (Attribute(suite, "tests").empty() || CountsAssertions(suite)) return;
    const size_t counted = suite.attribute("tests").as_ullong();
    const size_t listed = cases.size() + repeats;
    const bool of_pytest = Attribute(suite, "name") == "pytest";
    const std::string gap = fmt::format("counts {}, but lists {}", Counted(counted, "test"), listed);
    // Under --setup-only, pytest lists tests that it neither ran nor counted. Others may leave out their
    // skips.
    if (counted + (of_pytest ? 0 : shown(TestStatus::kSkipped, TestStatus::kDisabled)) < cases.size())
      doubt(gap + ", as if they had not run");
    if (counted <= listed || (counts_failures && of_pytest)) return;
    if (file_.warnings.empty()) file_.warnings.push_back({std::string(file_name_), PlaceOf(suite), gap});
    // pytest counts subtests that it does not list.
    if (!of_pytest) doubt(gap);
  }

  std::string_view file_name_;
  std::string_view text_;
  ResultFile file_;
  TestResult whole_run_;  // what befell all tests of the file
  size_t repeated_cases_ = 0;
  size_t text_bytes_ = 0;
  bool of_google_test_ = false;
};

bool IsXml(std::string_view text) { return Trim(text).starts_with('<'); }

}  // namespace

extern const ResultFormat kJunitFormat = {
    .title = "JUnit XML",
    .ending = ".xml",
    .resembles = [](std::string_view text) { return IsXml(text) && Mentions(text, "<testsuite"); },
    .recognizes = [](const ResultText& input) { return IsXml(input.text); },
    .read = [](const ResultText& input) { return JunitReader(input.file, input.text).Read(); }};

}  // namespace kernelgraph::ontology
