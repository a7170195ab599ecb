#include "ontology/verdicts/checks/checks.h"

#include <fmt/format.h>

#include "ontology/verdicts/launches.h"

namespace kernelgraph::ontology {
namespace {

CheckResult CheckReference(const Kernel& kernel) {
  if (!kernel.reference.empty()) return {State::kPass, kernel.reference};
  return {State::kMissing,
          kernel.probe != nullptr ? "no reference: its probe's manifest names none"
                                  : "no reference: no other resolved symbol shares its contract and equation",
          "Declare a reference for each kernel, or leave `reference` out of its checks in kernelgraph.yaml."};
}

CheckResult CheckProvenance(const CheckContext& context, const Kernel& kernel, const KernelRows& rows) {
  if (rows.mismatches.empty()) return {State::kPass, "no row has a foreign sha"};
  const RowRef first = rows.mismatches.front();
  const size_t others = rows.mismatches.size() - 1;
  return {State::kFail,
          fmt::format("{} has {}{}", first.Place(), context.filter.Objection(kernel, first),
                      others == 0 ? "" : fmt::format(" (and {} more)", others)),
          "Give every row its file's sha; remove or retract the receipts that mix builds."};
}

CheckResult CheckWhereSupported(const CheckContext& context, const Kernel& kernel, const KernelRows& rows,
                                Check check, const std::string& host) {
  CheckResult result = JudgeCases(context, kernel, rows, check, host);
  if (result.state == State::kFail || result.state == State::kExempt) return result;
  std::optional<std::string> why =
      WhyUnsupported(host, kernel, context.declarations, context.options.scope.devices);
  if (!why) return result;
  return {State::kUnsupported, *std::move(why),
          "Where a host cannot run a kernel, declare it `not_applicable` there, with a fallback."};
}

// It has to be right on this host, required there or not. Its waivers and own fallback do not help.
State StateOfFallback(const CheckContext& context, const std::string& id, Check check,
                      const std::string& host) {
  const size_t index = *context.declarations.IndexOf(id);
  const Kernel& fallback = context.declarations.kernels[index];
  const KernelRows& rows = context.selection.declared[index];
  const auto state_of = [&](Check own) {
    const CheckResult result = CheckWhereSupported(context, fallback, rows, own, host);
    return result.state == State::kWaived ? State::kInconclusive : result.state;
  };
  const State parity = state_of(Check::kParity);
  return Blocks(parity) || check != Check::kTiming || !fallback.checks.contains(check) ? parity
                                                                                       : state_of(check);
}

CheckResult CheckOnHost(const CheckContext& context, const Kernel& kernel, const KernelRows& rows,
                        Check check, const std::string& host) {
  if (host.empty()) {
    return {State::kMissing, "no host is required",
            "List the hosts that you ship to under `hosts` in kernelgraph.yaml, or pass --host NAME."};
  }
  if (check == Check::kTiming &&
      DeclaredBackend(context.declarations, host) == kernels::Backend::kInterpreter)
    return {State::kNotApplicable, "the interpreter's times mean nothing"};
  const NotApplicable* rule = kernel.NotApplicableOn(host);
  if (rule == nullptr) return CheckWhereSupported(context, kernel, rows, check, host);
  if (rule->fallback.empty()) return {State::kNotApplicable, rule->reason};
  const State fallback = StateOfFallback(context, rule->fallback, check, host);
  if (!Blocks(fallback))
    return {State::kNotApplicable, fmt::format("{}; {} passes in its place", rule->reason, rule->fallback)};
  CheckResult own = CheckWhereSupported(context, kernel, rows, check, host);
  if (Blocks(own.state)) {
    own.reason = fmt::format("its fallback {} does not pass here ({}); {}", rule->fallback, NameOf(fallback),
                             own.reason);
    own.remedy = "Prove the fallback on each host where a kernel is not applicable.";
  }
  return own;
}

}  // namespace

CheckResult RunCheck(const CheckContext& context, const Kernel& kernel, const KernelRows& rows, Check check,
                     const std::string& host) {
  if (!kernel.forgotten_in.empty()) {
    if (auto probed = JudgeByProbes(kernel, host, context.declarations, context.selection))
      return *std::move(probed);
  }
  if (!kernel.forgotten_in.empty() && !context.declarations.inventory.empty())
    return JudgeByLaunches(kernel, host, context.declarations, context.selection, context.filter);
  if (!kernel.forgotten_in.empty()) {
    return {State::kMissing, "no declaration covers it, in " + kernel.forgotten_in,
            "Give each kernel function a probe, name it under a probe's `covers`, declare it in "
            "kernelgraph.yaml, or list it under `waivers` there."};
  }
  if (!kernel.resolved.affirmed || kernel.resolved.denied) {
    return {State::kMissing, "the kernel's symbol is not resolved",
            "Declare each kernel as an ont:Symbol with sym:resolved true, or remove it if it is gone."};
  }
  switch (check) {
    case Check::kParity:
    case Check::kTiming:
      return CheckOnHost(context, kernel, rows, check, host);
    case Check::kReference:
      return CheckReference(kernel);
    case Check::kSafety:
      return CheckSafety(kernel, rows, context.filter);
    case Check::kProvenance:
      return CheckProvenance(context, kernel, rows);
    case Check::kClaims:
    case Check::kPolicy:
      break;
  }
  return {State::kMissing, "no rule judges a kernel's " + std::string(NameOf(check))};
}

void ApplyWaivers(std::span<const Waiver> waivers, absl::CivilDay today, Cell& cell) {
  if (!Blocks(cell.state)) return;
  const Waiver* longest = nullptr;
  for (const Waiver& waiver : waivers) {
    const bool covers = waiver.tests.empty() && waiver.Covers(cell.kernel, cell.host, cell.check);
    if (covers && (longest == nullptr || waiver.expires > longest->expires)) longest = &waiver;
  }
  if (longest == nullptr) return;
  const std::string day = absl::FormatCivilTime(longest->expires);
  if (longest->expires < today) {
    cell.reason += fmt::format("; its waiver ended on {}", day);
    return;
  }
  cell.reason =
      fmt::format("until {}: {}; otherwise {}: {}", day, longest->reason, NameOf(cell.state), cell.reason);
  cell.state = State::kWaived;
  cell.remedy = {};
}

}  // namespace kernelgraph::ontology
