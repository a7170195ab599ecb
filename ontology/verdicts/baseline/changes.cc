
#include "ontology/verdicts/baseline/changes.h"

#include <algorithm>

#include "base/strings.h"
#include "base/text.h"
#include "kernels/contract/contract.h"
#include "ontology/declarations/dependencies.h"
#include "ontology/declarations/owners.h"

namespace kernelgraph::ontology {
namespace {

bool AnyCovers(const NamePatterns& patterns, const NamePattern& other) {
  return std::ranges::any_of(patterns, [&](const NamePattern& pattern) { return pattern.Covers(other); });
}

class Weakenings : private ChangeList {
 public:
  Weakenings(const Declarations& declarations, const Evidence& evidence, const GateOptions& options)
      : before_(*options.baseline->declarations),
        now_(declarations),
        evidence_(evidence),
        options_(options) {}

  std::vector<Weakening> Run() && {
    CompareProjects();
    for (const Declared* old : before_.All()) {
      if (options_.Selects(*old) && !old->checks.empty()) Compare(*old);
    }
    // Only the results of tests are reused by who owns a file.
    if (std::ranges::any_of(now_.kernels,
                            [](const Kernel& kernel) { return !kernel.results.sources.empty(); })) {
      for (const Kernel& kernel : now_.kernels) CompareClaimedFiles(kernel);
    }
    for (const Waiver& waiver : now_.waivers) CompareWaiver(waiver);
    return std::move(changes());
  }

 private:
  void CompareHostClass(const HostClass& old, const HostClass& now) {
    if (!old.device.empty() &&
        (now.device.empty() || !NamePattern(old.device).Covers(NamePattern(now.device))))
      Say("`device` was {}, and is {}", Quoted(old.device), now.device.empty() ? "gone" : Quoted(now.device));
    if (old.backend.empty() && AsciiLower(now.backend) == NameOf(kernels::Backend::kInterpreter))
      Say("`backend` is now {}", now.backend);
    if (!old.backend.empty() && AsciiLower(old.backend) != AsciiLower(now.backend))
      Say("`backend` was {}, and is {}", old.backend, now.backend.empty() ? "gone" : now.backend);
  }

  void CompareProjects() {
    for (const auto& [host, old] : before_.host_classes) {
      const auto requires_it = [&, &name = host](const Kernel& kernel) {
        return now_.HostsOf(kernel).contains(name);
      };
      if (std::ranges::none_of(now_.kernels, requires_it)) continue;
      SetSubject("the host " + host);
      const HostClass* found = FindOrNull(now_.host_classes, host);
      const HostClass now = found == nullptr ? HostClass() : *found;
      CompareHostClass(old, now);
    }
    SetSubject("the project");
    for (const std::string& pattern : before_.inventory) {
      if (!now_.inventory.contains(pattern)) Say("`inventory` no longer has {}", Quoted(pattern));
    }
    CompareHistoryKeys();
    for (const auto& [file, digest] : before_.shape_digests) {
      SetSubject(file);
      const std::string* now = FindOrNull(now_.shape_digests, file);
      if (now == nullptr || *now != digest)
        Say("these shapes {}", now == nullptr ? "are gone" : "have changed");
    }
  }

  void CompareHistoryKeys() {
    if (before_.undeclared && !now_.inventory.empty())
      Say("newly has an `inventory`, so new kernels in other files will go unnoticed");
    for (const std::string& pattern : now_.unrelated_files) {
      if (std::ranges::count(before_.unrelated_files, pattern) == 0)
        Say("the files {} are newly `unrelated`", Quoted(pattern));
    }
    for (const NamePattern& pattern : now_.unrelated_tests) {
      if (!AnyCovers(before_.unrelated_tests, pattern))
        Say("the tests {} are newly `unrelated`", Quoted(pattern.text()));
    }
    for (const auto& [old, now] : now_.RenamedSince(&before_))
      Say("{} is `renamed` to {}", Quoted(old), Quoted(now));
    for (const std::string& pattern : now_.main_branches) {
      if (std::ranges::count(before_.main_branches, pattern) == 0 &&
          !(before_.main_branches.empty() && pattern == "main"))
        Say("`main_branch` newly has {}", Quoted(pattern));
    }
  }

