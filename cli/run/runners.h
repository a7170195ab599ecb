// The table of test runners and benchmark libraries: how each is asked for its results, how it reports a
// failed test, and which of its flags keep something out of them.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/run/calls.h"

namespace kernelgraph::cli {

enum class FlagEffect : uint8_t {
  kOwnOutput,   // the user has the results written to a path of their own
  kHides,       // failures or tests stay out of the results
  kOverwrites,  // each round's results replace the last, unless they go to an inbox
  kStops,       // the first failures end the run
  kOnlyTimes,   // no test is run but benchmarks
};

struct RunnerFlag {
  FlagEffect effect;
  // Shell patterns. A variable counts as a flag, since `NAME=value` has the same form as `--name=value`.
  std::vector<std::string> names;
  bool takes_next_word = false;       // as its value, if it has no `=`
  std::vector<std::string> harmless;  // patterns of values
};

struct Runner {
  std::string_view name;  // its files are named after it
  std::string_view ending;
  // Its flags are the words after one of these. Without any, they are its own wherever they stand.
  std::vector<std::string> programs;
  std::string_view mark;  // part of a mangled name that its programs have, if they are compiled
  bool is_benchmark = false;
  int failure_exit_code = 0;  // 0 if a failure does not show in it

  // It is asked by this variable, whose value is the prefix and the path of an inbox; or by this flag, with
  // the path of a file. With neither, our pytest plugin asks it.
  std::string_view variable;
  std::string_view prefix;
  bool variable_holds_flags = false;  // so the user's own stay, after ours
  std::string_view flag;
  // What the documents in its inbox start and end with.
  std::string_view start;
  std::string_view end;

  std::vector<RunnerFlag> flags;
};

std::span<const Runner> Runners();

struct FlagUse {
  std::string written;  // with its value
  std::string value;
};

// The place of the runner's program among the words, or their number.
size_t FindProgram(const Runner& runner, const Call& call);

std::vector<FlagUse> FindFlags(const Runner& runner, FlagEffect effect, std::span<const Call> calls);

}  // namespace kernelgraph::cli
