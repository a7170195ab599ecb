#include "cli/run/result_collector.h"

#include <absl/strings/ascii.h>
#include <absl/time/clock.h>

#include <algorithm>

#include "base/digest.h"
#include "base/files.h"
#include "base/proc_files.h"
#include "base/quoting.h"
#include "base/status.h"
#include "base/string_map.h"
#include "base/strings.h"
#include "cli/run/ctest_calls.h"
#include "kernels/python/installation.h"
#include "ontology/declarations/result_rules.h"
#include "ontology/formats/results/reader.h"
#include "ontology/formats/run_record.h"

namespace kernelgraph::cli {

namespace {

const Runner& RunnerNamed(std::string_view name) {
  return *std::ranges::find(Runners(), name, &Runner::name);
}

void AddFlagsOfPreset(Call& call, const std::filesystem::path& folder) {
  if (FindProgram(RunnerNamed("ctest"), call) < call.size())
    std::ranges::move(FlagsOfPreset(call, folder), std::back_inserter(call));
}

// The command's calls, with the flags of CTest's presets, and with variables as calls of their own.
std::vector<Call> CallsWithSettings(const Call& command, const Variables& variables) {
  std::vector<Call> calls = CallsOf(command);
  for (Call& call : calls) AddFlagsOfPreset(call, "");
  for (std::string& assignment : Assignments(variables)) calls.push_back({std::move(assignment)});
  const std::string options = fmt::format("{}=", RunnerNamed("pytest").variable);
  for (const Call& call : std::vector(calls)) {
    for (const std::string& word : call) {
      if (word.starts_with(options))
        std::ranges::move(CallsInScript("pytest " + word.substr(options.size())), std::back_inserter(calls));
    }
  }
  return calls;
}

bool HasWord(std::span<const Call> calls, const std::function<bool(const std::string&)>& fits) {
  return std::ranges::any_of(calls, [&](const Call& call) { return std::ranges::any_of(call, fits); });
}

// Benchmarks that run side by side measure each other, and would write into each other's documents.
bool RunsInParallel(std::span<const Call> calls, const Variables& variables) {
  return std::ranges::any_of(calls, [&](const Call& call) {
    const auto arguments = std::span(call).subspan(FindProgram(RunnerNamed("ctest"), call));
    return std::ranges::any_of(arguments, [&](const std::string& word) {
      return (word.starts_with("-j") && word != "-j1") || word.starts_with("--parallel") ||
             variables.contains("CTEST_PARALLEL_LEVEL");
    });
  });
}

// Programs that run the rest of their arguments on this machine.
bool IsLauncher(const std::string& word) {
  static const StringSet launchers = {"env",    "ionice", "nice",    "nohup",   "numactl",
                                      "stdbuf", "time",   "taskset", "timeout", "xvfb-run"};
  return launchers.contains(word.substr(word.rfind('/') + 1));
}

// As from --gtest_list_tests, by which CMake discovers tests.
bool IsListOfTests(std::string_view document) {
  const std::string_view root = document.substr(0, document.find('>', document.find("<testsuites")));
  return ontology::Mentions(root, R"(name="AllTests")") && !ontology::Mentions(root, "failures=");
}

void AddOnce(const std::vector<FlagUse>& uses, std::vector<std::string>& flags) {
  for (const FlagUse& use : uses) {
    if (std::ranges::count(flags, use.written) == 0) flags.push_back(use.written);
  }
}

}  // namespace

class ResultCollector::Gathered {
 public:
  explicit Gathered(ontology::RunEnd& end) : end_(end) {}

  void Lack(const std::string& name, std::string_view why) {
    if (end_.incomplete.empty()) end_.incomplete = fmt::format("{} {}", name, why);
  }

  // The same bytes may come by two ways.
  void Add(std::string name, std::string bytes) {
    // The record has to fit too.
    constexpr size_t kMaxBytes = ontology::kMaxDocumentBytes - (size_t{16} << 20);
    if (IsListOfTests(bytes) || !digests_.insert(Sha256(bytes)).second) return;
    if (bytes_ + bytes.size() > kMaxBytes)
      return Lack(name,
                  fmt::format("is past the {} that a run's files may have", Counted(kMaxBytes, "byte")));
    bytes_ += bytes.size();
    // A name that every file system and store of artifacts takes.
    std::ranges::replace_if(
        name, [](char letter) { return !absl::ascii_isalnum(letter) && letter != '.' && letter != '-'; },
        '_');
    constexpr size_t kLongestName = 100;
    name.erase(0, name.size() - std::min(name.size(), kLongestName));
    files_.emplace(fmt::format("{}-{}", digests_.size(), name), std::move(bytes));
  }