  // A file that was nobody's made every kernel stale. One that is new has never done so.
  void CompareClaimedFiles(const Kernel& kernel) {
    if (options_.baseline->had_file == nullptr || !options_.Selects(kernel)) return;
    std::vector<std::string> claimed;
    for (const std::string& path : kernel.files) {
      const bool is_claimed = now_.owned_files.contains(path) && !IsOwned(before_, path) &&
                              !IsUnrelatedFile(before_.unrelated_files, path);
      if (is_claimed && claimed_.insert(path).second && options_.baseline->had_file(path))
        claimed.push_back(Printable(path));
    }
    SetSubject(kernel.id);
    SetExtent({});
    if (!claimed.empty())
      Say("newly claims {}, so other kernels' results will outlast a change to that", ListOf(claimed));
  }

  void Compare(const Declared& old) {
    SetSubject(old.id);
    SetExtent({});
    const std::string* renamed = FindOrNull(options_.baseline->renamed, old.id);
    const std::string& id = renamed != nullptr && now_.WithId(*renamed) != nullptr ? *renamed : old.id;
    const Declared* now = now_.WithId(id);
    if (now == nullptr && !now_.rejected.empty()) return Say("is in a file that was refused, or is removed");
    if (now == nullptr) return Say("is removed, with all its cells");
    for (const Check check : old.checks) {
      if (!now->checks.contains(check)) Say("the check {} is removed", NameOf(check));
    }
    if (before_.IndexOf(old.id) && now_.IndexOf(id))
      CompareKernel(*before_.KernelWithId(old.id), *now_.KernelWithId(id));
    if (before_.ContractWithId(old.id) != nullptr && now_.ContractWithId(old.id) != nullptr)
      CompareClaims(*before_.ContractWithId(old.id)->contract, *now_.ContractWithId(old.id)->contract);
  }

  void CompareKernel(const Kernel& old, const Kernel& now) {
    for (const std::string& host : before_.HostsOf(old)) {
      if (std::ranges::any_of(old.checks, NeedsHost) && !now_.HostsOf(now).contains(host))
        Say("is no longer required on {}", host);
    }
    CompareExcuses(old, now);
    SetExtent({{Check::kParity}});
    CompareLimit("cos", old.thresholds.cos, now.thresholds.cos, -1);
    CompareLimit("maxdiff", old.thresholds.maxdiff, now.thresholds.maxdiff);
    ComparePatterns(old, now, Check::kParity);
    SetExtent({{Check::kTiming}});
    CompareLimit("ratio", old.thresholds.ratio, now.thresholds.ratio);
    ComparePatterns(old, now, Check::kTiming);
    for (const AcceptedSlowdown& slowdown : now.results.accepted_slowdowns) {
      if (std::ranges::count(old.results.accepted_slowdowns, slowdown.Key(), &AcceptedSlowdown::Key) == 0)
        Say("accepts a slowdown of {} to {}x: {}", Quoted(slowdown.benchmarks.front().text()), slowdown.ratio,
            slowdown.reason);
    }
    SetExtent({{Check::kPolicy}});
    CompareLimit("max_registers", old.max_registers, now.max_registers);
    SetExtent({{Check::kParity, Check::kTiming}});
    for (const std::string& entry : old.entries) {
      if (!now.entries.contains(entry)) Say("the entry {} is removed", entry);
    }
    CompareSources(old.results, now.results);
    SetExtent({old.checks});
    if (old.probe != nullptr && now.probe == nullptr) Say("is no longer probed");
    if (old.probe != nullptr && now.probe != nullptr) CompareProbes(*old.probe, *now.probe, *this);
  }

  void CompareExcuses(const Kernel& old, const Kernel& now) {
    if (now.exemption &&
        (!old.exemption || (now.exemption->hand_written_ptx && !old.exemption->hand_written_ptx)))
      Say("is newly exempt: {}", now.exemption->reason);
    // Where none was declared, --host may have named any.
    std::set<std::string> hosts = before_.HostsOf(old);
    for (const NotApplicable& rule : now.not_applicable) {
      if (before_.HostsOf(old).empty()) hosts.insert(rule.hosts.begin(), rule.hosts.end());
    }
    for (const std::string& host : hosts) {
      const NotApplicable* was = old.NotApplicableOn(host);
      const NotApplicable* is = now.NotApplicableOn(host);
      if (is != nullptr && was == nullptr) Say("is newly not applicable on {}: {}", host, is->reason);
      if (is != nullptr && was != nullptr && !was->fallback.empty() && was->fallback != is->fallback)
        Say("no longer falls back to {} on {}", was->fallback, host);
    }
    for (const SkipAllowance& allowance : now.results.allow_skip) {
      SetExtent({{Check::kParity, Check::kTiming}, allowance.hosts});
      CompareAllowance(old, allowance, &SkipAllowance::tests);
      SetExtent({{Check::kTiming}, allowance.hosts});
      CompareAllowance(old, allowance, &SkipAllowance::benchmarks);
    }
  }

