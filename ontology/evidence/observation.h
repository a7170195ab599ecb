// One row of evidence, whatever format its file had. Every reader produces these.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "kernels/environment.h"
#include "ontology/evidence/test_result.h"

namespace kernelgraph::ontology {

using kernels::Environment;

// `driver "570" is now "580"`, for the first part that differs.
std::string DescribeChange(const Environment& before, const Environment& now);

// The fields that neighbouring rows usually share.
struct Origin {
  std::string host;
  std::string cc;
  std::string sha;  // in lower case
  std::string ptxas_version;
  std::string authoring;
  Environment environment;
  std::string machine;
  std::string device_index;

  bool operator==(const Origin&) const = default;
};

// What a row says of one check, beside its numbers.
struct Remarks {
  bool producer_failed = false;
  // A number was there, but of the wrong type: many JSON writers turn NaN into null.
  bool unreadable = false;

  bool operator==(const Remarks&) const = default;
};

// The fields that most rows lack.
struct ObservationDetail {
  std::set<std::string> entries;
  std::string case_name;  // from `case` and `shape`
  std::string revision;
  std::string baseline_revision;  // of the source that it was timed against, if that was an earlier one
  std::optional<std::vector<std::string>> findings;
  std::string first_finding;           // its message, case and replay command
  std::vector<std::string> sanitized;  // the tools under which a probe ran clean
  std::vector<std::string> launched;   // by a Python probe, as FILE::NAME from the folder of its manifest
  std::string why_unsanitized;
  bool lacks_sanitizer = false;
  std::optional<double> ratio_low;  // the confidence interval of time over baseline
  std::optional<double> ratio_high;
  Remarks parity;
  Remarks timing;
  bool tree_dirty = false;
  bool gpu_shared = false;
  bool registers_unreadable = false;

  // Whether a finding is against the kernel: `vacuous` and `untried` are only against its probe.
  bool HasFault() const;

  bool operator==(const ObservationDetail&) const = default;
};

inline const ObservationDetail kNoDetail;

// What a later run of a case can make up for. No run makes up for a wrong result.
enum class RerunRule : uint8_t {
  // Of numbers, which are set against their limits: any pass settles a doubt.
  kAnyPassSettles,
  // Of a test's word: a skip or a doubt is settled only by a file that has nothing against the case.
  kCleanRunSettles,
};

struct Observation {
  std::string name;  // of the kernel, or of the test or benchmark
  std::optional<double> cos;
  std::optional<double> maxdiff;
  std::optional<double> time_us;
  std::optional<double> baseline_us;
  std::optional<uint32_t> registers;
  const Origin* origin = nullptr;  // owned by the row's file
  std::shared_ptr<const ObservationDetail> rare;
  std::shared_ptr<const TestResult> test;  // null unless it is a test or a benchmark
  RerunRule rerun_rule = RerunRule::kAnyPassSettles;

  const ObservationDetail& detail() const { return rare == nullptr ? kNoDetail : *rare; }
  // "n=3", or a test's name with its parameters; empty if it has none.
  const std::string& case_name() const { return test == nullptr ? detail().case_name : test->Shown(); }
  // What it is filed under if no kernel takes it.
  const std::string& family() const { return test == nullptr ? name : test->family; }

  // Whether it says anything at all of the check, good or bad.
  bool SpeaksToParity() const;
  bool SpeaksToTiming() const;
};

}  // namespace kernelgraph::ontology
