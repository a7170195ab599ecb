// Asks whichever runners a command starts for their results, and gathers those afterwards.
#pragma once

#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/run/inbox.h"
#include "cli/run/runners.h"
#include "cli/run/unfinished_mark.h"
#include "cli/run/variables.h"
#include "cli/run/written_files.h"
#include "ontology/evidence/run.h"

namespace kernelgraph::cli {

class ResultCollector {
 public:
  // `folder` is new and empty. `patterns` name further result files, as for WrittenFiles.
  static absl::StatusOr<ResultCollector> Create(Call command, Variables variables,
                                                const std::filesystem::path& folder,
                                                std::vector<std::string> patterns);

  // What to run, and with which environment.
  const Call& command() const { return command_; }
  const Variables& variables() const { return variables_; }
  // Whether it is known to run nothing but benchmarks.
  bool OnlyTimes() const;

  // Has to be called now and then while the command runs.
  void Drain();
  // A descriptor that is readable when Drain() should not wait, or -1.
  int urgent() const { return unfinished_mark_ == nullptr ? -1 : unfinished_mark_->descriptor(); }
  // The files, by plain names. It tells `end` what is known of the runners and their flags.
  std::map<std::string, std::string> Collect(ontology::RunEnd& end);

 private:
  class Gathered;

  ResultCollector() = default;

  absl::Status Ask(const Runner& runner);
  absl::Status AddPytestPlugin();
  void NoteRunningCalls();
  std::vector<std::string> OwnOutputsOf(const Runner& runner) const;
  // Whether there are any, and none says that its session stopped early.
  bool ReadPytestNotes(ontology::RunEnd& end);
  // How many of the files that were asked for it wrote.
  int64_t GatherFrom(const Runner& runner, Gathered& gathered);
  // Whether more GoogleTest programs began than ended, leaving out those that CTest has reported as such.
  // They wrote `written` of the files.
  bool HasUnfinishedProgram(const std::map<std::string, std::string>& files, int64_t written);

  Call command_;
  Variables variables_;
  std::filesystem::path folder_;
  std::vector<Call> calls_;                 // with the variables and settings that stand for flags
  std::vector<std::string> running_flags_;  // those that processes were seen with
  absl::Time next_look_;
  std::map<std::string_view, std::unique_ptr<Inbox>> inboxes_;
  std::map<std::string_view, WrittenFiles> own_outputs_;
  std::optional<WrittenFiles> others_;
  std::unique_ptr<UnfinishedMark> unfinished_mark_;  // may be null
};

}  // namespace kernelgraph::cli