  void CompareAllowance(const Kernel& old, const SkipAllowance& allowance,
                        NamePatterns SkipAllowance::*kind) {
    for (const NamePattern& pattern : allowance.*kind) {
      const auto covers = [&](const SkipAllowance& earlier) {
        const auto held_on = [&](const std::string& host) { return earlier.HoldsOn(host); };
        return AnyCovers(earlier.*kind, pattern) &&
               (earlier.hosts.empty() ||
                (!allowance.hosts.empty() && std::ranges::all_of(allowance.hosts, held_on)));
      };
      if (std::ranges::none_of(old.results.allow_skip, covers))
        Say("may newly skip {} on {}: {}", Quoted(pattern.text()),
            allowance.hosts.empty() ? "all hosts" : ListOf(allowance.hosts), allowance.reason);
    }
  }

  void ComparePatterns(const Kernel& old, const Kernel& now, Check check) {
    const std::string_view key = check == Check::kParity ? "tests" : "benchmarks";
    for (const NamePattern& pattern : PatternsFor(old, check)) {
      if (!AnyCovers(PatternsFor(now, check), pattern))
        Say("`{}` no longer has {}", key, Quoted(pattern.text()));
    }
    // Without patterns it took results by its name, and its first ones may leave some of those out.
    if (!PatternsFor(old, check).empty() || PatternsFor(now, check).empty()) return;
    for (const EvidenceFile* file : evidence_.FilesOf(options_.baseline->build)) {
      for (const Observation& row : file->observations().rows) {
        if (row.test != nullptr && TakesResult(old, *row.test, check) && !TakesResult(now, *row.test, check))
          return Say("`{}` leaves out {}", key, row.name);
      }
    }
  }

  // With fewer sources, old results count for changes that they never saw. With none, no old result counts.
  void CompareSources(const ResultRules& old, const ResultRules& now) {
    if (old.sources.empty() && !now.sources.empty())
      Say("newly has `sources`, so its results will count until one of these changes: {}",
          Join(now.sources, ", "));
    for (const std::string& source : old.sources) {
      if (!now.sources.empty() && std::ranges::count(now.sources, source) == 0)
        Say("`sources` no longer has {}", Quoted(source));
    }
  }

  void CompareClaims(const kernels::Contract& old, const kernels::Contract& now) {
    SetExtent({{Check::kClaims}});
    for (const kernels::Contract::Claim& claim : old.claims) {
      if (const kernels::Contract::Claim* kept = now.FindClaim(claim.name)) {
        CompareLimit(claim.name, claim.bound, kept->bound);
      } else {
        Say("no longer claims `{}`", claim.name);
      }
    }
  }

  void CompareWaiver(const Waiver& waiver) {
    const auto covers = [&](const Waiver& old) {
      return old.kernel == waiver.kernel && (old.host.empty() || old.host == waiver.host) &&
             (!old.check || old.check == waiver.check) && old.expires >= waiver.expires &&
             (old.tests.empty() ||
              (!waiver.tests.empty() && std::ranges::all_of(waiver.tests, [&](const NamePattern& test) {
                return AnyCovers(old.tests, test);
              })));
    };
    const Declared* kernel = now_.WithId(waiver.kernel);
    if (waiver.expires < options_.today || (kernel != nullptr && !options_.Selects(*kernel)) ||
        std::ranges::any_of(before_.waivers, covers))
      return;
    SetSubject(waiver.kernel);
    SetExtent({});
    Say("a new or longer waiver of {} on {}, until {}: {}", waiver.Extent(),
        waiver.host.empty() ? "all hosts" : waiver.host, absl::FormatCivilTime(waiver.expires),
        waiver.reason);
  }

  const Declarations& before_;
  const Declarations& now_;
  const Evidence& evidence_;
  const GateOptions& options_;
  StringSet claimed_;
};

}  // namespace

std::vector<Weakening> FindWeakenings(const Declarations& declarations, const Evidence& evidence,
                                      const GateOptions& options) {
  if (options.baseline->declarations == nullptr)
    return {
        {"the baseline's declarations are not known, so anything may have been weakened; send or name its "
         "checkout beside its results"}};
  return Weakenings(declarations, evidence, options).Run();
}

}  // namespace kernelgraph::ontology
