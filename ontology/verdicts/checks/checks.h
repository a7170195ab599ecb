// The rule of each check. Of the states that apply to a cell, the first in docs/verdicts.md is taken.
//
// Required hosts are the kernel's own, else the project's, else that of --host. A kernel that is not
// resolved, or has a declared entry without a row, is missing. An EXEMPTION holds on a host only if the
// kernel has a row there. A fallback has to pass parity, and for the timing cell its timing too.
//
// `reference` needs another resolved symbol with the kernel's contract and equation. A kernel with a probe
// has `timing` and `reference` only if its manifest has those keys. It is safe once its signature has
// matched, a probe has run to its end, and none that counts saw an overrun or a crash; "no overrun seen" is
// all that this shows.
#pragma once

#include <absl/time/civil_time.h>

#include <optional>
#include <span>
#include <string>

#include "ontology/declarations/declarations.h"
#include "ontology/verdicts/baseline/baseline_view.h"
#include "ontology/verdicts/gate_options.h"
#include "ontology/verdicts/report.h"
#include "ontology/verdicts/selection.h"

namespace kernelgraph::ontology {

inline constexpr std::string_view kReportRegisters =
    R"(Have the receipts report each kernel's "register_budget".)";

// What a check may look at. It borrows all.
struct CheckContext {
  const Declarations& declarations;
  const RowFilter& filter;
  const Selection& selection;
  const GateOptions& options;
  const BaselineView* baseline;  // null if the options have none
};

inline CheckResult Exempted(const Exemption& exemption) {
  return {State::kExempt, exemption.reason + " (" + exemption.file + ")"};
}

// `host` is empty for a check of the whole kernel, and if no host is required. Waivers are not yet applied.
// The gate runs `claims` and `policy` itself, since contracts have them too.
CheckResult RunCheck(const CheckContext& context, const Kernel& kernel, const KernelRows& rows, Check check,
                     const std::string& host);

// The one judge of parity and timing: from the cases of a kernel on a host to the result of its cell.
//
// Every case has to pass, and there may be no gap: a probe has to have run, each entry has to be measured,
// each pattern has to find a case, and no case of the baseline may be absent. `allow_skip` excuses a case
// that did not run, but some case has to have passed.
CheckResult JudgeCases(const CheckContext& context, const Kernel& kernel, const KernelRows& rows, Check check,
                       const std::string& host);

// The check `safety`: by what its probes saw if a kernel has a manifest, else by what is declared of
// its source.
CheckResult CheckSafety(const Kernel& kernel, const KernelRows& rows, const RowFilter& filter);

// The check `policy`: a team's own rules, as SHACL shapes and as `max_registers` (see docs/shapes.md).
//
// Both are absent if there is no policy cell: no rule concerns it, and its checks do not ask for one.
std::optional<CheckResult> CheckPolicy(const Kernel& kernel, const KernelRows& rows,
                                       const std::set<std::string>& hosts, const RowFilter& filter,
                                       const ShapeFindings& findings);
std::optional<CheckResult> CheckPolicy(const DeclaredContract& contract, const ShapeFindings& findings);

// A waiver excuses a cell that would block, until it expires.
void ApplyWaivers(std::span<const Waiver> waivers, absl::CivilDay today, Cell& cell);

}  // namespace kernelgraph::ontology
