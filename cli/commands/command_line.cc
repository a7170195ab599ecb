
#include <csignal>

#include "base/status.h"
#include "base/token_text.h"
#include "cli/commands/commands.h"
#include "cli/reports/terminal.h"

namespace kernelgraph::cli {
namespace {

// Before the parser, whose errors quote arguments.
absl::Status CheckNoMisplacedSecrets(const std::vector<std::string_view>& arguments) {
  std::string_view before;
  bool is_ours = true;  // and not the command's that `run` starts
  for (const std::string_view argument : arguments) {
    if (ContainsSecret(argument)) {
      return InvalidArgument(
          "an argument holds a token, which others on this machine can see; use --token-file FILE or "
          "KERNELGRAPH_TOKEN");
    }
    const std::string_view value =
        argument.starts_with("--data=") ? argument.substr(argument.find('=') + 1) : argument;
    is_ours = is_ours && !(argument == "--" && arguments[1] == "run");
    if (is_ours && (value.starts_with("postgres://") || value.starts_with("postgresql://")) &&
        before != "--database")
      return InvalidArgument("the URL of a database goes after --database");
    before = argument;
  }
  return absl::OkStatus();
}

}  // namespace

int RunCommandLine(int count, const char* const* arguments) {
  // A file that may not grow is then an error like a full disk, and does not end the process.
  std::signal(SIGXFSZ, SIG_IGN);

  Parser parser(
      "kernelgraph", KERNELGRAPH_VERSION,
      "Is every GPU kernel in this build proven right, and fast enough, on every host it ships to?\n\n"
      "To start, in your repository:\n"
      "  kernelgraph init              writes kernelgraph.yaml\n"
      "  kernelgraph run -- COMMAND    runs your tests, and notes which kernels they launch\n"
      "  kernelgraph gate .            gives the verdict\n",
      "Exit codes: 0 proven or done, 1 something failed, 2 nothing failed but something is unproven,\n"
      "3 bad input or usage, 4 could not run.");
  // In the order of the help.
  for (const auto add :
       {AddInit,     AddRun,     AddGate,    AddProbe,      AddDoctor, AddStatus,   AddWhy,
        AddCoverage, AddDiff,    AddBisect,  AddQuery,      AddExport, AddValidate, AddRevision,
        AddIngest,   AddRetract, AddPrune,   AddServe,      AddToken,  AddWorker,   AddJobs,
        AddHosts,    AddBackup,  AddRestore, AddCompletion, AddSchema})
    add(parser.program());

  const absl::Status no_secrets = CheckNoMisplacedSecrets({arguments, arguments + count});
  Outcome outcome = no_secrets.ok() ? parser.Run(count, arguments) : no_secrets;
  if (const absl::Status flushed = FlushOutput(); !flushed.ok()) outcome = flushed;
  if (outcome.ok()) return static_cast<int>(*outcome);
  PrintError(MessageOf(outcome.status()));
  return static_cast<int>(ExitCodeOf(outcome.status()));
}

}  // namespace kernelgraph::cli