  void AddFile(const std::string& name, const std::filesystem::path& path) {
    absl::StatusOr<std::string> bytes = ReadFile(path, ontology::kMaxDocumentBytes);
    bytes.ok() ? Add(name, *std::move(bytes)) : Lack(path.string(), MessageOf(bytes.status()));
  }

  // Gives how many there are.
  int64_t AddWritten(const WrittenFiles& written) {
    const std::vector<WrittenFiles::File> found = written.Find();
    for (const auto& [path, is_older] : found)
      is_older ? Lack(path.string(), "was written before the run") : AddFile(path.filename(), path);
    return std::ssize(found);
  }

  const std::map<std::string, std::string>& files() const { return files_; }
  std::map<std::string, std::string> TakeFiles() && { return std::move(files_); }

 private:
  ontology::RunEnd& end_;
  std::map<std::string, std::string> files_;
  StringSet digests_;
  size_t bytes_ = 0;
};

absl::StatusOr<ResultCollector> ResultCollector::Create(Call command, Variables variables,
                                                        const std::filesystem::path& folder,
                                                        std::vector<std::string> patterns) {
  ResultCollector collector;
  collector.calls_ = CallsWithSettings(command, variables);
  const size_t words = command.size();
  collector.command_ = std::move(command);
  collector.variables_ = std::move(variables);
  collector.folder_ = folder;
  collector.others_.emplace(std::move(patterns));
  for (const Runner& runner : Runners()) KG_RETURN_IF_ERROR(collector.Ask(runner));
  KG_RETURN_IF_ERROR(collector.AddPytestPlugin());
  // Two programs that end at once complain that the mark is gone, which a parallel CTest may take for a
  // failure. It reports their crashes itself, if it could be asked.
  const bool ctest_reports =
      collector.command_.size() > words || !collector.OwnOutputsOf(RunnerNamed("ctest")).empty();
  const std::filesystem::path mark = folder / "unfinished";
  if (!(ctest_reports && RunsInParallel(collector.calls_, collector.variables_)) &&
      collector.variables_.emplace("TEST_PREMATURE_EXIT_FILE", mark).second) {
    KG_ASSIGN_OR_RETURN(collector.unfinished_mark_, UnfinishedMark::Create(mark));
  }
  return collector;
}

std::vector<std::string> ResultCollector::OwnOutputsOf(const Runner& runner) const {
  std::vector<std::string> patterns;
  for (const Call& call : calls_) {
    for (const FlagUse& use : FindFlags(runner, FlagEffect::kOwnOutput, {&call, 1})) {
      std::string path = use.value == "xml" ? "test_detail.xml" : use.value;
      if (path.starts_with(runner.prefix)) path.erase(0, runner.prefix.size());
      if (path.empty()) continue;
      patterns.push_back(ontology::EscapeGlob(path));
      if (const std::filesystem::path folder = ValueOfFlag(call, "--test-dir"); !folder.empty())
        patterns.push_back(ontology::EscapeGlob((folder / path).native()));
    }
  }
  return patterns;
}

absl::Status ResultCollector::Ask(const Runner& runner) {
  own_outputs_.emplace(runner.name, WrittenFiles(OwnOutputsOf(runner)));
  const std::string path = folder_ / runner.name;
  if (const size_t at = FindProgram(runner, command_); !runner.flag.empty() && at < command_.size()) {
    if ((at == 0 || IsLauncher(command_.front())) && OwnOutputsOf(runner).empty()) {
      command_.insert(command_.begin() + static_cast<ptrdiff_t>(at) + 1,
                      {std::string(runner.flag), fmt::format("{}-0{}", path, runner.ending)});
    }
  }
  if (runner.variable.empty() || (runner.is_benchmark && RunsInParallel(calls_, variables_)))
    return absl::OkStatus();
  const std::string name(runner.variable);
  std::string request = fmt::format("{}{}", runner.prefix, path);
  if (runner.variable_holds_flags) {
    // Without that plugin of its own, pytest would refuse the flag.
    if (HasWord(calls_, [](const std::string& word) { return word.ends_with("no:junitxml"); }))
      return absl::OkStatus();
    request = ShellWord(request) + ' ' + variables_[name];
  } else {
    const Call assignments = Assignments(variables_);
    const std::vector<FlagUse> own = FindFlags(runner, FlagEffect::kOwnOutput, {&assignments, 1});
    if (std::ranges::any_of(own, [](const FlagUse& use) { return !use.value.empty(); }))
      return absl::OkStatus();
  }
  KG_ASSIGN_OR_RETURN(inboxes_[runner.name], Inbox::Create(path));
  variables_[name] = std::move(request);
  return absl::OkStatus();
}

// As an installed package with an entry point. A pytest that is started with another PYTHONPATH does not see
// it, where `-p` would make that one fail.
absl::Status ResultCollector::AddPytestPlugin() {
  const std::filesystem::path packages = folder_ / "python";
  const std::filesystem::path about = packages / "kernelgraph_run-1.dist-info";
  KG_RETURN_IF_ERROR(MakeFolder(about));
  KG_RETURN_IF_ERROR(kernels::WriteRuntime(packages));
  KG_RETURN_IF_ERROR(
      ReplaceFile(about / "METADATA", "Metadata-Version: 2.1\nName: kernelgraph-run\nVersion: 1\n"));
  KG_RETURN_IF_ERROR(
      ReplaceFile(about / "entry_points.txt", "[pytest11]\nkernelgraph = kernelgraph_runtime.plugin\n"));
  std::string& path = variables_["PYTHONPATH"];
  path += (path.empty() ? "" : ":") + packages.native();
  variables_["KERNELGRAPH_RESULTS"] = folder_;
  return absl::OkStatus();
}

bool ResultCollector::OnlyTimes() const {
  const auto is_started = [&](const Runner& runner) {
    if (runner.mark.empty())
      return std::ranges::any_of(calls_,
                                 [&](const Call& call) { return FindProgram(runner, call) < call.size(); });
    return HasWord(calls_, [&](const std::string& word) { return IsProgramWith(word, runner.mark); });
  };
  const auto only_times = [&](const Runner& runner) {
    return !FindFlags(runner, FlagEffect::kOnlyTimes, calls_).empty() ||
           (runner.is_benchmark && is_started(runner));
  };
  const auto runs_tests = [&](const Runner& runner) {
    return runner.failure_exit_code != 0 && is_started(runner) &&
           (runner.name != "pytest" || !only_times(RunnerNamed("timings")));
  };
  return std::ranges::any_of(Runners(), only_times) && std::ranges::none_of(Runners(), runs_tests);
}

// A Makefile or a Python script may pass flags that cannot be read off the command.
void ResultCollector::NoteRunningCalls() {
  if (absl::Now() < next_look_) return;
  next_look_ = absl::Now() + absl::Milliseconds(100);
  for (const std::filesystem::path& process : FoldersOfDescendants()) {
    Call call = WordsOfProcFile(process / "cmdline");
    // CTest changes to its build folder, but keeps the variable that its shell has set.
    std::filesystem::path folder;
    for (std::string& assignment : WordsOfProcFile(process / "environ")) {
      const std::string name = assignment.substr(0, assignment.find('='));
      if (name == "PWD") folder = assignment.substr(std::min(assignment.size(), name.size() + 1));
      const std::string* given = FindOrNull(variables_, name);
      if (given == nullptr || assignment != name + '=' + *given) call.push_back(std::move(assignment));
    }
    AddFlagsOfPreset(call, folder);
    const size_t known = running_flags_.size();
    for (const Runner& runner : Runners()) {
      // pytest tells its own flags, and one that a test starts is not the run's.
      if (runner.name == "pytest") continue;
      for (const FlagEffect effect : {FlagEffect::kHides, FlagEffect::kOverwrites, FlagEffect::kStops})
        AddOnce(FindFlags(runner, effect, {&call, 1}), running_flags_);
    }
    if (running_flags_.size() > known) calls_.push_back(std::move(call));
  }
}

void ResultCollector::Drain() {
  for (const auto& [name, inbox] : inboxes_) inbox->Drain();
  NoteRunningCalls();
  if (unfinished_mark_ != nullptr) unfinished_mark_->Drain();
}

bool ResultCollector::HasUnfinishedProgram(const std::map<std::string, std::string>& files, int64_t written) {
  if (unfinished_mark_ == nullptr) return false;
  unfinished_mark_->Drain();
  // Two that end at once remove only one mark, but each has written its results.
  int64_t unfinished = unfinished_mark_->begun() - std::max(unfinished_mark_->ended(), written);
  for (const auto& [name, bytes] : files) {
    if (unfinished <= 0 || !name.ends_with("-ctest.xml")) continue;
    unfinished -= std::ranges::count_if(
        ontology::ReadResults(name, bytes).value_or(ontology::ResultFile()).results,
        [](const ontology::TestResult& test) { return test.status != ontology::TestStatus::kPassed; });
  }
  return unfinished > 0;
}

bool ResultCollector::ReadPytestNotes(ontology::RunEnd& end) {
  const std::vector<std::string> notes = ExpandPattern(ontology::EscapeGlob(folder_.native()) + "/*.note");
  for (const std::string& path : notes) {
    const auto json = JsonDocument::Parse(path, ReadFile(path, ontology::kMaxDocumentBytes).value_or(""));
    const JsonValue* arguments = json.ok() ? (*json)->root().Get("arguments") : nullptr;
    if (end.incomplete.empty())
      end.incomplete =
          arguments == nullptr ? "pytest's note is cut off" : ontology::TextOf(&(*json)->root(), "stopped");
    if (arguments == nullptr) continue;
    Call& call = calls_.emplace_back(Call{"pytest"});
    for (const JsonValue& argument : *arguments) call.emplace_back(argument.text());
  }
  return !notes.empty() && end.incomplete.empty();
}

int64_t ResultCollector::GatherFrom(const Runner& runner, Gathered& gathered) {
  const std::string name = fmt::format("{}{}", runner.name, runner.ending);
  const std::vector<std::string> paths = ExpandPattern(
      fmt::format("{}-*{}", ontology::EscapeGlob((folder_ / runner.name).native()), runner.ending));
  for (const std::string& path : paths) gathered.AddFile(name, path);
  const std::unique_ptr<Inbox>* inbox = FindOrNull(inboxes_, runner.name);
  if (inbox == nullptr) return std::ssize(paths);
  absl::StatusOr<std::vector<std::string>> documents = (*inbox)->Documents(runner.start, runner.end);
  if (!documents.ok()) {
    gathered.Lack(name, MessageOf(documents.status()));
    return std::ssize(paths) + 1;
  }
  for (std::string& document : *documents) gathered.Add(name, std::move(document));
  return std::ssize(paths) + std::ssize(*documents);
}

std::map<std::string, std::string> ResultCollector::Collect(ontology::RunEnd& end) {
  const bool pytest_ran_all = ReadPytestNotes(end);
  Gathered gathered(end);
  const Runner& googletest = RunnerNamed("googletest");
  int64_t of_googletest = 0;
  for (const Runner& runner : Runners()) {
    const int64_t answers = GatherFrom(runner, gathered);
    const int64_t written = answers + gathered.AddWritten(own_outputs_.at(runner.name));
    if (&runner == &googletest) of_googletest = written;
    if (written > 0 && runner.failure_exit_code != 0) end.failure_exit_codes.insert(runner.failure_exit_code);
    AddOnce(FindFlags(runner, FlagEffect::kHides, calls_), end.hiding_flags);
    if (answers == 0 || !OwnOutputsOf(runner).empty())
      AddOnce(FindFlags(runner, FlagEffect::kOverwrites, calls_), end.hiding_flags);
    if (runner.name != "pytest" || !pytest_ran_all)
      AddOnce(FindFlags(runner, FlagEffect::kStops, calls_), end.stopping_flags);
  }
  // Nearly every other runner fails with 1.
  const int64_t others = gathered.AddWritten(*others_);
  if (others > 0) end.failure_exit_codes.insert(1);
  // The path of its own output may have a variable in it, and so be found only by --results.
  if (!OwnOutputsOf(googletest).empty()) of_googletest = std::max(of_googletest, others);
  if (HasUnfinishedProgram(gathered.files(), of_googletest))
    gathered.Lack("GoogleTest", "did not reach its end");
  return std::move(gathered).TakeFiles();
}

}  // namespace kernelgraph::cli
