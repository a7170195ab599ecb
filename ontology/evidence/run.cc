#include "ontology/evidence/run.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "base/quoting.h"
#include "base/strings.h"

namespace kernelgraph::ontology {
namespace {

std::string SignalName(int signal) {
  const char* const name = sigabbrev_np(signal);
  return name == nullptr ? fmt::format("signal {}", signal) : fmt::format("SIG{}", name);
}

// Empty if it ran all its tests, as far as can be told.
std::string WhyCutShort(const RunEnd& end, bool has_failed_result) {
  if (!end.outdated.empty()) return fmt::format("used {} and has to be built again", end.outdated);
  if (end.cancelled_by != 0) return "was cancelled by " + SignalName(end.cancelled_by);
  if (end.signal != 0) return "was ended by " + SignalName(end.signal);
  if (has_failed_result && !end.stopping_flags.empty())
    return "stopped early at a failure, under " + ListOf(end.stopping_flags);
  if (end.exit_code != 0 && !(has_failed_result && end.failure_exit_codes.contains(end.exit_code)))
    return fmt::format("exited with {}, which no failed test explains", end.exit_code);
  return end.incomplete.empty() ? "" : "is not complete: " + end.incomplete;
}

}  // namespace

RunFlaw FlawOf(const RunEnd& end, bool has_failed_result) {
  const std::string cut_short = WhyCutShort(end, has_failed_result);
  std::vector<std::string> reasons;
  if (!cut_short.empty()) reasons.push_back(cut_short);
  if (end.sources_changed) reasons.emplace_back("had its sources changed meanwhile");
  if (!end.hiding_flags.empty())
    reasons.push_back(fmt::format("had {}, which can hide a failure", ListOf(end.hiding_flags)));
  return {Join(reasons, ", and "), !cut_short.empty()};
}

std::span<const FunctionLaunches> Launches::Of(std::string_view name) const {
  const auto [first, last] = std::ranges::equal_range(functions, name, {}, &FunctionLaunches::name);
  return {first, last};
}

std::string Run::Title() const {
  if (!name.empty()) return name;
  std::vector<std::string> words(command.size());
  std::ranges::transform(command, words.begin(), ShellWord);
  return Join(words, " ");
}

bool Run::IsSameTask(const Run& other) const {
  // Shards may share a name, and a command that has one may change from build to build.
  return host == other.host && name == other.name && variables == other.variables &&
         (command == other.command || (!name.empty() && build != other.build));
}

}  // namespace kernelgraph::ontology
