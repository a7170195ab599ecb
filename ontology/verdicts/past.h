// What earlier builds hold a build to: the tests and benchmarks that they had, their times, and their probes.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "ontology/declarations/declarations.h"
#include "ontology/verdicts/cases.h"
#include "ontology/verdicts/removals.h"
#include "ontology/verdicts/time_ratio.h"

namespace kernelgraph::ontology {

struct PastTime {
  std::string build;
  std::vector<TimedRun> runs;
  // The keys of the `accepted_slowdowns` that existed then; may be null.
  std::shared_ptr<const StringSet> accepted;
};

// Of one case on one model of device.
struct PastTimes {
  PastTime last;
  // The time that small slowdowns add up against. Absent for a baseline that was named.
  std::optional<PastTime> anchor;
  std::vector<TimedRun> peers;  // see CompareRuns()
};

struct PastCase {
  // `time` has the build and its accepted slowdowns. The case's own runs are taken for both times.
  static PastCase Of(const Case& each, const PastTime& time, RunTallies& tallies);

  // For a receipt's time: the name by which its row calls its kernel. Else empty.
  std::string row_name;
  TestResult result;  // of the reading that decided it
  std::string build;  // one that had it
  std::set<std::string> devices;
  std::map<std::string, PastTimes> times;  // by device
  std::shared_ptr<const RunTally> runs;    // behind it when it was last seen; null if they are not known
  bool is_excused = false;                 // it is asked for no more, and kept only for its times

  // The same under its new name.
  PastCase WithRenames(const Renames& renames) const;
};

// Sorted by name.
using PastCases = std::vector<std::shared_ptr<const PastCase>>;

struct TimeComparison : RunComparison {
  double limit = 0;
  const PastTime* against = nullptr;
  bool is_against_anchor = false;
  bool needs_acceptance = false;  // it passes only by an entry of `accepted_slowdowns`
};

// The worse of the comparisons with the last time and with the anchor.
TimeComparison CompareWithPast(std::span<const TimedRun> runs, const PastTimes& past, const Kernel& kernel,
                               const TestResult& result);

// The older source that a probe without a baseline of its own is timed against.
struct FormerSelf {
  std::string build;
  std::shared_ptr<const Kernel> kernel;
  // By case: how many times its anchor's time it is sure to take.
  std::map<std::string, double> drift;
  std::shared_ptr<const StringSet> accepted;  // the keys of its `accepted_slowdowns`
  std::string set;                            // on main, the digest of the declarations that it is of

  static std::shared_ptr<const StringSet> AcceptedBy(const Kernel& kernel);

  // The kernel's ratio, or that of an accepted slowdown that is new since.
  double LimitFor(const Kernel& now) const;
};

// The drift of a source that was timed against its former self, in these cases.
std::map<std::string, double> DriftOf(std::span<const Case> timed, const FormerSelf& former);

TestResult Renamed(const Renames& renames, const TestResult& result);

}  // namespace kernelgraph::ontology
