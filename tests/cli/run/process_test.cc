#include "cli/run/process.h"

#include <absl/time/clock.h>
#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/files.h"
#include "base/scratch.h"
#include "cli/run/secrets.h"
#include "cli/run/variables.h"
#include "support/status_matchers.h"

namespace kernelgraph::cli {
namespace {

// Starts a daemon in a session of its own, which ignores SIGTERM, and waits until that has written its id.
constexpr std::string_view kStartDaemon =
    R"((setsid sh -c 'trap "" TERM; echo $$ > "$0.new"; mv "$0.new" "$0"; exec sleep 600' "$DAEMON" &);)"
    R"(until [ -e "$DAEMON" ]; do sleep 0.01; done;)";

class Process : public testing::Test {
 protected:
  ProcessOptions Shell(std::string_view script) const {
    Variables variables = VariablesOfThisProcess();
    variables["DAEMON"] = daemon_file_;
    variables["RUN"] = std::to_string(getpid());
    return {.command = {"sh", "-c", std::string(script)},
            .environment = Assignments(variables),
            .patience = absl::Milliseconds(50),
            .patience_with_leftovers = absl::Milliseconds(20)};
  }
  bool DaemonLives() const { return kill(std::stoi(Unwrap(ReadFile(daemon_file_, 100))), 0) == 0; }

  ScratchFolder scratch_ = Unwrap(ScratchFolder::Create());
  std::filesystem::path daemon_file_ = scratch_.path() / "daemon";
};

TEST_F(Process, EndsAsAShellWouldSay) {
  EXPECT_EQ(Unwrap(RunProcess(Shell("exit 7"))).AsShellCode(), 7);
  const ProcessEnd killed = Unwrap(RunProcess(Shell("kill -KILL $$")));
  EXPECT_EQ(killed.signal, SIGKILL);
  EXPECT_EQ(killed.AsShellCode(), 137);
  EXPECT_EQ(Unwrap(RunProcess({.command = {"no-such-program-anywhere"}})).AsShellCode(), 127);
  EXPECT_EQ(Unwrap(RunProcess({.command = {"/dev/null"}})).AsShellCode(), 126);
  EXPECT_EQ(Unwrap(RunProcess(Shell("exit 127"))).start_error, 0);
}

TEST_F(Process, EndsADaemonThatTheCommandLeaves) {
  const ProcessEnd end = Unwrap(RunProcess(Shell(kStartDaemon)));
  EXPECT_EQ(end.AsShellCode(), 0);
  EXPECT_EQ(end.leftovers, 1);
  EXPECT_FALSE(DaemonLives());
}

TEST_F(Process, PassesASignalOnAndRemembersIt) {
  ProcessOptions options = Shell("trap 'exit 0' TERM; kill -TERM $RUN; while :; do sleep 0.01; done");
  options.patience = absl::Minutes(1);
  const ProcessEnd end = Unwrap(RunProcess(options));
  EXPECT_EQ(end.AsShellCode(), 0);
  EXPECT_EQ(end.cancelled_by, SIGTERM);
}

TEST_F(Process, KillsACommandThatIgnoresItsCancelling) {
  EXPECT_EQ(Unwrap(RunProcess(Shell("trap '' TERM; kill -TERM $RUN; exec sleep 600"))).signal, SIGKILL);
}

TEST_F(Process, SurvivesTheLossOfTheKeeper) {
  const std::string script = std::string(kStartDaemon) + "kill -KILL $PPID; exec sleep 600";
  EXPECT_EQ(Unwrap(RunProcess(Shell(script))).signal, SIGKILL);
  EXPECT_FALSE(DaemonLives());
}

TEST_F(Process, LeavesNothingWhenItsWholeGroupIsKilled) {
  const std::filesystem::path results = scratch_.path() / "results";
  ASSERT_TRUE(MakeFolder(results).ok());
  const pid_t job = fork();
  if (job == 0) {
    setpgid(0, 0);
    ProcessOptions options = Shell(std::string(kStartDaemon) + "kill -KILL 0");
    options.scratch = results;
    _exit(RunProcess(options).ok() ? 0 : 1);
  }
  int outcome = 0;
  waitpid(job, &outcome, 0);
  ASSERT_TRUE(WIFSIGNALED(outcome));
  // The folder goes last.
  for (int i = 0; i < 6000 && Exists(results); ++i) absl::SleepFor(absl::Milliseconds(5));
  EXPECT_FALSE(Exists(results));
  EXPECT_FALSE(DaemonLives());
}

TEST(RunVariables, SecretsAreNotStored) {
  const Variables variables = {
      {"HF_TOKEN", "hf_abcdef"}, {"USE_KEY", "1"}, {"GTEST_FILTER", "Rope.*"}, {"KERNELGRAPH_TOKEN", "ours"}};
  const std::vector<std::string> command = {"env", "DB_PASSWORD=hunter22", "sh", "-c",
                                            "get https://hf_abcdef@hub -n 1 --api-key sk-12345"};
  EXPECT_THAT(
      Secrets(command, variables).Masked(command),
      testing::ElementsAre("env", "DB_PASSWORD=***", "sh", "-c", "get https://***@hub -n 1 --api-key ***"));
  EXPECT_EQ(ChoosingTests(variables), (Variables{{"GTEST_FILTER", "Rope.*"}}));
  EXPECT_FALSE(WithoutCredentials(variables).contains("KERNELGRAPH_TOKEN"));
}

TEST(RunVariables, SecretsThatTestsPrintAreMaskedWithoutChangingAResult) {
  const Secrets secrets(
      {},
      {{"HF_TOKEN", "hf_0123456789abcdefgh"},
       {"DB_PASSWORD", "a&b<c>d"},
       {"MIRROR", "https://ci:sesame77@mirror/x https://ci:second77@other https://ghp_0123456789abcdef@hub"},
       {"OPENAI_KEY", "sk-ABCDEFGHIJKLMNOP0123"},
       {"CACHE_KEY", "flash_attention_forward"},
       {"SIGNING_KEY", "first-line\nsecond-line"},
       {"PG_PASSWORD", "postgres"},
       {"OTHER_PASSWORD", "failure"}});
  const auto file = [](std::string_view parameter, std::string_view printed) {
    return fmt::format(
        R"(<testsuite name="s"><testcase name="postgres[{}]"><failure>{}</failure></testcase></testsuite>)",
        parameter, printed);
  };
  EXPECT_EQ(secrets.MaskedResults(
                file("hf_0123456789abcdefgh", "a&amp;b&lt;c&gt;d ci:sesame77@ first-line\\nsecond-line")),
            file("***", "*** ci:***@ ***\\n***"));
  EXPECT_EQ(secrets.MaskedResults(
                file("flash_attention_forward", "'hf_01234...abcdefgh' second77 ghp_0123456789abcdef")),
            file("flash_attention_forward", "'***...***' *** ***"));
  EXPECT_EQ(secrets.MaskedResults(file("sk-ABCDEFGHIJKLMNOP0123", "")), file("***", ""));
  EXPECT_EQ(secrets.MaskedResults("<testsuite>cut off at sesame77"), "<testsuite>cut off at ***");
}

}  // namespace
}  // namespace kernelgraph::cli
