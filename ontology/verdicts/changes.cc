#include "ontology/verdicts/changes.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/strings.h"
#include "kernels/contract/contract.h"
#include "kernels/manifest/manifest.h"
#include "kernels/probe/comparison.h"
#include "ontology/results/owners.h"
#include "ontology/verdicts/gate.h"

namespace kernelgraph::ontology {
namespace {

bool AnyCovers(const NamePatterns& patterns, const NamePattern& other) {
  return std::ranges::any_of(patterns, [&](const NamePattern& pattern) { return pattern.Covers(other); });
}

class Weakenings {
 public:
  Weakenings(const Declarations& declarations, const Evidence& evidence, const Question& question)
      : before_(*question.baseline->declarations),
        now_(declarations),
        evidence_(evidence),
        question_(question) {}

  std::vector<std::string> Run() && {
    CompareProjects();
    for (const std::vector<Kernel>* list : {&before_.kernels, &before_.contracts}) {
      for (const Kernel& old : *list) {
        if (IsSelected(old) && !old.checks.empty()) CompareKernel(old);
      }
    }
    for (const Waiver& waiver : now_.waivers) CompareWaiver(waiver);
    return std::move(changes_);
  }

 private:
  template <typename... Args>
  void Say(fmt::format_string<Args...> format, Args&&... args) {
    changes_.push_back(subject_ + ": " + fmt::format(format, std::forward<Args>(args)...));
  }

  // An absent limit allows all. `sign` is 1 for an upper limit, and -1 for a lower.
  void CompareLimit(std::string_view name, std::optional<double> old, std::optional<double> now,
                    int sign = 1) {
    if (old && !now) Say("`{}` was {}, and is gone", name, *old);
    if (old && now && sign * *now > sign * *old) Say("`{}` is loosened from {} to {}", name, *old, *now);
  }

  bool IsSelected(const Kernel& kernel) const {
    return question_.kernels.empty() ||
           std::ranges::any_of(question_.kernels,
                               [&](const std::string& pattern) { return MatchesKernel(pattern, kernel); });
  }

  void CompareProjects() {
    for (const auto& [host, old] : before_.host_classes) {
      const auto requires_it = [&, &name = host](const Kernel& kernel) {
        return now_.HostsOf(kernel).contains(name);
      };
      if (std::ranges::none_of(now_.kernels, requires_it)) continue;
      subject_ = "the host " + host;
      const HostClass* found = FindOrNull(now_.host_classes, host);
      const HostClass now = found == nullptr ? HostClass() : *found;
      if (!old.device.empty() &&
          (now.device.empty() || !NamePattern(old.device).Covers(NamePattern(now.device))))
        Say("`device` was {}, and is {}", Quoted(old.device),
            now.device.empty() ? "gone" : Quoted(now.device));
      if (!old.backend.empty() && AsciiLower(old.backend) != AsciiLower(now.backend))
        Say("`backend` was {}, and is {}", old.backend, now.backend.empty() ? "gone" : now.backend);
    }
    for (const auto& [file, digest] : before_.shape_digests) {
      subject_ = file;
      const std::string* now = FindOrNull(now_.shape_digests, file);
      if (now == nullptr || *now != digest)
        Say("these shapes {}", now == nullptr ? "are gone" : "have changed");
    }
  }

  void CompareKernel(const Kernel& old) {
    subject_ = old.id;
    const Kernel* now = now_.WithId(old.id);
    if (now == nullptr && !now_.refused.empty()) return Say("is in a file that was refused, or is removed");
    if (now == nullptr) return Say("is removed, with all its cells");
    CompareCells(old, *now);
    CompareExcuses(old, *now);
    CompareLimit("cos", old.thresholds.cos, now->thresholds.cos, -1);
    CompareLimit("maxdiff", old.thresholds.maxdiff, now->thresholds.maxdiff);
    CompareLimit("ratio", old.thresholds.ratio, now->thresholds.ratio);
    CompareLimit("max_registers", old.max_registers, now->max_registers);
    for (const Check check : {Check::kParity, Check::kTiming}) ComparePatterns(old, *now, check);
    CompareSources(old.results, now->results);
    if (old.probe != nullptr && now->probe == nullptr) Say("is no longer probed");
    if (old.probe != nullptr && now->probe != nullptr) CompareProbes(*old.probe, *now->probe);
    if (old.is_contract && now->is_contract) CompareClaims(*old.contract, *now->contract);
  }

