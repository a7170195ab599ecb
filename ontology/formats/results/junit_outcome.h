// How one element of JUnit XML says that a test ended. Each runner has its own way to write that none ran.
//
// A test fails if its suite's set-up did, or if CTest could not start it. It is in doubt if it stands twice
// in one suite, which is how pytest's plug-ins write a retry, or if its suite's counts differ from what it
// lists, as after `pytest --setup-only`. A suite named `pytest` may count more, for subtests, and Catch2 and
// doctest count assertions.
//
// It counts as skipped if GoogleTest's global set-up was, or if CTest passed it though its output shows that
// no test passed. CTest keeps only 1 KiB of output; if that part has only skips, the test is in doubt. A skip
// is made good by a pass with the same parameters in another run of the build. cargo nextest lists ignored
// tests only from 0.9.143, with `junit.report-skipped = "ignored"`.
#pragma once

#include <pugixml.hpp>
#include <string>

#include "ontology/evidence/test_result.h"

namespace kernelgraph::ontology {

inline std::string Attribute(pugi::xml_node node, const char* name) {
  return OneLine(node.attribute(name).value());
}

// From the <failure>, <error> and <skipped> in a case, or right in a suite.
void ReadOutcomeElements(pugi::xml_node node, TestResult& result);

// From those, and all else that a <testcase> has.
void ReadOutcome(pugi::xml_node test, TestResult& result);

// Whether the case stands for a fault that kept unknown tests from running, and from being listed.
bool HidesOtherTests(pugi::xml_node test, const TestResult& result);

}  // namespace kernelgraph::ontology
