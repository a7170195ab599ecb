#include <algorithm>

#include "base/numbers.h"
#include "base/status.h"
#include "base/strings.h"
#include "base/text.h"
#include "cli/commands/bisect_trials.h"
#include "cli/commands/client.h"
#include "cli/commands/commands.h"
#include "cli/reports/names.h"
#include "cli/reports/trace_report.h"
#include "ontology/evidence/build_name.h"
#include "server/projects/stored_history.h"

namespace kernelgraph::cli {
namespace {

struct BisectFlags {
  std::string kernel;
  Target target;
  std::string good;
  std::string bad;
  std::string check;  // empty for either
  bool here = false;
  int64_t seed = 1;
  absl::Duration wait = absl::Minutes(20);
  std::string policy;
};

// Fills in the commits that were not given, and the check that fails.
absl::Status FindEnds(const Client& client, BisectFlags& flags) {
  const std::string& host = flags.target.host;
  v1::TraceFaultsRequest request;
  request.set_kernel(flags.kernel);
  *request.mutable_gate()->mutable_scope() = client.ScopeOf(flags.target, /*fresh=*/false);
  KG_ASSIGN_OR_RETURN(const v1::TraceFaultsResponse response,
                      client.Call(&v1::QueryService::Stub::TraceFaults, request));
  if (!response.has_probe()) return absl::InvalidArgumentError(HasNoProbe(flags.kernel));
  const auto trace = std::ranges::find_if(response.traces(), [&](const v1::TraceFaultsResponse::Trace& each) {
    return each.host() == host && each.has_first_bad() &&
           (flags.check.empty() || flags.check == NameOf(each.check()));
  });
  if (trace == response.traces().end()) {
    if (!flags.good.empty()) return absl::OkStatus();
    return InvalidArgument(
        "{} does not fail on {} in the history of this build; name another with --build, or pass --good and "
        "--bad",
        Quoted(flags.kernel), Quoted(host));
  }
  flags.check = NameOf(trace->check());
  if (flags.bad.empty()) flags.bad = trace->first_bad().commit().sha();
  if (flags.good.empty()) flags.good = trace->last_good().commit().sha();
  if (flags.good.empty())
    return InvalidArgument("{} is not known to have passed on {}; name a commit where it did with --good",
                           Quoted(flags.kernel), Quoted(host));
  if (flags.good == flags.bad && ontology::IsScratch(trace->first_bad().build()))
    return InvalidArgument("{} passes at {}, so the cause is a change that is not committed",
                           Quoted(flags.kernel), ontology::Abbreviated(flags.good));
  return absl::OkStatus();
}

// The good commit, and then the first parents that lead from it to the bad one.
absl::StatusOr<std::vector<ontology::Commit>> CommitsToSearch(const ontology::Git& git,
                                                              const BisectFlags& flags) {
  constexpr std::string_view kDeepen = "it is shallow, so run `git fetch --unshallow` first";
  std::vector<std::string> ends;
  for (const std::string& name : {flags.good, flags.bad.empty() ? "HEAD" : flags.bad}) {
    const std::optional<std::string> sha = git.Resolve(name);
    if (!sha)
      return InvalidArgument("this clone has no commit {}; {}", Quoted(name),
                             git.is_shallow() ? kDeepen : "check the name, or run `git fetch`");
    ends.push_back(*sha);
  }
  if (ends[0] == ends[1] || !git.Run({"merge-base", "--is-ancestor", ends[0], ends[1]}).ok()) {
    return InvalidArgument("in this clone the good commit {} is no ancestor of the bad one, {}{}",
                           ontology::Abbreviated(ends[0]), ontology::Abbreviated(ends[1]),
                           git.is_shallow() ? fmt::format("; {}", kDeepen) : "");
  }
  KG_ASSIGN_OR_RETURN(const std::string count,
                      git.Run({"rev-list", "--first-parent", "--count", ends[0] + ".." + ends[1], "--"}));
  KG_ASSIGN_OR_RETURN(std::vector<ontology::Commit> commits,
                      git.Ancestry(ends[1], ParseInteger(Trim(count)).value_or(1)));
  KG_ASSIGN_OR_RETURN(const std::vector<ontology::Commit> good, git.Ancestry(ends[0], 1));
  std::ranges::copy(good, std::back_inserter(commits));
  std::ranges::reverse(commits);
  return commits;
}

std::string Summary(const Trial& trial) {
  const std::string reason = Shortened(FirstLine(trial.reason), 300);
  if (trial.marks.compiles == Mark::kBad) return "does not compile";
  if (trial.marks.parity == Mark::kSkipped) return "skipped: " + reason;
  if (trial.marks.parity == Mark::kBad) return "fails parity: " + reason;
  if (trial.marks.timing == Mark::kBad) return "fails timing: " + reason;
  return reason.empty() ? "passes" : "passes parity; " + reason;
}

// `summaries` has those of the commits that were tried.
ExitCode PrintConclusion(const Conclusion& conclusion, const BisectFlags& flags,
                         std::span<const ontology::Commit> commits, std::span<const std::string> summaries) {
  const auto line_of = [&](Phrase label, size_t place) {
    return CommitLine(std::move(label), server::ToProto(commits[place]));
  };
  const auto conclude = [&](const std::string& headline, std::vector<Line> rows, const std::string& summary) {
    PrintLine({{headline, Tone::kStrong}});
    PrintCutTable(std::move(rows), ListLimit(/*all=*/false, 50));
    PrintLine({"  " + summary});
  };
  const std::string subject = fmt::format("{} on {}", flags.kernel, flags.target.host);
  if (conclusion.kind == Conclusion::Kind::kBadDoesNotFail) {
    conclude(fmt::format("No commit can be named: {} does not show the fault at the bad one now.", subject),
             {line_of("bad", commits.size() - 1)}, summaries.back());
    return ExitCode::kUnproven;
  }
  if (conclusion.kind == Conclusion::Kind::kGoodFailsToo) {
    conclude(fmt::format("No commit can be named: {} fails at the good one too. Has the machine changed?",
                         subject),
             {line_of("good", 0)}, summaries.front());
    return ExitCode::kUnproven;
  }
  const auto [good, bad] = conclusion.bracket;
  const std::string effect =
      fmt::format("{} {}", conclusion.fault == Fault::kSlow ? "slowed down" : "broke", subject);
  std::vector<Line> rows = {line_of({"first bad", Tone::kBad}, bad)};
  for (size_t place = bad - 1; place > good; --place)
    rows.push_back(line_of({"skipped", Tone::kDoubtful}, place));
  const bool is_one = rows.size() == 1;
  conclude(is_one ? fmt::format("{} {}.", commits[bad].sha, effect)
                  : fmt::format("One of these {} commits {}.", bad - good, effect),
           std::move(rows), summaries[bad]);
  return is_one ? ExitCode::kOk : ExitCode::kUnproven;
}

Outcome SearchCommits(const BisectFlags& flags, const ontology::Git& git, const Client* pool) {
  const std::string& host = flags.target.host;
  KG_ASSIGN_OR_RETURN(const std::vector<ontology::Commit> commits, CommitsToSearch(git, flags));
  KG_ASSIGN_OR_RETURN(const Version bad, ReadVersion(git, commits.back().sha, flags.kernel, {}, host));
  if (bad.kernel == nullptr)
    return InvalidArgument("at {}: {}", ontology::Abbreviated(bad.sha), Printable(bad.why_absent));
  const auto version_at = [&](size_t place) -> absl::StatusOr<Version> {
    if (place + 1 == commits.size()) return bad;
    return ReadVersion(git, commits[place].sha, bad.kernel->id, bad.declarations->renamed, host);
  };
  KG_ASSIGN_OR_RETURN(const Version good, version_at(0));

  const Search search{.bad = commits.size() - 1,
                      .parity = flags.check != "timing",
                      .timing = flags.check != "parity",
                      .good_sets_the_time = IsTimedAgainstItself(*bad.kernel)};
  Trials trials({host, static_cast<uint64_t>(flags.seed), pool, flags.wait, flags.policy, search.timing},
                good);
  PrintError(fmt::format("searching {} after {}, {}", Counted(search.bad, "commit"),
                         ontology::Abbreviated(good.sha),
                         pool == nullptr ? "on this machine" : "on the pool"));
  std::vector<std::string> summaries(commits.size());
  const auto probe = [&](size_t place) -> absl::StatusOr<Marks> {
    KG_ASSIGN_OR_RETURN(const Version version, place == 0 ? good : version_at(place));
    KG_ASSIGN_OR_RETURN(const Trial trial, trials.Of(version));
    summaries[place] = Summary(trial);
    PrintError(Printable(fmt::format("{} {}", ontology::Abbreviated(version.sha), summaries[place])));
    return trial.marks;
  };
  KG_ASSIGN_OR_RETURN(const Conclusion conclusion, FindCulprit(search, probe));
  const ExitCode code = PrintConclusion(conclusion, flags, commits, summaries);
  PrintLine({{fmt::format("  It took {}.", Counted(trials.probes(), "probe")), Tone::kFaint}});
  return code;
}

Outcome Bisect(BisectFlags flags) {
  const bool is_on_pool = !flags.target.server.empty() && !flags.here;
  if (is_on_pool && !flags.policy.empty())
    return InvalidArgument("--policy is for probes on this machine, not for a server's workers");
  KG_ASSIGN_OR_RETURN(const std::optional<ontology::Git> git, ontology::Git::Open(ProjectRoot({})));
  if (!git)
    return InvalidArgument("bisect takes each commit's files from git; run it in the project's checkout");
  const bool lacks_ends = flags.good.empty() || flags.bad.empty();
  if (!flags.target.has_store() || !(is_on_pool || lacks_ends)) {
    if (flags.good.empty())
      return InvalidArgument(
          "without a server or --data nothing says where {} last passed; name that commit with --good",
          Quoted(flags.kernel));
    return SearchCommits(flags, *git, nullptr);
  }
  KG_ASSIGN_OR_RETURN(Client client, Client::ForReading(flags.target));
  if (lacks_ends) KG_RETURN_IF_ERROR(FindEnds(client, flags));
  return SearchCommits(flags, *git, is_on_pool ? &client : nullptr);
}

}  // namespace

void AddBisect(Command program) {
  const Command command = program.AddCommand("bisect", "Find the commit that broke a kernel, by probing");
  BisectFlags& flags = command.Runs(Bisect);
  Target& target = flags.target;
  command.Text("kernel", "KERNEL", flags.kernel, "Its id or name").Required();
  command.Text("--host", "NAME", target.host, "The host on which it fails").Required();
  command.Text("--good", "COMMIT", flags.good, "One where it passes; by default the last good build");
  command.Text("--bad", "COMMIT", flags.bad,
               "One where it fails; by default the first bad build, or else HEAD");
  command.Choice("--check", flags.check, {"parity", "timing"}, "By default the one that fails");
  command.Text("--build", "SHA", target.build,
               "Look among this build's ancestors, and not those of main's newest");
  command.Text("--branch", "NAME", target.branch, "Or among those of this branch's newest");
  command.Switch("--here", flags.here, "Probe on this machine, even with a server");
  command.Span("--wait", flags.wait, "How long to wait for each of the workers' probes");
  command.Number("--seed", "N", flags.seed, 0, int64_t{1} << 53,
                 "The seed from which the probes' cases are drawn");
  command.Text("--policy", "FILE", flags.policy, "Capabilities that this machine denies");
  AddStoreFlags(command, target);
}

}  // namespace kernelgraph::cli