  void CompareCells(const Kernel& old, const Kernel& now) {
    for (const Check check : old.checks) {
      if (!now.checks.contains(check)) Say("the check {} is removed", NameOf(check));
    }
    for (const std::string& host : before_.HostsOf(old)) {
      if (std::ranges::any_of(old.checks, NeedsHost) && !now_.HostsOf(now).contains(host))
        Say("is no longer required on {}", host);
    }
    for (const std::string& entry : old.entries) {
      if (!now.entries.contains(entry)) Say("the entry {} is removed", entry);
    }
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
      for (const auto kind : {&SkipAllowance::tests, &SkipAllowance::benchmarks})
        CompareAllowance(old, allowance, kind);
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
    const std::optional<size_t> build = evidence_.FindBuild(question_.baseline->build);
    if (!PatternsFor(old, check).empty() || PatternsFor(now, check).empty() || !build) return;
    for (const auto& file : evidence_.builds()[*build]->files) {
      if (file->results == nullptr) continue;
      for (const Result& result : file->results->results) {
        if (TakesResult(old, result, check) && !TakesResult(now, result, check))
          return Say("`{}` leaves out {}", key, result.name);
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

  void CompareProbes(const kernels::Manifest& old, const kernels::Manifest& now) {
    if (old.revision == now.revision) return;
    if (old.deterministic && !now.deterministic) Say("its probe is no longer `deterministic`");
    if (now.cases.size() < old.cases.size()) Say("its probe has fewer `cases`");
    if (now.variant_count() < old.variant_count()) Say("its probe has fewer `variants`");
    if (now.sanitizers.size() < old.sanitizers.size()) Say("its probe has fewer tools under `sanitize`");
    if (old.reference && !now.reference) Say("its probe has no `reference` any more");
    if (old.timing && now.timing) {
      if (now.timing->sizes.size() < old.timing->sizes.size()) Say("its probe times fewer sizes");
      if (old.timing->baseline.empty() && !now.timing->baseline.empty())
        Say("its probe now names its own timing baseline");
    }
    for (size_t i = 0; i < old.size_names.size(); ++i) {
      const size_t place = std::ranges::find(now.size_names, old.size_names[i]) - now.size_names.begin();
      if (place < now.size_names.size() && IsNarrower(now.size_ranges[place], old.size_ranges[i]))
        Say("its probe tries fewer values of {}", old.size_names[i]);
    }
    for (const kernels::Parameter& output : old.parameters) {
      const auto same = std::ranges::find(now.parameters, output.name, &kernels::Parameter::name);
      if (output.IsCompared() && same != now.parameters.end()) CompareOutputs(output, *same);
    }
  }

  static bool IsNarrower(const kernels::SizeRange& now, const kernels::SizeRange& old) {
    return now.lowest() > old.lowest() || now.highest() < old.highest() ||
           now.last_index() < old.last_index();
  }

  void CompareOutputs(const kernels::Parameter& old, const kernels::Parameter& now) {
    if (!now.IsCompared()) return Say("its probe no longer compares {}", now.name);
    const kernels::Tolerance& was = old.tolerance;
    const kernels::Tolerance& is = now.tolerance;
    // A rule of its own replaces the defaults, and the two cannot be ordered.
    if (was.HasElementRule() != is.HasElementRule())
      return Say("the `tolerance` of {} is of another kind", now.name);
    for (const auto& [key, limit] :
         {std::pair("abs", &kernels::Tolerance::abs), std::pair("rel", &kernels::Tolerance::rel),
          std::pair("ulp", &kernels::Tolerance::ulp)})
      CompareLimit(fmt::format("{}.{}", now.name, key), (was.*limit).value_or(0), (is.*limit).value_or(0));
    CompareLimit(now.name + ".cos", kernels::Limits::Of(old).cos, kernels::Limits::Of(now).cos, -1);
    CompareLimit(now.name + ".maxdiff", kernels::Limits::Of(old).maxdiff, kernels::Limits::Of(now).maxdiff);
  }

  void CompareClaims(const kernels::Contract& old, const kernels::Contract& now) {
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
      return old.kernel.name == waiver.kernel.name && (old.host.empty() || old.host == waiver.host) &&
             (!old.check || old.check == waiver.check) && old.expires >= waiver.expires;
    };
    const Kernel* kernel = now_.WithId(waiver.kernel.name);
    if (waiver.expires < question_.today || (kernel != nullptr && !IsSelected(*kernel)) ||
        std::ranges::any_of(before_.waivers, covers))
      return;
    subject_ = waiver.kernel.name;
    Say("a new or longer waiver of {} on {}, until {}: {}",
        waiver.check ? NameOf(*waiver.check) : "all checks", waiver.host.empty() ? "all hosts" : waiver.host,
        absl::FormatCivilTime(waiver.expires), waiver.reason);
  }

  const Declarations& before_;
  const Declarations& now_;
  const Evidence& evidence_;
  const Question& question_;
  std::string subject_;  // of what is being said
  std::vector<std::string> changes_;
};

}  // namespace

std::vector<std::string> FindWeakenings(const Declarations& declarations, const Evidence& evidence,
                                        const Question& question) {
  if (question.baseline->declarations == nullptr)
    return {
        "the baseline's declarations are not known, so anything may have been weakened; send or name its "
        "checkout beside its results"};
  return Weakenings(declarations, evidence, question).Run();
}

}  // namespace kernelgraph::ontology
