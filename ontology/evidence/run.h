// One command that `kernelgraph run` watched: what its result files cannot say (see docs/runs.md).
#pragma once

#include <absl/time/time.h>

#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "kernels/environment.h"

namespace kernelgraph::ontology {

struct RunEnd {
  int exit_code = 0;  // 0 if a signal ended it
  int signal = 0;
  int cancelled_by = 0;  // the signal that asked it to stop, however it then ended
  bool sources_changed = false;
  // With which its runners say that a test failed.
  std::set<int> failure_exit_codes;
  // Flags and variables, as they were written: those that keep failures or tests out of the results, and
  // those that end the run at a failure.
  std::vector<std::string> hiding_flags;
  std::vector<std::string> stopping_flags;
  // Why results are known to be lacking; else empty.
  std::string incomplete;
  // A program that ran, and the source that it is older than; else empty.
  std::string outdated;
};

// Why a run's passes do not count. Both are empty for a run that ended well.
struct RunFlaw {
  std::string reason;
  bool lost_tests = false;  // some may be absent from its files, and nobody knows which
};

RunFlaw FlawOf(const RunEnd& end, bool has_failed_result);

struct Run {
  std::string name;  // empty unless the user gave one
  std::vector<std::string> command;
  // Those that choose tests, such as the number of a shard, and as PWD the folder if that is not the root.
  std::map<std::string, std::string> variables;
  std::string build;
  std::string host;
  std::string machine;
  // Those of the machine that are of the host's class, each with a back end and a driver.
  std::vector<kernels::Environment> devices;
  absl::Time started;
  absl::Time ended;
  RunEnd end;

  // Derived from its end and its results.
  RunFlaw flaw;
  bool has_results = false;
  std::string tests_digest;  // of their names, which a repeat shares and another shard does not

  // Its name, or else its command.
  std::string Title() const;
  // Whether the two were to run the same tests on the same host.
  bool IsSameTask(const Run& other) const;
  bool is_sound() const { return has_results && flaw.reason.empty(); }
};

struct FunctionLaunches {
  // With any template arguments, and with its parameters if it is one of several overloads.
  std::string function;
  std::string backend;
  std::string device;
  uint64_t count = 0;
  std::string name;  // by which its source defines it; only set when it is read
};

struct Launches {
  std::span<const FunctionLaunches> Of(std::string_view name) const;

  std::vector<FunctionLaunches> functions;  // sorted by name, once they are read
  // The back ends of which every launch would have been seen, and why that is not so for the others.
  std::set<std::string> observed;
  std::map<std::string, std::string> unobserved;
};

}  // namespace kernelgraph::ontology
